//go:build integration

package waits

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/wait"
)

func TestJobAndServiceNeedNoRightsAndNoToken(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	ns.Apply(workload("Deployment", "web", waitFor("Job/migrate,\n svc/db,"), appSpec+", automountServiceAccountToken: false"))
	pod := held(t, ns, "web", "waiting job/migrate: it does not exist")
	if len(pod.Spec.Volumes) != 1 {
		t.Errorf("the pod has more than berth's volume: %v", pod.Spec.Volumes)
	}
	awaitEvent(t, ns, "Waiting", "Waiting for job/migrate (it does not exist), service/db (it does not exist)")
	metrics, err := berth.Metrics(t.Context())
	check(t, err)
	if metrics.Sum("berth_waiting_pods") < 1 {
		t.Error("berth_waiting_pods does not count the pod")
	}

	release := cluster.Kubelet.HoldUnready(testcluster.InNamespace(ns.Name).WithLabel("app", "db"))
	ns.Apply(workload("Job", "migrate", "", appSpec) + workload("StatefulSet", "db", "", appSpec) +
		strings.Replace(service("db"), "ports:", "publishNotReadyAddresses: true, ports:", 1))
	held(t, ns, "web", "waiting job/migrate: it has not completed")
	defer cluster.Kubelet.Complete(testcluster.InNamespace(ns.Name).OfJob("migrate"))()
	held(t, ns, "web", "ready job/migrate\nwaiting service/db: it has no ready endpoint")
	wantText(t, ns.Kubectl("describe", "pod", pod.Name).Must(t).Stdout, "waiting service/db: it has no ready endpoint\n")

	ns.Kubectl("delete", "job", "migrate").Must(t)
	release()
	started(t, ns, "web")
	awaitEvent(t, ns, "WaitOver", "job/migrate, service/db")
}

func TestWorkloadsAndConfigMap(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	release := cluster.Kubelet.HoldUnready(testcluster.InNamespace(ns.Name).Starting().WithLabel("app", "api"))
	ns.Apply(barePod("web", waitFor("deploy/api, statefulset/db, daemonset/agent, configmap/settings")) +
		strings.Replace(deployment("api", ""), "spec: {", "spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}, ", 1) +
		workload("StatefulSet", "db", "", appSpec) + workload("DaemonSet", "agent", "", appSpec))
	ns.Kubectl("wait", "--for=condition=Available", "--timeout=2m", "deployment/api").Must(t) // with no ready pod
	held(t, ns, "web", "waiting deployment/api: it is not available\nready statefulset/db\nready daemonset/agent")
	release()
	held(t, ns, "web", "ready deployment/api\nready statefulset/db\nready daemonset/agent\nwaiting configmap/settings: it does not exist")
	ns.Kubectl("create", "configmap", "settings").Must(t)
	started(t, ns, "web")
}

func TestFailedJobFailsTheWaitUntilItIsRunAgain(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	migrate, pods := workload("Job", "migrate", "", appSpec), testcluster.InNamespace(ns.Name).OfJob("migrate")
	release := cluster.Kubelet.Fail(pods)
	ns.Apply(migrate + workload("Deployment", "web", waitFor("job/migrate")+`, berth.dev/wait-timeout: "0"`, appSpec) + deployment("patient", "job/migrate"))
	awaitPod(t, ns, "web", func(pod *corev1.Pod) bool {
		return inits.terminationMessage(pod) == "gave up on job/migrate: it failed (BackoffLimitExceeded)"
	})
	awaitEvent(t, ns, "WaitFailed", "job/migrate")
	patient := held(t, ns, "patient", "waiting job/migrate: it failed (BackoffLimitExceeded)")
	wantText(t, strings.Join(waitContainer(patient.Spec).Args, " "), "--timeout=0s")

	release()
	defer cluster.Kubelet.Complete(pods)()
	ns.Kubectl("replace", "--force", "--filename=-").Stdin(migrate).Must(t)
	started(t, ns, "web")
	if message := inits.terminationMessage(started(t, ns, "patient")); message != "" {
		t.Errorf("with no timeout set, berth-wait has exited: %s", message)
	}
}

