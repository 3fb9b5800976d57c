package explain

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/object"
)

type objects = []fixture.Object

func httpRouteTo(backendRefs string) fixture.Object {
	return with(fixture.New(httpRouteKind, "shop", ""), "spec.rules", `[{"backendRefs": [`+backendRefs+`]}]`)
}

func inNamespace(name string, all objects) (moved objects) {
	for _, o := range all {
		moved = append(moved, o.In(name))
	}
	return moved
}

// waitsFor is the release web, whose pod waits.
func waitsFor(targets ...string) objects {
	return append(application("web", "app=web", waitingPod("web-a", "app=web", targets...)), fixture.Service("web", "app=web"))
}

func crashingDatabase() objects {
	return append(application("db", "app=db", unreadyPod("db-a", "app=db", crashLoop)), fixture.Service("db", "app=db"))
}

// crossedByMany is a Service that matches more releases than the engine spells out. Only the last has a ready pod.
func crossedByMany() objects {
	all := append(application("web", "app=w", readyPod("web-a", "app=w")), fixture.Service("web", "app=w"), endpointsOf("web", "web-a", "z-a"))
	for i := range 12 {
		all = append(all, application(fmt.Sprint("idle", i), "app=w")...)
	}
	return append(all, application("z", "app=w", readyPod("z-a", "app=w"))...)
}

