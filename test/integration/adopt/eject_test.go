//go:build integration

package adopt_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth-project/berth/internal/cli/live"
	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

func TestAfterEjectHelmNeedsNothingOfBerths(t *testing.T) { afterEjectHelmNeedsNothing(t, false) }

// afterEjectHelmNeedsNothing takes berth out of the whole cluster, so t must not be parallel.
func afterEjectHelmNeedsNothing(t *testing.T, pins bool) {
	ns := cluster.Namespace(t)
	const deployment = "deployment/red-hello-world"
	for _, image := range []string{"app:1", "app:2"} {
		ns.Helm(4, "upgrade", "--install", "red", chart, "--set=image="+image).Must(t)
		ns.Kubectl("rollout", "status", deployment).Must(t)
	}
	watchEndpoints(t, ns, "red")
	helms := `{.metadata.managedFields[?(@.manager=="helm")].fieldsV1}`
	managed, history := each(t, ns, "deployments", helms), ns.Kubectl("rollout", "history", deployment).Must(t).Stdout
	before := each(t, ns, "services,deployments", version)
	plan := []string{`widen Service "red-hello-world" to app=hello-world`, "Add --yes"}
	if pins {
		plan = append(plan, `unpin Deployment "red-hello-world"`)
	}
	says(t, berth(ns, "eject"), 0, plan...)
	same(t, "the plan changed something", before, each(t, ns, "services,deployments", version))
	says(t, berth(ns, "status", "-A"), 0, `run "berth eject" first`)

	cluster.Command(program, "eject", "-A", "--yes").Must(t)
	same(t, "Helm's fields, with its claim on the selector", managed, each(t, ns, "deployments", helms))
	same(t, "the history", history, ns.Kubectl("rollout", "history", deployment).Must(t).Stdout)
	if managers := each(t, ns, "services,deployments", "{.metadata.managedFields}"); strings.Contains(managers, "berth-eject") {
		t.Errorf("the managers are %s", managers)
	}

	t.Cleanup(func() {
		var err error
		registration, err = cluster.RegisterBerth(context.WithoutCancel(t.Context()), server.Addr)
		check(t, err)
	})
	check(t, registration.Remove(t.Context()))
	cluster.Kubectl("delete", "mutatingadmissionpolicy,mutatingadmissionpolicybinding", "--selector=app.kubernetes.io/component=keeper").Must(t)
	says(t, berth(ns, "status", "-A"), 0, "Webhook: absent. Keeper: present.")
	cluster.Kubectl("delete", "validatingadmissionpolicy,validatingadmissionpolicybinding", "--selector=app.kubernetes.io/component=keeper").Must(t)
	check(t, cluster.SyncPolicies(t.Context()))
	says(t, berth(ns, "status", "-A"), 0, "Webhook: absent. Keeper: absent.", "both can go")
	ns.Helm(4, "upgrade", "red", chart, "--set=image=app:3").Must(t)
	ns.Helm(4, "rollback", "red", "1").Must(t)
	ns.Kubectl("rollout", "status", deployment).Must(t)
	same(t, "the revisions", 3, strings.Count(each(t, ns, "replicasets", ""), "\n"))
}

// holdDeletions keeps the garbage collector from finishing a deletion, and has %s for the namespace.
const holdDeletions = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], operations: [UPDATE]}]
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// killEject kills a run that has deleted a workload, and lets that deletion finish.
func killEject(t *testing.T, ns *testcluster.Namespace, workload string) {
	t.Helper()
	ns.Apply(fmt.Sprintf(holdDeletions, ns.Name))
	testcluster.Eventually(t, func() error {
		if ns.Kubectl("annotate", workload, "held=yes", "--dry-run=server").Run(t.Context()).Err == nil {
			return errors.New("the policy does not hold yet")
		}
		return nil
	})
	kill(t, berth(ns, "eject", "--yes"), func() error {
		if ns.Kubectl("get", "deployments,statefulsets,daemonsets", "-o", "jsonpath={..deletionTimestamp}").Must(t).Stdout == "" {
			return errors.New("it has not been deleted")
		}
		return nil
	})
	ns.Kubectl("delete", "validatingadmissionpolicy,validatingadmissionpolicybinding", ns.Name).Must(t)
	testcluster.Eventually(t, func() error {
		if ns.Kubectl("get", "deployments,statefulsets,daemonsets", "-o", "jsonpath={..deletionTimestamp}").Must(t).Stdout != "" {
			return errors.New("it is still there")
		}
		return nil
	})
}

