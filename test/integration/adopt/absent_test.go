//go:build integration

package adopt_test

import (
	"fmt"
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
)

// lostStamp returns a namespace in mode off with two releases. red's Service is narrowed, and its pods lack the label.
func lostStamp(t *testing.T) *testcluster.Namespace {
	t.Helper()
	ns := cluster.NamespaceBeforeBerth(t)
	run(t, ns, fixture.Deployment("red", "app=w"), fixture.Deployment("blue", "app=w").Marked(object.Stamp, "blue"),
		fixture.Service("red", "app=w").Marked(object.Narrow, "red"), fixture.Service("blue", "app=w").Marked(object.Narrow, "blue"))
	return ns
}

func TestTheAuditFailsWhereBerthIsOffAndAServiceMissesItsPods(t *testing.T) {
	t.Parallel()
	ns := lostStamp(t)
	says(t, berth(ns, "audit"), 1, "missing-label", `Service "red" (release red) does not select the pods of Deployment "red"`, "Add instance=red to the pods")
	same(t, "the states", []string{"blue off isolated", "red off broken"}, states(t, ns))
}

func TestATemplateThatLacksTheLabelIsNotIsolatedUntilItIsAdopted(t *testing.T) {
	t.Parallel()
	ns := lostStamp(t)
	ns.SetMode("enforce")
	testcluster.Eventually(t, func() error {
		if pods := ns.Endpoints("red"); len(pods) != 1 {
			return fmt.Errorf("berth has not labelled red's Pod: the endpoints are %v", pods)
		}
		return nil
	})
	watchEndpoints(t, ns, "red", "blue")
	same(t, "the states", []string{"blue enforce isolated", "red enforce unstamped"}, states(t, ns))
	says(t, berth(ns, "audit"), 0, "missing-label", "will not select the next pods", "berth adopt -n "+ns.Name+" red")
	says(t, berth(ns, "adopt", "red", "--yes"), 0, `restart Deployment "red"`, "red: isolated")
	same(t, "the states", []string{"blue enforce isolated", "red enforce isolated"}, states(t, ns))
}

func TestEjectDoesNotSayFreeWhileAnInitContainerIsLeft(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w").Annotated("berth.dev/wait-for", "tcp://db:5432"))
	says(t, berth(ns, "eject", "--yes"), 0, "still needs the keeper", `Deployment "red"`, "has berth's init container")
	says(t, berth(ns, "status"), 0, "Upgrades of your releases need berth or the keeper", "has berth's init container")
}

func TestEjectDoesNotSayFreeWhileACopiedSelectorNeedsTheLabel(t *testing.T) {
	aCopiedSelectorNeedsTheLabel(t, "--selector=app=w,instance=red")
}

// aCopiedSelectorNeedsTheLabel runs kubectl expose with these flags. With none, kubectl copies the Deployment's selector.
func aCopiedSelectorNeedsTheLabel(t *testing.T, flags ...string) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.Deployment("red", "app=w"))
	ns.Kubectl(append([]string{"expose", "deployment/red", "--name=copy", "--port=80"}, flags...)...).Must(t)
	says(t, berth(ns, "eject", "--yes"), 0, "still needs the keeper", `Service "copy" in namespace `+ns.Name+" selects on instance=red")
	says(t, berth(ns, "status"), 0, "Upgrades of your releases need berth or the keeper", `Service "copy"`)
}
