package validate_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

func TestMessages(t *testing.T) {
	service, red := fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w")
	blue := fixture.Deployment("blue", "app=w").Marked(object.Stamp|object.Pin, "blue")
	canary := fixture.Deployment("canary", "app=w").Marked(object.Stamp|object.Pin, "canary")
	narrowed := service.Marked(object.Narrow, "red")
	of := func(kind *object.Kind) fixture.Object { return fixture.New(kind, "x", "app=w").Of("red") }
	renamed := fixture.Deployment("blue", "app=w").Marked(object.Stamp, "red") // It was release red once.
	const (
		taken       = `the pods of Deployment "blue" (release blue): its selector app=w matches them. A release that was renamed keeps its label instance=red, so that name is taken. `
		traffic     = `Service "red" (release red) would send traffic to the pods of Deployment "blue" (release blue): its selector app=w matches them. `
		unlisted    = `Its annotation berth.dev/share-with does not list release blue. `
		otherLabels = `Give your pods and selectors other labels, such as app=w-blue`
		aside       = traffic + otherLabels
		ask         = aside + `, or ask the owner of Service "red" to `
		cutOff      = `Service "red" (release red) is cut off: it selects no pods. berth narrowed it to instance=red, which leaves out the pods of Deployment "blue" (release blue). `
		noWorkload  = `Release red has no workload at all, as after an install that has failed. `
		share       = `, or annotate it with berth.dev/share-with=blue.`
	)
	for name, s := range map[string]scenario{
		"pods under an old Service": {write: blue, among: objects{service, red, red.Pod("p"), of(object.StatefulSet)}, want: ask + `run "berth adopt -n shop red".`},
		"to that Service's owner": {write: service, stored: service.Selecting("app=v"), among: objects{red, blue},
			want: traffic + `Run "berth adopt -n shop red", or add instance=red to the pods of Deployment "red" and, once they have rolled out, to its selector` + share},
		"kinds that cannot be restarted": {write: blue, among: objects{service, of(object.CronJob), of(object.Pod)},
			want: ask + `add instance=red to the pods of CronJob "x" and Pod "x" and, once they have rolled out, to its selector.`},
		"with no berth": {write: blue, among: objects{service, red}, policy: validate.Policy{NotInstalled: true},
			want: ask + `add instance=red to the pods of Deployment "red" and, once they have rolled out, to its selector.`},
		"an operator's pods":      {write: blue, among: objects{service, red.Pods("app=w,db=main").Operated()}, want: ask + `add db=main to its selector.`},
		"with no label of theirs": {write: blue, among: objects{service, red.Operated()}, want: ask + `annotate it with berth.dev/share-with=blue.`},
		"no pods of its own": {write: blue, among: objects{service.Annotated(object.ShareWithAnnotation, "green, pr-*")},
			want: traffic + unlisted + otherLabels + `, or ask the owner of Service "red" to annotate it with berth.dev/share-with=green,pr-*,blue.`},
		"a Service that shares with a canary": {write: blue,
			among: objects{service.Annotated(object.ShareWithAnnotation, "canary"), red.Marked(object.Stamp|object.Pin, "red"), canary},
			want:  traffic + unlisted + otherLabels + `, or ask the owner of Service "red" to add instance=red to its selector, which also leaves out Deployment "canary".`},
		"cut off, as a second copy, beside a canary": {write: narrowed, stored: narrowed,
			among: objects{canary, fixture.Deployment("stable", "app=w").Marked(object.Stamp, "stable"), fixture.Service("stable", "app=w")},
			want: `Service "red" (release red) is cut off: it selects no pods. berth narrowed it to instance=red, which leaves out the pods of Deployment "canary" (release canary). ` +
				noWorkload + `Deploy its own release's pods with the labels that it selects, or if it is meant for those pods, annotate it with berth.dev/share-with=canary,stable.`},
		"a name that is taken": {write: service, among: objects{renamed},
			want: `Service "red" (release red) would send traffic to ` + taken + `Choose another release name.`},
		"that name, in a mode that narrows nothing": {write: service, among: objects{renamed}, policy: validate.Policy{Mode: validate.ModeValidate},
			want: `Service "red" (release red) would send traffic to ` + taken + `Give your pods and selectors other labels, such as app=w-red.`},
		"that name, for a kind that is never narrowed": {write: of(object.NetworkPolicy), among: objects{renamed},
			want: `NetworkPolicy "x" (release red) would apply to ` + taken + `Give your pods and selectors other labels, such as app=w-red.`},
		"a controlled Service": {write: blue, among: objects{service.Operated()}, want: aside + "."},
		"cut off, in front of another release": {write: narrowed, stored: narrowed, among: objects{blue},
			want: cutOff + `If it is meant for those pods, annotate it with berth.dev/share-with=blue.`},
		"cut off, as a second copy": {write: narrowed, stored: narrowed, among: objects{blue, fixture.Service("blue", "app=w").Marked(object.Narrow, "blue")},
			want: cutOff + noWorkload + `Deploy its own release's pods with the labels that it selects, or if it is meant for those pods, annotate it with berth.dev/share-with=blue.`},
		"a canary": {write: blue, among: objects{narrowed, red.Marked(object.Stamp|object.Pin, "red")},
			want: `Deployment "blue" (release blue) gets no traffic: no Service of its own selects its pods, and berth has narrowed Service "red" (release red) to instance=red, which leaves them out. ` +
				`If it is meant to get that traffic, as a canary is, annotate Service "red" with berth.dev/share-with=blue.`},
		"a Service of another application": {write: fixture.New(object.Service, "blog", "app=w"), among: objects{blue, fixture.New(object.Deployment, "blog", "app=w")},
			want: `Service "blog" (no release) would send traffic to the pods of Deployment "blue" (release blue): its selector app=w matches them. ` +
				`If Service "blog" is part of another application, give that a release of its own: annotate each of its objects with berth.dev/release=blog.`},
		"a workload of another application": {write: service, among: objects{fixture.New(object.Service, "blog", "app=w"), fixture.New(object.Deployment, "blog", "app=w")},
			want: `Service "red" (release red) would send traffic to the pods of Deployment "blog" (no release): its selector app=w matches them. ` +
				`If Deployment "blog" is part of another application, give that a release of its own: annotate each of its objects with berth.dev/release=blog.`},
		"no label for another application's pods": {write: service, stored: service.Selecting("app=v"),
			among: objects{red, blue, fixture.New(object.Service, "blog", "app=w"), fixture.New(object.Deployment, "blog", "app=w")},
			want:  traffic + `Add instance=red to the pods of Deployment "red" and, once they have rolled out, to its selector` + share},
		"a new workload": {write: red, among: objects{blue},
			want: `Deployment "red" (release red) would count as its own the pods of Deployment "blue" (release blue): its selector app=w matches them. ` +
				`Add instance=red to its selector and pod template before it is first deployed.`},
		"an existing empty budget": {write: of(object.PodDisruptionBudget).Selecting(""), stored: of(object.PodDisruptionBudget).Selecting(""),
			among: objects{blue, red.Marked(object.Stamp, "red")},
			want: `PodDisruptionBudget "x" (release red) governs the eviction of the pods of Deployment "blue" (release blue): its empty selector matches them. ` +
				`Add instance=red to its selector` + share},
		"a NetworkPolicy": {write: of(object.NetworkPolicy), among: objects{blue, red.Marked(object.Stamp, "red")},
			want: `NetworkPolicy "x" (release red) would apply to the pods of Deployment "blue" (release blue): its selector app=w matches them. ` +
				`Add instance=red to its selector` + share},
		"an unowned Pod": {write: fixture.New(object.Pod, "p", "app=w"), among: objects{service},
			want: `Service "red" (release red) would send traffic to Pod "p" (no release): its selector app=w matches it. ` +
				`If Pod "p" is part of release red, annotate it with berth.dev/release=red.`},
		"a wrong label": {write: red.Pods("app=w,instance=7"),
			want: `Deployment "red" (release red) labels its pods instance="7", but that label says which release a pod belongs to. ` +
				`Set it to red.`},
	} {
		if got := s.judge().Findings[0].Message; got != s.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, s.want)
		}
	}
}