// wantFree checks that eject restarts nothing, and leaves nothing of berth's in a selector. A first
// run is killed at the workload killAt, unless that is "".
func wantFree(t *testing.T, ns *testcluster.Namespace, killAt string) {
	t.Helper()
	const kinds = "services,poddisruptionbudgets,deployments,statefulsets,daemonsets"
	children := func() string {
		return each(t, ns, "pods,replicasets,controllerrevisions", "{.metadata.uid} {.metadata.deletionTimestamp} {.metadata.ownerReferences[*].name}")
	}
	pods, replicas := children(), each(t, ns, kinds, "{.spec.replicas}")
	if selectors := each(t, ns, kinds, "{.spec.selector}"); !strings.Contains(selectors, `"instance"`) {
		t.Fatalf("berth has changed no selector: %s", selectors)
	}
	if killAt != "" {
		killEject(t, ns, killAt)
		says(t, berth(ns, "eject"), 0, "finish creating")
	}
	says(t, berth(ns, "eject", "--yes"), 0, "is free of berth")
	same(t, "the pods and revisions", pods, children())
	same(t, "the objects and their replicas", replicas, each(t, ns, kinds, "{.spec.replicas}"))
	if selectors := each(t, ns, kinds, "{.spec.selector}"); strings.Contains(selectors, `"instance"`) {
		t.Errorf("the selectors are %s", selectors)
	}
	same(t, "the Services that the keeper looks at", "", ns.Kubectl("get", "services", "-o", "name", "-l", object.NarrowedLabel).Must(t).Stdout)
	same(t, "a third run", "Namespace "+ns.Name+" is free of berth.\n", berth(ns, "eject", "--yes").Must(t).Stdout)
}

func TestEjectRestartsNothing(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.Service("red", "app=w"), fixture.New(object.PodDisruptionBudget, "red", "app=w").Selecting("app in (w,x)").Of("red"),
		fixture.Deployment("red", "app=w"), fixture.New(object.StatefulSet, "red-db", "app=db").Of("red"))
	watchEndpoints(t, ns, "red")
	wantFree(t, ns, "")
}

func TestOneReleaseLeavesAndThenTheOther(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	run(t, ns, fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w,own=red"), fixture.Service("blue", "app=w"), fixture.Deployment("blue", "app=w,own=blue"))
	watchEndpoints(t, ns, "red", "blue")
	says(t, berth(ns, "eject", "green"), 2, `has no release "green"`)
	says(t, berth(ns, "eject", "red", "--yes"), 1, "--allow-crossing")
	says(t, berth(ns, "eject", "red", "--yes", "--allow-crossing"), 0, `it crosses to the pods of Deployment "blue"`, "red is free of berth")
	same(t, "the states", []string{"blue warn isolated", "red warn crossing"}, states(t, ns))
	says(t, berth(ns, "eject", "--yes", "--allow-crossing"), 0, "is free of berth")
	same(t, "the states", []string{"blue off crossing", "red off crossing"}, states(t, ns))
}

func TestAReleaseIsAdoptedAndEjectedInEveryNamespace(t *testing.T) {
	t.Parallel()
	namespaces := []*testcluster.Namespace{cluster.NamespaceBeforeBerth(t), cluster.NamespaceBeforeBerth(t)}
	for i, mode := range []string{"warn", "enforce"} {
		run(t, namespaces[i], fixture.Service("everywhere", "app=w"), fixture.Deployment("everywhere", "app=w"))
		namespaces[i].SetMode(mode)
	}
	says(t, cluster.Command(program, "adopt", "-A", "nowhere"), 2, `has a release "nowhere"`)
	for _, step := range [][3]string{{"adopt", "warn isolated", "enforce isolated"}, {"eject", "warn exposed", "validate exposed"}} {
		cluster.Command(program, step[0], "-A", "everywhere", "--yes").Must(t)
		for i, ns := range namespaces {
			same(t, "after "+step[0], []string{"everywhere " + step[1+i]}, states(t, ns))
		}
	}
}

func TestEjectCatchesUpWithWhatBerthDoesAfterThePlan(t *testing.T) {
	t.Parallel()
	const label = "{.spec.selector.instance}"
	ns := cluster.NamespaceBeforeBerth(t)
	run(t, ns, fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w").Marked(object.Stamp, "red"))
	client, err := kube.NewClient(cluster.Config)
	check(t, err)
	eject := func(meanwhile func()) error {
		policy := validate.Policy{Mode: validate.ModeEnforce, LabelKey: object.DefaultLabelKey}
		ns.SetMode("validate")
		plan, err := live.PlanEjection(t.Context(), &live.Cluster{Client: client, Policy: policy}, live.Scope{Namespace: ns.Name}, false)
		check(t, err)
		ns.SetMode("enforce")
		ns.Kubectl("wait", "service/red", "--for=jsonpath="+label+"=red").Must(t)
		meanwhile()
		return plan.Run(t.Context(), time.Minute, func(string) {})
	}
	check(t, eject(func() {}))
	same(t, "the labels", "red \n", each(t, ns, "services", label))

	err = eject(func() { run(t, ns, fixture.Service("late", "app=late")) })
	if err == nil || !strings.Contains(err.Error(), `Service "late" has been deployed since the plan was made`) {
		t.Errorf("with a Service that the plan lacks: %v", err)
	}
}
