//go:build integration

package install

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// serve does the kubelet's part for the release berth in system: it runs the real server with the
// Deployment's flags and its ServiceAccount's token. Then it registers the chart's webhooks, which
// the release must have left out, since no Service leads to this process.
func serve(t *testing.T, system *testcluster.Namespace, values string) *testcluster.Berth {
	t.Helper()
	manifests := system.Helm(4, "template", "berth", chart, "--values=-").Stdin(values).Must(t).Stdout
	pod := typed[appsv1.Deployment](t, parse(t, manifests), "Deployment/berth").Spec.Template.Spec
	kubeconfig, err := cluster.KubeconfigFor(t.Context(), system.Name, pod.ServiceAccountName)
	check(t, err)
	berth, err := cluster.StartBerth(t.Context(), testcluster.BerthOptions{Args: testcluster.BerthArgsOf(pod.Containers[0]), Kubeconfig: kubeconfig})
	check(t, err)
	t.Cleanup(berth.Kill)

	_, err = cluster.Register(t.Context(), berth.Addr, []byte(manifests))
	check(t, err)
	t.Cleanup(func() {
		cluster.Kubectl("delete", "--filename=-", "--ignore-not-found").Stdin(
			system.Helm(4, "template", "berth", chart, "--values=-", "--show-only=templates/webhooks.yaml").Stdin(values).Must(t).Stdout).Must(t)
	})
	return berth
}

// install is "helm install" as an administrator, then serve.
func install(t *testing.T, values string) (system *testcluster.Namespace, berth *testcluster.Berth) {
	t.Helper()
	system = restrictedNamespace(t)
	uninstallLater(t, system)
	values += "\ncertificates: {provider: helm}"
	system.Helm(4, "install", "berth", chart, "--values=-", "--set=webhook.enabled=false").Stdin(values).Must(t)
	return system, serve(t, system, values)
}

func deploy(ns *testcluster.Namespace, release string, args ...string) testcluster.Command {
	return ns.Helm(4, append([]string{"upgrade", "--install", release, app}, args...)...)
}

// wantOwnPods waits until each release's Service has that release's one pod, and no other.
func wantOwnPods(t *testing.T, ns *testcluster.Namespace, releases ...string) {
	t.Helper()
	for _, release := range releases {
		ns.Kubectl("rollout", "status", "deployment/"+release).Must(t)
	}
	for _, release := range releases {
		testcluster.Eventually(t, func() error {
			if pods := ns.Endpoints(release); len(pods) != 1 || !strings.HasPrefix(pods[0], release+"-") {
				return fmt.Errorf("the endpoints of %s are %v", release, pods)
			}
			return nil
		})
	}
}

// wantOutput waits until a command prints the text.
func wantOutput(t *testing.T, cmd testcluster.Command, text string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		if result := cmd.Run(t.Context()); !strings.Contains(result.Stdout, text) {
			return fmt.Errorf("no %q in: %s%s", text, result.Stdout, result.Stderr)
		}
		return nil
	})
}