func TestDeploymentIsHeldUntilAnotherReleaseIsAvailable(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	ns.Apply(deployment("web", "release/backend"))
	held(t, ns, "web", "waiting release/backend: it has no workload that runs")

	release := cluster.Kubelet.HoldUnready(testcluster.InNamespace(ns.Name).WithLabel("app", "db"))
	ns.Apply(workload("StatefulSet", "db", "berth.dev/release: backend", appSpec) + workload("Job", "never-ends", "berth.dev/release: backend", appSpec))
	ns.Helm(4, "install", "backend", testcluster.Path("examples/hello-world"), "--wait").Must(t)
	held(t, ns, "web", `waiting release/backend: StatefulSet "db" is not available`)
	release()
	started(t, ns, "web")
}

func TestAnotherNamespaceRevealsOnlyWhetherAServiceIsReady(t *testing.T) {
	t.Parallel()
	ns, other := cluster.Namespace(t), cluster.Namespace(t)
	other.Apply(service("db"))
	ns.Apply(barePod("web", waitFor("service/db."+other.Name)) + barePod("nosy", waitFor("service/none."+other.Name+", service/db.nowhere")))
	held(t, ns, "web", ": it has no ready endpoint")
	held(t, ns, "nosy", ": it has no ready endpoint\nwaiting service/db.nowhere: it has no ready endpoint")
	other.Apply(deployment("db", ""))
	started(t, ns, "web")
}

