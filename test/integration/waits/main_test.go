//go:build integration

// Package waits proves berth.dev/wait-for from end to end: a real API server, the real server under the
// chart's own RBAC, and the real berth-wait, run with the arguments that were injected.
package waits

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/wait"
)

var (
	cluster *testcluster.Cluster
	berth   *testcluster.Berth
	inits   *initRunner
)

func TestMain(m *testing.M) {
	testcluster.Main(m, func(ctx context.Context, c *testcluster.Cluster) (err error) {
		cluster = c
		inits, err = startInitRunner(ctx)
		if err != nil {
			return err
		}
		berth, err = serve(ctx, "berth-system", "wait.customResources[0].apiGroup=example.com,wait.customResources[0].resources={consulkvs}")
		if err != nil {
			return err
		}
		_, err = c.RegisterBerth(ctx, berth.Addr)
		return err
	})
}

// serve starts a replica with the rights that the chart grants for these values.
func serve(ctx context.Context, namespace, values string, args ...string) (*testcluster.Berth, error) {
	if err := cluster.CreateNamespace(ctx, namespace, nil); err != nil {
		return nil, err
	}
	rbac := cluster.Helm(4, "template", "berth", testcluster.Path("charts/berth"), "--namespace="+namespace,
		"--set=certificates.provider=helm,"+values, "--show-only=templates/rbac.yaml").Run(ctx)
	if rbac.Err != nil {
		return nil, rbac.Err
	}
	if err := cluster.Kubectl("apply", "--filename=-").Stdin(rbac.Stdout).Run(ctx).Err; err != nil {
		return nil, err
	}
	kubeconfig, err := cluster.KubeconfigFor(ctx, namespace, "berth")
	if err != nil {
		return nil, err
	}
	return cluster.StartBerth(ctx, testcluster.BerthOptions{Kubeconfig: kubeconfig, Args: append([]string{"--wait-image=berth-wait:1"}, args...)})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

const appSpec = "containers: [{name: app, image: app}]"

// workload writes an object whose pods have the label app=name. Annotations and spec are the insides of YAML maps.
func workload(kind, name, annotations, spec string) string {
	group, selector := "apps", fmt.Sprintf("selector: {matchLabels: {app: %s}},", name)
	if kind == "Job" {
		group, selector, spec = "batch", "backoffLimit: 0,", spec+", restartPolicy: Never"
	}
	return fmt.Sprintf(`
---
apiVersion: %s/v1
kind: %s
metadata: {name: %s, annotations: {%s}}
spec: {%s template: {metadata: {labels: {app: %[3]s}}, spec: {%[6]s}}}`, group, kind, name, annotations, selector, spec)
}

func waitFor(targets string) string { return fmt.Sprintf("berth.dev/wait-for: %q", targets) }

func deployment(name, targets string) string {
	return workload("Deployment", name, waitFor(targets), appSpec)
}

func scaledToZero(manifest string) string {
	return strings.Replace(manifest, "spec: {", "spec: {replicas: 0, ", 1)
}

// migrationWithTTL writes the Job migrate, which is deleted as soon as it ends.
func migrationWithTTL() string {
	return strings.Replace(workload("Job", "migrate", "", migrateSpec), "spec: {", "spec: {ttlSecondsAfterFinished: 0, ", 1)
}

func barePod(name, annotations string) string {
	return fmt.Sprintf(`
---
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {app: %[1]s}, annotations: {%s}}
spec: {%s}`, name, annotations, appSpec)
}

func service(name string) string {
	return fmt.Sprintf(`
---
apiVersion: v1
kind: Service
metadata: {name: %s}
spec: {selector: {app: %[1]s}, ports: [{port: 80}]}`, name)
}

func podsOf(t *testing.T, ns *testcluster.Namespace, app string) []corev1.Pod {
	t.Helper()
	list, err := cluster.Client.CoreV1().Pods(ns.Name).List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + app})
	check(t, err)
	return list.Items
}

// awaitPod returns the only pod of an app once it passes the check.
func awaitPod(t *testing.T, ns *testcluster.Namespace, app string, passes func(*corev1.Pod) bool) (pod *corev1.Pod) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		pods := podsOf(t, ns, app)
		if len(pods) != 1 {
			return fmt.Errorf("%s has %d pods", app, len(pods))
		}
		pod = &pods[0]
		if !passes(pod) {
			return fmt.Errorf("%s is %s, with the verdict %q and the log:\n%s",
				pod.Name, pod.Status.Phase, pod.Annotations[wait.StatusAnnotation], inits.log(pod))
		}
		return nil
	})
	return pod
}

// held waits until the verdict or berth-wait's log has the text, and checks that the pod does not start.
func held(t *testing.T, ns *testcluster.Namespace, app, text string) *corev1.Pod {
	t.Helper()
	pod := awaitPod(t, ns, app, func(pod *corev1.Pod) bool {
		log := inits.log(pod)
		return log != "" && strings.Contains(pod.Annotations[wait.StatusAnnotation]+"\n"+log, text)
	})
	testcluster.Consistently(t, time.Second, func() error {
		if inits.passed(pod) {
			return fmt.Errorf("%s has started:\n%s", pod.Name, inits.log(pod))
		}
		return nil
	})
	return pod
}

// started waits until the pod has been through berth-wait and runs.
func started(t *testing.T, ns *testcluster.Namespace, app string) *corev1.Pod {
	t.Helper()
	return awaitPod(t, ns, app, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning && inits.passed(pod) })
}

func awaitEvent(t *testing.T, ns *testcluster.Namespace, reason, text string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		list, err := cluster.Client.CoreV1().Events(ns.Name).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
		check(t, err)
		var messages []string
		for _, event := range list.Items {
			messages = append(messages, event.Message)
			if strings.Contains(event.Message, text) {
				return nil
			}
		}
		return fmt.Errorf("no Event %s says %q: %q", reason, text, messages)
	})
}
