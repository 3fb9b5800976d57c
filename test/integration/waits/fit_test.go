//go:build integration

package waits

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

func wantSize(t *testing.T, spec corev1.PodSpec, want string) {
	t.Helper()
	r := waitContainer(spec).Resources
	if got := fmt.Sprint(r.Requests.Cpu(), r.Requests.Memory(), r.Limits.Cpu(), r.Limits.Memory()); got != want+" "+want {
		t.Errorf("the requests and limits are %s, want %s for both", got, want)
	}
}

func TestContainerMeetsALimitRangeThatComesLater(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	early := deployment("early", "dns://localhost")
	ns.Apply(early)
	started(t, ns, "early")
	ns.Apply(`
apiVersion: v1
kind: LimitRange
metadata: {name: floor}
spec: {limits: [{type: Container, min: {cpu: 100m, memory: 64Mi}, default: {cpu: "1", memory: 1Gi}}]}`)
	testcluster.Eventually(t, func() error { // until the API server and berth both have it
		const path = "--output=jsonpath={.spec.containers[0].resources.limits.cpu} {.spec.initContainers[0].resources.limits.cpu}"
		if got := ns.Kubectl("create", "--dry-run=server", path, "--filename=-").Stdin(barePod("p", waitFor("job/a"))).Run(t.Context()); got.Stdout != "1 100m" {
			return fmt.Errorf("a Pod gets %q: %s", got.Stdout, got.Stderr)
		}
		return nil
	})

	ns.Apply(early + deployment("late", "dns://localhost") + workload("Deployment", "shared", waitFor("dns://localhost"),
		"resources: {limits: {cpu: 200m, memory: 128Mi}}, containers: [{name: app, image: app, resources: {limits: {cpu: 100m, memory: 64Mi}}}]"))
	wantSize(t, templateOf(t, ns, "early").Spec, "50m 32Mi")
	wantSize(t, templateOf(t, ns, "late").Spec, "100m 64Mi")
	recovers(t, ns, "early", "app")
	for _, app := range []string{"early", "late", "shared"} {
		wantSize(t, started(t, ns, app).Spec, "100m 64Mi")
	}
}

func TestPodLevelResourcesStayAsWritten(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	ns.Apply(deployment("web", "dns://localhost"))
	ns.Apply(workload("Deployment", "web", waitFor("dns://localhost"), "resources: {limits: {cpu: 20m, memory: 24Mi}}, containers: [{name: app, image: small}]"))
	pod := awaitImage(t, ns, "web", "small", 1, runs)[0]
	if cpu := pod.Spec.Resources.Requests.Cpu().String(); cpu != "20m" || pod.Status.QOSClass != corev1.PodQOSGuaranteed {
		t.Errorf("the pod asks for %s and is %s, want 20m and Guaranteed", cpu, pod.Status.QOSClass)
	}
}

func TestWindowsPodIsKnownByItsRuntimeClass(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	manifest := func(name string) string {
		return workload("Deployment", name, waitFor("dns://localhost"), appSpec+", runtimeClassName: windows")
	}
	ns.Apply(manifest("early"))
	ns.Apply(`
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: windows}
handler: runhcs
scheduling: {nodeSelector: {kubernetes.io/os: windows}}`)
	testcluster.Eventually(t, func() error {
		said := ns.Kubectl("create", "--dry-run=server", "--filename=-").Stdin(manifest("late")).Run(t.Context())
		if said.Err == nil {
			return errors.New("a Windows workload is admitted")
		}
		wantText(t, said.Stderr, "Its pods run on Windows")
		return nil
	})
	wantInits(t, awaitPod(t, ns, "early", runs).Spec)
}