func installKind(t *testing.T, kind, scope string) {
	t.Helper()
	name := strings.ToLower(kind) + "s"
	cluster.Kubectl("apply", "--filename=-").Stdin(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s.example.com}
spec:
  group: example.com
  scope: %s
  names: {kind: %s, plural: %[1]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`,
		name, scope, kind)).Must(t)
	cluster.Kubectl("wait", "--for=condition=Established", "--timeout=2m", "crd/"+name+".example.com").Must(t)
}

func create(t *testing.T, ns *testcluster.Namespace, kind, status string) {
	t.Helper()
	manifest := fmt.Sprintf("apiVersion: example.com/v1\nkind: %s\nmetadata: {name: settings}\nstatus: %s", kind, status)
	testcluster.Eventually(t, func() error { // until discovery has the kind
		return ns.Kubectl("apply", "--validate=false", "--filename=-").Stdin(manifest).Run(t.Context()).Err
	})
}

func TestDeploymentIsHeldUntilACustomResourceIsSynced(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	ns.Apply(workload("Deployment", "web", annotationsOf(t, "A custom resource"), appSpec) + deployment("exists", "consulkvs.example.com/settings"))
	held(t, ns, "web", "its kind is not installed")
	installKind(t, "ConsulKV", "Namespaced")
	held(t, ns, "web", "it does not exist")
	create(t, ns, "ConsulKV", `{conditions: [{type: Synced, status: "False", reason: NoLeader}]}`)
	started(t, ns, "exists")
	held(t, ns, "web", "its condition is False (NoLeader)")
	create(t, ns, "ConsulKV", `{observedGeneration: 1, conditions: [{type: Synced, status: "True"}]}`)
	held(t, ns, "web", "its condition is about an earlier generation")
	create(t, ns, "ConsulKV", `{observedGeneration: 3, conditions: [{type: Synced, status: "True"}]}`) // Each write is a generation.
	started(t, ns, "web")
}

func TestVerdictNamesTheRightToGrant(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	installKind(t, "Widget", "Namespaced")
	installKind(t, "Region", "Cluster")
	create(t, ns, "Widget", "{}")
	ns.Apply(barePod("web", waitFor("widget.example.com/settings")) + barePod("global", waitFor("regions.example.com/west")))
	held(t, ns, "global", "waiting regions.example.com/west: its kind is not namespaced")
	held(t, ns, "web", `grant its ServiceAccount "list" and "watch" on widgets.example.com in this namespace`)
	ns.Kubectl("create", "role", "widgets", "--verb=list,watch", "--resource=widgets.example.com").Must(t)
	ns.Kubectl("create", "rolebinding", "widgets", "--role=widgets", "--serviceaccount=berth-system:berth").Must(t)
	started(t, ns, "web")
}

func TestRestoredPodGetsNoSecondContainerAndNoOldVerdict(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	ns.Kubectl("create", "configmap", "settings").Must(t)
	ns.Apply(barePod("web", waitFor("configmap/settings")))
	started(t, ns, "web")
	backup := ns.Kubectl("get", "pod", "web", "--output=yaml").Must(t).Stdout
	wantText(t, backup, "ready configmap/settings")
	ns.Kubectl("delete", "pod/web", "configmap/settings").Must(t)

	ns.Kubectl("create", "--filename=-").Stdin(backup).Must(t)
	pod := held(t, ns, "web", "waiting configmap/settings: it does not exist")
	if len(pod.Spec.InitContainers) != 1 || !strings.HasPrefix(pod.Annotations[wait.StatusAnnotation], "pod "+string(pod.UID)) {
		t.Errorf("init containers %v, verdict %q", pod.Spec.InitContainers, pod.Annotations[wait.StatusAnnotation])
	}

	// The container waits for what it was given, whatever becomes of the annotations.
	ns.Kubectl("annotate", "pod/web", wait.ForAnnotation+"-", wait.StatusAnnotation+"-").Must(t)
	ns.Kubectl("create", "configmap", "settings").Must(t)
	started(t, ns, "web")
}

// It replaces the cluster's berth for a while, and so is not parallel.
func TestConfinedSuccessorFinishesTheWait(t *testing.T) {
	ns, other := cluster.Namespace(t), cluster.Namespace(t)
	other.Apply(service("db") + deployment("db", ""))
	ns.Apply(deployment("web", "configmap/first, configmap/second, service/db") + service("db") + barePod("urgent", waitFor("job/never")))
	urgent := held(t, ns, "urgent", "waiting job/never")
	ns.Kubectl("create", "configmap", "first").Must(t)
	held(t, ns, "web", "ready configmap/first")

	check(t, berth.Stop())
	defer func() {
		check(t, berth.Restart(t.Context()))
		_, err := cluster.RegisterBerth(t.Context(), berth.Addr)
		check(t, err)
	}()
	ns.Kubectl("delete", "configmap", "first").Must(t)
	ns.Kubectl("create", "configmap", "second").Must(t)
	held(t, ns, "web", "waiting configmap/second")
	ns.Kubectl("annotate", "--overwrite", "pod/urgent", wait.StatusAnnotation+"=pod "+string(urgent.UID)+"\nready job/never").Must(t)
	started(t, ns, "urgent")

	confined, err := serve(t.Context(), "confined", "namespaces={"+ns.Name+"}", "--namespaces="+ns.Name, "--wait-image=berth-wait:2")
	check(t, err)
	defer confined.Kill()
	_, err = cluster.RegisterBerth(t.Context(), confined.Addr)
	check(t, err)
	ns.Apply(deployment("db", "") + barePod("outward", waitFor("service/db."+other.Name)))
	held(t, ns, "outward", "berth is confined to other namespaces")

	// A newer berth leaves the older one's container alone.
	ns.Kubectl("replace", "--filename=-").Stdin(deployment("web", "configmap/first, configmap/second, service/db")).Must(t)
	if image := waitContainer(templateOf(t, ns, "web").Spec).Image; image != "berth-wait:1" {
		t.Errorf("the image became %s", image)
	}
	started(t, ns, "web")
}