func TestUsersTextStaysOnOneShortLine(t *testing.T) {
	odd := "two\nlines %s " + strings.Repeat("x", 100_000)
	s := scenario{
		write: fixture.Service("red", "app=w").Of(odd).Annotated(object.ShareWithAnnotation, "a\n"+odd),
		among: objects{fixture.Deployment("blue", "app=w").Of("blue" + odd)},
	}
	if got := s.judge().Findings[0].Message; strings.Contains(got, "\n") || len(got) > 1000 || !strings.Contains(got, `"two\nlines %s xxx`) {
		t.Errorf("got %.2000s", got)
	}
}

// A YAML parser must read a fix as it was meant.
func TestFixesAreSafeToPaste(t *testing.T) {
	service, blue := fixture.Service("red", "app=w"), fixture.Deployment("blue", "app=w").Marked(object.Stamp|object.Pin, "blue")
	fixes := scenario{write: service.Annotated(object.ShareWithAnnotation, "*team, #2"), among: objects{blue}}.judge().Findings[0].Detail.Fixes
	share := fixes[len(fixes)-1].Steps[0].Label
	var read map[string]string
	if err := yaml.Unmarshal([]byte(share.Key+": "+share.Value), &read); err != nil || read[share.Key] != share.Value {
		t.Fatalf("YAML reads %s as %v (%v)", share, read, err)
	}
	for _, other := range []string{"*team", "#2", "blue"} {
		if found := (scenario{write: service.Annotated(share.Key, share.Value), among: objects{blue.Of(other)}}).judge().Findings; len(found) > 0 {
			t.Errorf("%s does not share with %s", share, other)
		}
	}
}
