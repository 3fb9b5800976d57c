package validate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

func with(o fixture.Object, path, text string) fixture.Object {
	value, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return o.Set(path, json.RawMessage(value))
}

func TestEveryTermIsAskedTheThreeQuestions(t *testing.T) {
	const pod = "spec.template.spec."
	web := with(fixture.Deployment("red", "app=web,part=front"), pod+"containers", "[{ports: [{name: http, containerPort: 80}]}]")
	blue, db := fixture.Deployment("blue", "app=web,part=front,own=blue"), fixture.Deployment("red", "app=store").Named("db")
	of := func(kind *object.Kind, labels string) fixture.Object { return fixture.New(kind, "x", labels).Of("red") }
	term := func(way, labels, more string) fixture.Object {
		return with(web, pod+"affinity."+way+".requiredDuringSchedulingIgnoredDuringExecution", "[{topologyKey: z, labelSelector: {matchLabels: {"+labels+"}}, "+more+"}]")
	}
	apart := func(labels, more string) fixture.Object { return term("podAntiAffinity", labels, more) }
	spread := func(fields string) fixture.Object {
		return with(web, pod+"topologySpreadConstraints", "[{topologyKey: z, whenUnsatisfiable: DoNotSchedule, "+fields+"}]")
	}
	peer := func(text string) fixture.Object {
		return with(of(object.NetworkPolicy, "app=store"), "spec.ingress", "[{from: ["+text+"]}]")
	}
	port := func(target string) fixture.Object {
		return with(fixture.Service("red", "app=web"), "spec.ports", "[{port: 1, targetPort: "+target+"}]")
	}
	scales := func(name string) fixture.Object {
		return with(of(object.Autoscaler, ""), "spec.scaleTargetRef", "{apiVersion: apps/v1, kind: Deployment, name: "+name+"}")
	}
	budget := of(object.PodDisruptionBudget, "app=web")
	for name, c := range map[string]struct {
		all        objects
		want, says string
	}{
		"away from another release too":  {objects{apart("part: front", ""), blue}, "warn placement", `"red" (release red) also matches Deployment "blue"`},
		"by its own revision":            {objects{apart("part: front", "matchLabelKeys: [pod-template-hash]"), blue}, "", ""},
		"by a key that tells them apart": {objects{apart("app: web", "matchLabelKeys: [part]"), fixture.Deployment("blue", "app=web,part=back")}, "", ""},
		"from whoever differs":           {objects{apart("app: web", "mismatchLabelKeys: [part]"), blue}, "", ""},
		"from whoever takes its port":    {objects{with(apart("app: web", ""), pod+"containers", "[{ports: [{hostPort: 80}]}]"), blue}, "", ""},
		"in every namespace":             {objects{apart("app: web", "namespaceSelector: {}"), blue}, "warn placement", "off nodes"},
		"in its own, by name":            {objects{apart("app: web", "namespaces: [shop]"), blue}, "warn placement", "off nodes"},
		"shared":                         {objects{apart("app: web", "").Annotated(object.ShareWithAnnotation, "blue"), blue}, "", ""},
		"away from the other alone":      {objects{apart("own: blue", ""), blue}, "", ""},
		"away from what is not here":     {objects{apart("app: database", "")}, "", ""},
		"away from an absent release":    {objects{apart("app: web, release: b", "").Pods("app=web,part=front,release=red")}, "", ""},
		"under an old key":               {objects{apart("name: web, part: front", "")}, "warn no-match", "app=web in place of name=web"},
		"beside what is not here":        {objects{term("podAffinity", "app: cache", "")}, "note no-match", "matches nothing"},
		"beside a slip":                  {objects{term("podAffinity", "app: stoer", ""), db}, "warn no-match", "app=store in place of app=stoer"},
		"spread with another release":    {objects{spread("labelSelector: {matchLabels: {app: web}}"), blue}, "warn placement", "skew"},
		"spread of others":               {objects{spread("labelSelector: {matchLabels: {app: store}}"), db}, "warn no-match", "does not match its own pods"},
		"spread of nothing":              {objects{spread("")}, "warn no-match", "no valid labelSelector"},

		"a CronJob under a scale": {objects{budget, web, of(object.CronJob, "app=web")}, "warn eviction", `CronJob "x"`},
		"one under a number":      {objects{with(budget, "spec", "{minAvailable: 1, maxUnavailable: null}"), web, of(object.CronJob, "app=web")}, "", ""},
		"a DaemonSet alone":       {objects{budget, of(object.DaemonSet, "app=web")}, "", ""},
		"two budgets":             {objects{budget, budget.Named("y"), web}, "warn eviction", "cannot be evicted"},
		"an exporter":             {objects{scales("red"), web, web.Named("exporter").Pods("app=web,part=front,job=1")}, "warn autoscaler", `load of Deployment "exporter"`},
		"one at zero":             {objects{scales("red"), web, web.Named("old").Replicas(0)}, "", ""},
		"a renamed target":        {objects{scales("red-app"), web}, "warn no-match", `There is Deployment "red"`},

		"a hook of a deletion":     {objects{port("80"), web, of(object.Job, "app=web").Annotated(object.HelmHookAnnotation, "post-delete")}, "note job-pods", ""},
		"a platform's policy":      {objects{fixture.New(object.NetworkPolicy, "x", "app=web"), web}, "note unowned", ""},
		"a label that differs":     {objects{fixture.Service("red", "app=web,part=server"), web}, "warn no-match", "part=front in place of part=server"},
		"one that pods elect":      {objects{fixture.Service("red", "app=web,leader=true"), web}, "note no-match", ""},
		"a part that is off":       {objects{budget, budget.Named("y").Selecting("app=web,part=back"), web}, "note no-match", ""},
		"nothing alike":            {objects{fixture.Service("red", "app=other"), web}, "note no-match", ""},
		"a port's name":            {objects{port("web"), web}, "warn no-match", `names the port "web"`},
		"an undeclared number":     {objects{port("9090"), web}, "", ""},
		"a mesh's port":            {objects{port("http-envoy-prom"), web}, "", ""},
		"its own template":         {objects{web.Selecting("app=shop")}, "warn no-match", "the API server refuses"},
		"a slip in a peer":         {objects{peer("{podSelector: {matchLabels: {app: web, part: fornt}}}"), web, db}, "warn no-match", "part=front in place of part=fornt"},
		"a peer to come":           {objects{peer("{podSelector: {matchLabels: {app: web, part: back}}}"), web, db}, "", ""},
		"one in another namespace": {objects{peer("{podSelector: {matchLabels: {part: fornt}}, namespaceSelector: {matchLabels: {team: a}}}"), web, db}, "", ""},
		"a peer in two releases":   {objects{peer("{podSelector: {matchLabels: {app: web}}}"), web, db, blue}, "note network-policy", "treats that release's pods as its own"},
	} {
		scope := validate.Scope{AuditOnly: validate.AuditOnlyObjects{}}
		var indexed objects
		for _, o := range c.all {
			if o.Kind == object.Autoscaler {
				scope.AuditOnly.Add(o.Doc().Object)
			} else {
				indexed = append(indexed, o)
			}
		}
		scope.Document = fixture.Documents(indexed...)
		var got, said []string
		policy := validate.Policy{Mode: validate.ModeEnforce, Levels: validate.Levels{validate.RuleWorkload: validate.Off}}
		fixture.Index(indexed...).Read(fixture.Namespace, func(v index.View) {
			for _, f := range validate.Audit(v, scope, policy).Findings {
				got, said = append(got, fmt.Sprint(f.Level, " ", f.Rule)), append(said, f.Message)
			}
		})
		if strings.Join(got, "; ") != c.want || !strings.Contains(strings.Join(said, "\n"), c.says) {
			t.Errorf("%s: got %q %q, want %q with %q", name, got, said, c.want, c.says)
		}
	}
}
