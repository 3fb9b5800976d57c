package mutate_test

import (
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

const (
	asWritten = "app=w / app=w / "
	stamped   = "app=w / app=w,instance=red / stamp"
	pinned    = "app=w,instance=red / app=w,instance=red / stamp,pin"
)

func TestNewWorkloads(t *testing.T) {
	red := fixture.Deployment("red", "app=w")
	of := func(kind *object.Kind) fixture.Object { return fixture.New(kind, "db", "app=w").Of("red") }
	orphan := fixture.New(object.Pod, "db-0", "app=w")
	const own = "app=w,app.kubernetes.io/instance=red"
	check(t, map[string]scenario{
		"Deployment":            {write: red, want: pinned},
		"StatefulSet":           {write: of(object.StatefulSet), want: pinned},
		"DaemonSet":             {write: of(object.DaemonSet), want: pinned},
		"ReplicaSet":            {write: of(object.ReplicaSet), want: pinned},
		"ReplicationController": {write: of(object.ReplicationController), want: pinned},
		"Rollout":               {write: of(object.Rollout), want: pinned},
		"Job":                   {write: of(object.Job), want: " / app=w,instance=red / stamp"},
		"Job, manual selector":  {write: of(object.Job).Selecting("app=w").Set("spec.manualSelector", true), want: stamped},
		"CronJob":               {write: of(object.CronJob), want: " / app=w,instance=red / stamp"},
		"Pod":                   {write: of(object.Pod), want: " / app=w,instance=red / stamp"},

		"a Rollout that refers to a workload": {write: of(object.Rollout).Set("spec.template", nil), want: "app=w /  / "},
		"unowned":                             {write: fixture.New(object.Deployment, "x", "app=w"), want: asWritten},
		"controlled":                          {write: red.Operated(), want: asWritten},
		"a selector of expressions":           {write: red.Selecting("app in (w)"), want: "instance=red,app in (w) / app=w,instance=red / stamp,pin"},
		"a selector that names its release": {write: fixture.Deployment("red", own),
			want: "app=w,app.kubernetes.io/instance=red / app=w,app.kubernetes.io/instance=red,instance=red / stamp"},
		"a selector that excludes the label": {write: red.Selecting("app=w,!instance"), want: "app=w,!instance / app=w / "},
		"the author's own label":             {write: red.Pods("app=w,instance=red"), want: "app=w,instance=red / app=w,instance=red / pin"},
		"the author's other value":           {write: red.Pods("app=w,instance=7"), want: "app=w / app=w,instance=7 / "},
		"a copy of another release's":        {write: red.Marked(object.Stamp|object.Pin, "blue"), want: pinned},
		"scraped by Prometheus": {write: red.Set("spec.template.metadata.annotations", map[string]string{"prometheus.io/scrape": "true"}),
			want: pinned, warning: "--label-key"},

		"adopting unlabelled pods":         {write: of(object.StatefulSet), among: objects{orphan}, want: asWritten},
		"adopting labelled pods":           {write: of(object.StatefulSet), among: objects{orphan.Labelled("instance=red")}, want: pinned},
		"beside a pod it cannot adopt":     {write: of(object.StatefulSet), among: objects{orphan.Named("db-debug")}, want: pinned},
		"beside another release's pod":     {write: of(object.DaemonSet), among: objects{orphan.Of("blue")}, want: pinned},
		"adopting an earlier name's pod":   {write: of(object.DaemonSet), among: objects{orphan.Labelled("instance=old,controller-revision-hash=1")}, want: asWritten},
		"beside another workload's orphan": {write: of(object.DaemonSet), among: objects{orphan.Named("db-blue-0").Labelled("instance=blue,controller-revision-hash=1")}, want: pinned},
		"beside a test hook":               {write: of(object.DaemonSet), among: objects{orphan.Annotated("helm.sh/hook", "test")}, want: pinned},
		"adopting a ReplicaSet":            {write: red, among: objects{of(object.ReplicaSet)}, want: asWritten},
		"a Deployment beside a bare pod":   {write: red, among: objects{orphan}, want: pinned},
		"passive":                          {write: red, passive: true, want: asWritten},
		"passive, stamped beforehand":      {write: red.Marked(object.Stamp|object.Pin, "red"), passive: true, want: pinned},
		"passive, for a narrowed Service":  {write: red, passive: true, among: objects{fixture.Service("red", "app=w").Marked(object.Narrow, "red")}, want: stamped},
		"for a Service that has moved": {write: red, among: objects{fixture.Service("red", "app=w").Marked(object.Narrow, "old")},
			want: "app=w,instance=old / app=w,instance=old / stamp,pin"},
	})
	if got, _ := run(t, fixture.Index(), red, fixture.Object{}, validate.Policy{Mode: validate.ModeEnforce}); describe(got) != stamped {
		t.Errorf("with pinning off: %s", describe(got))
	}
}

func TestUpdatedWorkloads(t *testing.T) {
	red := fixture.Deployment("red", "app=w")
	marked := red.Marked(object.Stamp|object.Pin, "red")
	job, pod := fixture.New(object.Job, "j", "app=w").Of("red"), fixture.New(object.Pod, "p", "app=w").Of("red")
	byAuthor := fixture.Deployment("red", "app=w,instance=red")
	check(t, map[string]scenario{
		"unchanged":                        {write: red, stored: red, want: asWritten},
		"scaled and annotated":             {write: red.Replicas(9).Annotated("a", "b"), stored: red, want: asWritten},
		"an empty map for an absent one":   {write: red.Set("spec.template.metadata.annotations", struct{}{}), stored: red, want: asWritten},
		"a new image":                      {write: red.Image("app:2"), stored: red, want: stamped},
		"restarted":                        {write: red.Set("spec.template.metadata.annotations.restartedAt", "now"), stored: red, want: stamped},
		"a new image, passive":             {write: red.Image("app:2"), stored: red, passive: true, want: asWritten},
		"a stamp that is the only change":  {write: marked, stored: red, want: asWritten},
		"a pin that comes too late":        {write: marked.Image("app:2"), stored: red, want: stamped},
		"sent again without berth's label": {write: red, stored: marked, want: pinned},
		"the same, passive":                {write: red, stored: marked, passive: true, want: pinned},
		"the same, with no identity":       {write: fixture.New(object.Deployment, "red", "app=w"), stored: marked, want: pinned},
		"moved to another release": {write: red.Of("blue"), stored: marked, want: pinned,
			warning: `Deployment "red" moves from release red to release blue. Its label instance=red keeps that value`},
		"moved and stamped beforehand": {write: red.Of("blue").Marked(object.Stamp|object.Pin, "blue"), stored: marked, want: pinned, warning: "moves"},
		"taken over by its author":     {write: byAuthor, stored: marked, want: "app=w,instance=red / app=w,instance=red / "},
		"given back by its author":     {write: red, stored: byAuthor, want: pinned},
		"overwritten by its author":    {write: red.Marked(object.Stamp, "7"), stored: red.Marked(object.Stamp, "red"), want: "app=w / app=w,instance=7 / "},
		"a wrong value removed":        {write: red, stored: red.Pods("app=w,instance=7"), want: stamped},

		"a Job, whose template is fixed": {write: job.Image("app:2"), stored: job, want: " / app=w / "},
		"a stamped Job":                  {write: job, stored: job.Marked(object.Stamp, "red"), want: " / app=w,instance=red / stamp"},
		"a Pod's image":                  {write: pod.Image("app:2"), stored: pod, want: " / app=w / "},
		"a Pod's labels":                 {write: pod.Labelled("b=c"), stored: pod, want: " / app=w,b=c,instance=red / stamp"},
	})
}

// Release blue was called red, and keeps instance=red. A new release is now called red.
func TestAWorkloadWhoseNameIsTaken(t *testing.T) {
	theirService := fixture.Service("blue", "app=w").Marked(object.Narrow, "red")
	theirPods := fixture.Deployment("blue", "app=w").Marked(object.Stamp, "red")
	renamed := objects{theirService, theirPods}
	red := fixture.Deployment("red", "app=w")
	const warning = `Deployment "red" does not get the pod label instance=red, because Service "blue" (release blue) would then select its pods.`
	check(t, map[string]scenario{
		"new":                     {write: red, among: renamed, want: asWritten, warning: warning},
		"with a new image":        {write: red.Image("app:2"), stored: red, among: renamed, want: asWritten, warning: warning},
		"unchanged":               {write: red, stored: red, among: renamed, want: asWritten},
		"passive":                 {write: red, among: renamed, passive: true, want: asWritten},
		"stamped beforehand":      {write: red.Marked(object.Stamp, "red"), among: renamed, want: pinned},
		"with other labels":       {write: fixture.Deployment("red", "app=x"), among: renamed, want: "app=x,instance=red / app=x,instance=red / stamp,pin"},
		"shared with":             {write: red, among: objects{theirService.Annotated(object.ShareWithAnnotation, "red"), theirPods}, want: pinned},
		"for its own Service":     {write: red, among: append(renamed, fixture.Service("red", "app=w").Marked(object.Narrow, "red")), want: pinned},
		"replaced half-way there": {write: red, among: append(renamed, red.Marked(object.Stamp, "red")), want: pinned},
	})
}