func TestCauses(t *testing.T) {
	unowned := func(name string) objects {
		deployment := fixture.New(object.Deployment, name, "app=w")
		return objects{deployment, ownedBy(readyPod(name+"-a", "app=w"), deployment), fixture.New(object.Service, name, "app=w"), endpointsOf(name, "one-a", "two-a")}
	}
	stamped := func(name string) objects {
		podLabels := "app=w,instance=" + name
		return application(name, podLabels, readyPod(name+"-a", podLabels))
	}
	isolated := func(name string) objects {
		return append(stamped(name), narrowedService(name, "app=w"), endpointsOf(name, name+"-a"))
	}
	job := fixture.New(object.Job, "migrate", "job=migrate")
	operator := fixture.New(&object.Kind{Group: "example.com", Version: "v1", Name: "Database"}, "main", "")
	for name, c := range map[string]struct {
		objects   objects
		forbidden []string
		subject   string
		traffic   Traffic
		reason    Reason
		// says is a part of the drawn answer.
		says string
	}{
		"the EndpointSlices lack a ready pod": {
			objects: append(application("web", "app=web", readyPod("web-a", "app=web")), fixture.Service("web", "app=web")),
			traffic: Broken, reason: EndpointsDiffer, says: "selects ready pods, but the EndpointSlices lack web-a",
		},
		"the EndpointSlices have a pod that is not ready": {
			objects: append(crashingDatabase(), endpointsOf("db", "db-a")), subject: "svc/db",
			traffic: Flows, says: "! the EndpointSlices have the ready endpoints db-a, which berth does not expect",
		},
		"the EndpointSlices may not be read": {
			objects: healthy("web"), forbidden: []string{"endpointslices"}, traffic: Flows, says: "worked out from the pods",
		},
		"one pod of two crashes": {
			objects: append(application("web", "app=web", readyPod("web-a", "app=web"), unreadyPod("web-b", "app=web", crashLoop)), fixture.Service("web", "app=web"), endpointsOf("web", "web-a")),
			traffic: Flows, says: `! Pod/web-b: its container "app" keeps crashing`,
		},
		"no selector, and endpoints": {objects: objects{fixture.Service("web", ""), endpointsOf("web", "vm")}, traffic: Flows, says: "1 ready endpoint"},
		"no selector, and none":      {objects: objects{fixture.Service("web", "")}, traffic: Broken, reason: NoSelector, says: "has no selector"},
		"an ExternalName": {
			objects: objects{with(fixture.Service("web", ""), "spec", `{"type": "ExternalName", "externalName": "example.com"}`)},
			traffic: Unknown, says: "only another name for example.com",
		},
		"nothing has the labels": {objects: append(healthy("db"), fixture.Service("web", "tier=front")), traffic: Broken, reason: NoPods, says: "tier=front"},
		"a bare Pod's label differs": {
			objects: objects{readyPod("shell", "app=frontend"), fixture.New(object.Service, "web", "app=frontent")},
			traffic: Broken, reason: LabelDiffers, says: "app=frontend in place of app=frontent",
		},
		"a short label differs": {
			objects: append(application("web", "app=ui"), fixture.Service("web", "app=web")),
			traffic: Broken, reason: LabelDiffers, says: "The pods of Deployment/web have app=ui.",
		},
		"a fault counts for more than a workload at zero": {
			objects: append(crashingDatabase(), fixture.New(object.Deployment, "a-spare", "app=db").Of("db").Replicas(0),
				ownedBy(fixture.New(object.ReplicaSet, "a-spare-1", "app=db").Labelled("app=db").Replicas(0), fixture.New(object.Deployment, "a-spare", ""))),
			subject: "svc/db", traffic: Broken, reason: Crashing, says: "Pod/db-a is not ready",
		},
		"an operator's pods": {
			objects: objects{fixture.Service("web", "app=db"), ownedBy(unreadyPod("main-0", "app=db", crashLoop), operator), ownedBy(unreadyPod("main-1", "app=db", crashLoop), operator)},
			traffic: Broken, reason: Crashing, says: "Database/main (no release): 0 of 2 pods ready",
		},
		"two applications of no release cross": {
			objects: append(unowned("one"), unowned("two")...), subject: "svc/one", traffic: Broken, reason: MixedBackends, says: "Deployment/two (no release): 1 of 1 pod ready, and must not",
		},
		"more releases cross than the engine spells out": {objects: crossedByMany(), traffic: Broken, reason: OtherRelease, says: "Deployment/z (release z)"},
		"another release that has no pods is only a warning": {
			objects: append(healthy("web"), application("idle", "app=web")...), traffic: Flows, says: "Deployment/idle (release idle): scaled to zero",
		},
		"sharing is meant": {
			objects: append(application("canary", "app=w", readyPod("canary-a", "app=w")), fixture.Service("web", "app=w").Annotated(object.ShareWithAnnotation, "canary"), endpointsOf("web", "canary-a")),
			traffic: Flows, says: "sends traffic to 1 ready endpoint",
		},
		"a Job gets the traffic of a StatefulSet at zero": {
			objects: objects{
				fixture.Service("web", "app=w"), endpointsOf("web", "migrate-a"), fixture.New(object.StatefulSet, "web", "app=w").Of("web").Replicas(0),
				job.Pods("app=w").Of("web"), ownedBy(readyPod("migrate-a", "app=w"), job),
			},
			traffic: Broken, reason: JobPods, says: "StatefulSet/web (release web): scaled to zero",
		},
		"a canary is left out": {
			objects: slices.Concat(isolated("web"), stamped("canary")), subject: "deploy/canary", traffic: Broken, reason: Narrowed, says: "berth.dev/share-with=canary",
		},
		"a canary is left out beside a third release": {
			objects: slices.Concat(isolated("web"), isolated("third"), stamped("canary")), subject: "deploy/canary", traffic: Broken, reason: Narrowed, says: "deploy it again with the annotation berth.dev/release=",
		},
		"no Service selects a workload": {objects: application("web", "app=web", readyPod("web-a", "app=web")), subject: "deploy/web", traffic: Broken, reason: NoService, says: "No Service selects"},
		"a worker's rollout is stuck": {
			objects: application("web", "app=web", readyPod("web-a", "app=web"), unreadyPod("web-b", "app=web", crashLoop)), subject: "deploy/web",
			traffic: Broken, reason: Crashing, says: "Cause: Pod/web-b",
		},
		"a rollout is stuck behind a Service that flows": {
			objects: append(application("web", "app=web", readyPod("web-a", "app=web"), unreadyPod("web-b", "app=web", crashLoop)), fixture.Service("web", "app=web"), endpointsOf("web", "web-a")),
			traffic: Flows, says: "1 ready endpoint. But look at this line: Pod/web-b: its container",
		},
		"a Job needs no Service": {objects: objects{job, ownedBy(readyPod("migrate-a", "job=migrate"), job)}, subject: "job/migrate", traffic: Flows, says: "runs to completion"},

		"a wait for a Job that runs": {
			objects: append(waitsFor("job/migrate"), job, ownedBy(readyPod("migrate-a", "job=migrate"), job)),
			traffic: Broken, reason: Wait, says: "Pod/web-a waits for job/migrate, and it has not completed.",
		},
		"a wait for a Job that does not exist": {objects: waitsFor("job/migrate"), traffic: Broken, reason: Wait, says: "and it does not exist.\nNext:  kubectl get jobs -n shop"},
		"a wait for an address":                {objects: waitsFor("https://me:hunter2@example.com/?token=hunter2"), traffic: Broken, reason: Wait, says: "kubectl logs pod/web-a -c berth-wait"},
		"a fault behind the second target": {
			objects: append(waitsFor("tcp://cache:6379", "release/db"), crashingDatabase()...), traffic: Broken, reason: Crashing, says: "The pods wait for release/db. Pod/db-a",
		},
		"a wait for what is ready": {objects: append(waitsFor("service/db"), healthy("db")...), traffic: Broken, reason: Wait, says: "berth's controller has not told the pod"},
		"a wait in another namespace": {
			objects: append(waitsFor("service/db.data"), inNamespace("data", crashingDatabase())...), traffic: Broken, reason: Crashing, says: "kubectl logs pod/db-a -c app -n data",
		},
		"a wait in a namespace that may not be read": {
			objects: waitsFor("service/db.data"), forbidden: []string{"data"}, traffic: Broken, reason: Wait, says: "What you may not read in namespace data",
		},
		"a cycle of waits": {
			objects: slices.Concat(waitsFor("service/db"), application("db", "app=db", waitingPod("db-a", "app=db", "service/web")), objects{fixture.Service("db", "app=db")}),
			traffic: Broken, reason: WaitCycle, says: "which in the end waits for Deployment/web",
		},

		"a backend with no weight": {
			objects: append(healthy("web"), httpRouteTo(`{"name": "web", "port": 80}, {"name": "gone", "port": 80, "weight": 0}`)),
			subject: "httproute/shop", traffic: Flows, says: "Service/gone is not followed: its weight is 0",
		},
		"a backend in another namespace": {
			objects: append(inNamespace("data", crashingDatabase()), httpRouteTo(`{"name": "db", "namespace": "data", "port": 80}`)),
			subject: "httproute/shop", traffic: Broken, reason: Crashing, says: "namespace data, Service/db",
		},
		"a backend that is no Service": {
			objects: objects{httpRouteTo(`{"group": "example.com", "kind": "Bucket", "name": "assets"}`)}, subject: "httproute/shop", traffic: Unknown, says: "Bucket/assets is not followed",
		},
		"a Gateway rejects the route": {
			objects: append(healthy("web"), with(httpRouteTo(`{"name": "web", "port": 80}`), "status.parents",
				`[{"parentRef": {"name": "edge"}, "conditions": [{"type": "Accepted", "status": "False", "reason": "NotAllowedByListeners"}]}]`)),
			subject: "httproute/shop", traffic: Broken, reason: RouteRejected, says: `its parent "edge" reports Accepted=False (NotAllowedByListeners)`,
		},
		"a route asks a healthy Service for a port that it lacks": {
			objects: append(healthy("web"), httpRouteTo(`{"name": "web", "port": 81}`)), traffic: Flows, says: "! HTTPRoute/shop sends / to port 81, which the Service does not have",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, api := serve(t, c.objects...)
			if api.forbidden = c.forbidden; c.subject == "" {
				c.subject = "svc/web"
			}
			e := explainIn(t, cluster, c.subject)
			var reason Reason
			if e.Cause != nil {
				reason = e.Cause.Reason
			}
			drawn := e.Draw(report.Style{})
			if e.Traffic != c.traffic || reason != c.reason || !strings.Contains(drawn, c.says) || strings.Contains(drawn, "hunter2") {
				t.Errorf("got %s, %q; want %s, %q and the words %q in\n%s", e.Traffic, reason, c.traffic, c.reason, c.says, drawn)
			}
		})
	}
}

