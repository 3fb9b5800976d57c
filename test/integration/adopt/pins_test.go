//go:build integration

package adopt_test

import (
	"fmt"
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// TestWithPins has the tests in which eject meets pinned workloads, which it must delete and create again.
// The tests of other files run on berth's defaults.
func TestWithPins(t *testing.T) {
	server.PinSelectors(t)
	// This subtest is not parallel. It ejects every namespace, so it runs before the others leave workloads that cannot be freed.
	t.Run("after eject Helm needs nothing of berth's", func(t *testing.T) { afterEjectHelmNeedsNothing(t, true) })
	t.Run("eject finishes after a kill", ejectFinishesAfterAKill)
	t.Run("eject leaves what it would harm", ejectLeavesWhatItWouldHarm)
	t.Run("eject deletes nothing that would lose something", ejectDeletesNothingThatWouldLoseSomething)
	t.Run("eject frees a copy of a live object", ejectFreesACopyOfALiveObject)
	t.Run("kubectl expose copies the pin", func(t *testing.T) { aCopiedSelectorNeedsTheLabel(t) })
	t.Run("status counts the pin", func(t *testing.T) { waitsShowInStatus(t, "1 pin, 1 narrowed, 1 wait") })
}

func ejectFinishesAfterAKill(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.Service("red", "app=w"), fixture.New(object.PodDisruptionBudget, "red", "app=w").Selecting("app in (w,x)").Of("red"), fixture.Deployment("red", "app=w").Replicas(3),
		fixture.New(object.StatefulSet, "red-db", "app=db").Of("red").Replicas(2), fixture.New(object.DaemonSet, "red-agent", "app=agent").Of("red"))
	watchEndpoints(t, ns, "red")
	wantFree(t, ns, "deployment/red")
}

func ejectLeavesWhatItWouldHarm(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.Deployment("red", "app=w"), fixture.Deployment("red", "app=w,role=worker").Named("worker"),
		fixture.Deployment("blue", "app=b"),
		fixture.Service("stamped", "app=s,instance=stamped").Annotated(release.Annotation, "stamped").Annotated(object.AddedAnnotation, "narrow"))
	ns.Kubectl("rollout", "pause", "deployment/blue").Must(t)
	says(t, berth(ns, "eject", "--yes"), 1, `Deployment "red" would take the pods of Deployment "worker"`, `Deployment "blue" is in a rollout, or paused`)
	same(t, "the states", []string{"blue enforce isolated", "red enforce isolated", "stamped enforce problem"}, states(t, ns))

	ns.Kubectl("delete", "deployments", "--all").Must(t)
	says(t, berth(ns, "eject", "--yes"), 0, `still has berth's label in the selector of Service "stamped"`)
	same(t, "a selector whose manifest has the label", "stamped stamped\n", each(t, ns, "services", "{.spec.selector.instance}"))
}

func ejectDeletesNothingThatWouldLoseSomething(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.New(object.StatefulSet, "db", "app=db").Of("db").Set("spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Delete"),
		fixture.Deployment("held", "app=h").Set("metadata.finalizers", []string{"example.com/hold"}), fixture.Deployment("owner", "app=o"))
	uid := ns.Kubectl("get", "deployment/owner", "-o", "jsonpath={.metadata.uid}").Must(t).Stdout
	ns.Apply(fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "lock", "ownerReferences": [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "owner", "uid": %q}]}}`, uid))
	before := each(t, ns, "deployments,statefulsets", "{.metadata.uid} {.metadata.deletionTimestamp}")
	says(t, berth(ns, "eject", "--yes"), 1, `StatefulSet "db" could lose its volumes`, "has the finalizer example.com/hold", `would no longer own ConfigMap "lock"`)
	same(t, "the workloads", before, each(t, ns, "deployments,statefulsets", "{.metadata.uid} {.metadata.deletionTimestamp}"))
}

func ejectFreesACopyOfALiveObject(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.New(object.StatefulSet, "db", "app=db").Of("db"))
	saved := ns.Kubectl("get", "statefulset/db", "-o", "yaml").Must(t).Stdout
	ns.Kubectl("delete", "statefulset/db", "--cascade=orphan").Must(t)
	ns.Kubectl("create", "-f", "-").Stdin(saved).Must(t)
	ns.Kubectl("rollout", "status", "statefulset/db").Must(t)
	wantFree(t, ns, "")
}
