//go:build integration

package adopt_test

import (
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
)

const version = "{.metadata.resourceVersion}"

func TestAdoptOneReleaseAtATime(t *testing.T) {
	t.Parallel()
	ns := cluster.NamespaceBeforeBerth(t)
	ns.Helm(4, "install", "red", chart).Must(t)
	ns.Helm(3, "install", "blue", chart).Must(t)
	for _, name := range []string{"red", "blue"} {
		ns.Kubectl("rollout", "status", "deployment/"+name+"-hello-world").Must(t)
	}
	ns.SetMode("warn")
	watchEndpoints(t, ns, "red", "blue")

	before := each(t, ns, "services,deployments", version)
	says(t, berth(ns, "adopt", "red"), 0, `restart Deployment "red-hello-world"`,
		`narrow Service "red-hello-world" to instance=red: it loses the pods of Deployment "blue-hello-world"`, "Add --yes")
	says(t, berth(ns, "adopt", "red", "--yes", "--label-key=other"), 2, "does not use the label key other")
	says(t, berth(ns, "adopt", "red", "green", "--yes"), 2, `has no release "green"`)
	same(t, "plans and errors changed something", before, each(t, ns, "services,deployments", version))

	says(t, berth(ns, "adopt", "red", "--yes"), 0, "red: isolated")
	same(t, "the states", []string{"blue warn crossing", "red warn isolated"}, states(t, ns))
	quiet := func(helm int, release string) {
		before := each(t, ns, "services,deployments", version)
		ns.Helm(helm, "upgrade", release, chart).Must(t)
		same(t, "the next upgrade of "+release+" changed something", before, each(t, ns, "services,deployments", version))
	}
	quiet(4, "red")
	ns.SetMode("validate")
	says(t, berth(ns, "adopt", "--yes"), 0, "Release red is isolated.", "blue: isolated")
	same(t, "the states", []string{"blue validate isolated", "red validate isolated"}, states(t, ns))

	quiet(3, "blue")
	ns.Helm(4, "upgrade", "red", chart, "--set=image=app:2").Must(t)
	says(t, berth(ns, "eject", "--yes"), 1, `Service "blue-hello-world" would cross to the pods of Deployment "red-hello-world"`)
	same(t, "the states", []string{"blue validate isolated", "red validate isolated"}, states(t, ns))
}

func TestAdoptSaysWhatItCannotDo(t *testing.T) {
	t.Parallel()
	ns := cluster.NamespaceBeforeBerth(t)
	run(t, ns,
		fixture.Service("db", "app=db"), fixture.New(object.StatefulSet, "db", "app=db").Of("db").
			Set("spec.template.metadata.annotations", map[string]string{"prometheus.io/scrape": "true"}),
		fixture.Service("recreate", "app=r"), fixture.Deployment("recreate", "app=r").Replicas(2).Set("spec.strategy.type", "Recreate"),
		fixture.Service("paused", "app=p"), fixture.Deployment("paused", "app=p"),
		fixture.Service("bare", "app=b"), fixture.New(object.ReplicaSet, "bare", "app=b").Of("bare"),
		fixture.Service("empty", "app=e"))
	ns.Kubectl("rollout", "pause", "deployment/paused").Must(t)
	ns.SetMode("enforce")
	pods := each(t, ns, "pods", "{.metadata.uid}")
	says(t, berth(ns, "adopt", "--yes"), 1, `StatefulSet "db", which stops them all`, `Deployment "recreate", which stops them all`,
		`Deployment "paused", which is paused`, `ReplicaSet "bare", which adopt cannot restart`, `Service "empty": it has no ready pod of its own`)
	same(t, "the pods", pods, each(t, ns, "pods", "{.metadata.uid}"))
	says(t, berth(ns, "adopt", "db", "--yes", "--allow-downtime"), 0, "is scraped by Prometheus", "no pod of its own meanwhile", "db: isolated")
}

func TestAdoptStopsAtARolloutThatFails(t *testing.T) {
	t.Parallel()
	ns := cluster.NamespaceBeforeBerth(t)
	run(t, ns, fixture.Service("blue", "app=w"), fixture.Deployment("blue", "app=w"), fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w"))
	ns.SetMode("warn")
	watchEndpoints(t, ns, "red", "blue")
	release := cluster.Kubelet.HoldUnready(testcluster.InNamespace(ns.Name).WithLabel("instance", "blue"))
	says(t, berth(ns, "adopt", "--yes", "--timeout=1s"), 2, "red: not begun", `stopped at release blue: Deployment "blue": after 1s, its rollout has not finished`)
	same(t, "the states", []string{"blue warn crossing", "red warn crossing"}, states(t, ns))
	release()
	says(t, berth(ns, "adopt", "--yes"), 0, "blue: isolated", "red: isolated")
	same(t, "the revisions", 4, strings.Count(each(t, ns, "replicasets", ""), "\n"))
}

func TestAdoptTakesAReleaseThatIsScaledToZero(t *testing.T) {
	t.Parallel()
	ns := cluster.NamespaceBeforeBerth(t)
	ns.Apply(fixture.Manifests(fixture.Service("preview", "app=w"), fixture.Deployment("preview", "app=w").Replicas(0)))
	ns.SetMode("enforce")
	says(t, berth(ns, "adopt", "--yes"), 0, "no pods until its release is scaled up", "preview: isolated")
	run(t, ns, fixture.Service("next", "app=w"), fixture.Deployment("next", "app=w"))
}

func TestAdoptDoesNotSayIsolatedWhileAWorkloadKeepsAnotherReleasesValue(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w"), fixture.Deployment("blue", "app=w"), fixture.Deployment("canary", "app=w"))
	ns.Kubectl("annotate", "deployment/canary", "berth.dev/release=red").Must(t)
	says(t, berth(ns, "status"), 0, "unstamped", "berth audit -n "+ns.Name)
	says(t, berth(ns, "adopt", "red", "--yes"), 1, `Deployment "canary" keeps the label value of its earlier release, which no restart changes`)

	ns.Kubectl("delete", "deployment/canary", "--cascade=foreground").Must(t)
	run(t, ns, fixture.Deployment("red", "app=w").Named("canary"))
	says(t, berth(ns, "adopt", "red"), 0, "Release red is isolated.")
}

func TestAdoptLeavesANameThatIsTaken(t *testing.T) {
	t.Parallel()
	for holder, old := range map[string][]fixture.Object{
		`Deployment "old"`: {fixture.Deployment("old", "app=w").Marked(object.Stamp, "red")},
		`Service "old"`:    {fixture.Service("old", "tier=web").Marked(object.Narrow, "red"), fixture.Deployment("old", "tier=web").Marked(object.Stamp, "red")},
	} {
		ns := cluster.NamespaceBeforeBerth(t)
		run(t, ns, append(old, fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w,tier=web,rev=2"))...)
		ns.SetMode("warn")
		says(t, berth(ns, "adopt", "red", "--yes", "--allow-downtime"), 1, holder+" of release old has instance=red already")
		same(t, "the labels", "old red\nred \n", each(t, ns, "deployments", "{.spec.template.metadata.labels.instance}"))
	}
}