func TestWhatCannotBeExplainedIsAnError(t *testing.T) {
	for want, c := range map[string]struct {
		kind      *object.Kind
		forbidden string
	}{
		`there is no Deployment "nope" in namespace shop`:             {object.Deployment, "nothing"},
		`there is no Ingress "nope" in namespace shop`:                {ingressKind, "nothing"},
		"you may not read httproutes in namespace shop":               {httpRouteKind, "httproutes"},
		"you may not read services in namespace shop":                 {object.Service, "services"},
		"the cluster does not serve rollouts in argoproj.io/v1alpha1": {object.Rollout, "nothing"},
	} {
		cluster, api := serve(t, healthy("web")...)
		api.forbidden = []string{c.forbidden}
		if _, err := cluster.Explain(t.Context(), object.Ref{Kind: c.kind, Namespace: "shop", Name: "nope"}); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// manualsExample is the cluster that docs/explain.md draws.
func manualsExample() objects {
	return slices.Concat(
		application("red", "app=web,instance=red", waitingPod("red-1-x7k2p", "app=web,instance=red", "service/db"), waitingPod("red-1-z9q4m", "app=web,instance=red", "service/db")),
		application("blue", "app=web,instance=blue", readyPod("blue-1-a", "app=web,instance=blue"), readyPod("blue-1-b", "app=web,instance=blue")),
		application("db", "app=db", unreadyPod("db-1-c5v8n", "app=db", crashLoop)),
		objects{narrowedService("red", "app=web"), narrowedService("blue", "app=web"), fixture.Service("db", "app=db"), endpointsOf("blue", "blue-1-a", "blue-1-b")},
	)
}

func TestTheManualShowsWhatIsPrinted(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/explain.md")
	if err != nil {
		t.Fatal(err)
	}
	all := manualsExample()
	for i, o := range all {
		if o.Kind == object.Service {
			all[i] = with(o, "spec.ports", `[{"port": 80, "targetPort": 8080}]`)
		}
	}
	cluster, _ := serve(t, all...)
	list, err := cluster.ListEmptyServices(t.Context(), "shop")
	if err != nil {
		t.Fatal(err)
	}
	for command, printed := range map[string]string{
		"berth explain svc/red -n shop": explainIn(t, cluster, "svc/red").Draw(report.Style{}),
		"berth explain -n shop":         list.Draw(report.Style{}),
	} {
		_, shown, _ := strings.Cut(string(manual), "$ "+command+"\n")
		if shown, _, _ = strings.Cut(shown, "```"); shown != printed {
			t.Errorf("docs/explain.md should have:\n$ %s\n%s", command, printed)
		}
	}

	source, err := os.ReadFile("cause.go")
	if err != nil {
		t.Fatal(err)
	}
	captures := func(pattern string, text []byte) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			found = append(found, string(match[1]))
		}
		return found
	}
	_, causes, _ := bytes.Cut(manual, []byte("\n## Causes"))
	causes, _, _ = bytes.Cut(causes, []byte("\n## "))
	if diff := cmp.Diff(captures(`Reason = "(.*)"`, source), captures("(?m)^\\| `([-a-z]+)` \\|", causes)); diff != "" {
		t.Errorf("the reasons differ (-cause.go +docs/explain.md):\n%s", diff)
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	const noise = `one\u001b[2J\r\n::error::two\u009b\u202e\u007f`
	pod := unreadyPod("web-a", "app=web", `"state": {"waiting": {"reason": "ErrImagePull", "message": "`+noise+`"}}`)
	cluster, _ := serve(t,
		with(pod, "metadata.ownerReferences", `[{"kind": "`+noise+`", "name": "`+noise+`", "uid": "1", "controller": true}]`),
		with(fixture.Service("web", "app=web"), "metadata.annotations", `{"berth.dev/release": "`+noise+`"}`),
		with(endpointsOf("vm"), "endpoints", `[{"addresses": ["10.0.0.1"], "targetRef": {"kind": "Pod", "name": "`+noise+`"}}]`), fixture.Service("vm", "app=web"),
		httpRouteTo(`{"name": "`+noise+`", "port": 80}, {"kind": "`+noise+`", "name": "x"}, {"name": "web", "port": 80}, {"name": "vm", "port": 80}`),
	)
	list, err := cluster.ListEmptyServices(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	isHidden := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	for _, result := range []interface{ Draw(report.Style) string }{explainIn(t, cluster, "httproute/shop"), explainIn(t, cluster, "svc/web"), list} {
		var encoded strings.Builder
		if err := report.Encode(&encoded, result); err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{result.Draw(report.Style{}), encoded.String()} {
			if !strings.Contains(text, "::error::two") || strings.ContainsFunc(text, isHidden) || strings.Contains(text, "\n::error") {
				t.Errorf("the text is lost, or acts on a terminal: %q", text)
			}
		}
	}
}

func TestAShellReadsTheNextCommandAsItsWords(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("there is no POSIX shell")
	}
	cluster, _ := serve(t, crashingDatabase()...)
	cluster.ConnectionFlags = []string{"--context=it's $(echo prod); `echo x` *", "--kubeconfig=~/my config"}
	next := explainIn(t, cluster, "svc/db").Cause.Next
	words, err := exec.Command(shell, "-c", `printf '%s\n' `+next).Output()
	if err != nil {
		t.Fatal(err)
	}
	want := append(strings.Fields("kubectl logs pod/db-a -c app -n shop"), cluster.ConnectionFlags...)
	if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(string(words)), "\n")); diff != "" {
		t.Errorf("a shell reads %s otherwise:\n%s", next, diff)
	}
}

func manyReleases(count int) (all objects) {
	for i := range count {
		all = append(all, healthy(fmt.Sprint("app-", i))...)
	}
	return all
}

func TestOneServiceIsReadWithoutItsNeighbours(t *testing.T) {
	served := func(neighbours int) int64 {
		cluster, api := serve(t, append(manyReleases(neighbours), manualsExample()...)...)
		if e := explainIn(t, cluster, "svc/red"); e.Cause == nil || e.Cause.Reason != Crashing {
			t.Fatalf("got\n%s", e.Draw(report.Style{}))
		}
		return api.served.Load()
	}
	if alone, among := served(0), served(100); among != alone {
		t.Errorf("%d objects are read alone, and %d among 100 other releases", alone, among)
	}
}

// BenchmarkExplain explains one Service among 5,000, each with a Deployment, a ReplicaSet, a Pod and an EndpointSlice.
// The target is under a second. test/integration/cli has the same benchmark on a real API server.
func BenchmarkExplain(b *testing.B) {
	typo := append(application("typo", "app=frontend", readyPod("typo-a", "app=frontend")), fixture.Service("typo", "app=frontent"))
	cluster, _ := serve(b, slices.Concat(manyReleases(5000), manualsExample(), typo)...)
	for _, c := range []struct {
		name, subject string
		want          Traffic
	}{{"healthy", "svc/app-2500", Flows}, {"a chain of waits", "svc/red", Broken}, {"a label differs", "svc/typo", Broken}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if e := explainIn(b, cluster, c.subject); e.Traffic != c.want {
					b.Fatalf("got\n%s", e.Draw(report.Style{}))
				}
			}
		})
	}
}
