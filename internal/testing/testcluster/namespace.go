package testcluster

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Namespace is one test's own namespace. Its methods fail that test on an error,
// so call them from the test's goroutine.
type Namespace struct {
	Name    string
	t       testing.TB
	cluster *Cluster
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Namespace creates a namespace named after the test. It is left in place
// afterwards, because deleting one costs more than most tests do.
func (c *Cluster) Namespace(t testing.TB) *Namespace {
	t.Helper()
	return c.NamespaceWithLabels(t, nil)
}

// NamespaceBeforeBerth creates a namespace whose writes do not reach berth until
// [Namespace.SetMode] is called: what is installed until then predates berth.
func (c *Cluster) NamespaceBeforeBerth(t testing.TB) *Namespace {
	t.Helper()
	return c.NamespaceWithLabels(t, map[string]string{modeLabel: "off"})
}

// NamespaceWithLabels is [Cluster.Namespace] with labels.
func (c *Cluster) NamespaceWithLabels(t testing.TB, labels map[string]string) *Namespace {
	t.Helper()
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	name = UniqueName(strings.Trim(name[:min(len(name), 30)], "-"))
	if err := c.CreateNamespace(t.Context(), name, labels); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			c.showLogs(t, name)
		}
	})
	return &Namespace{Name: name, t: t, cluster: c}
}

func (c *Cluster) showLogs(t testing.TB, namespace string) {
	logs, _ := filepath.Glob(c.path("*.log"))
	for _, log := range logs {
		text, _ := os.ReadFile(log)
		if lines := lastLines(string(text), namespace, 15); lines != "" {
			t.Logf("%s, the last lines that name %s:\n%s", filepath.Base(log), namespace, lines)
		}
	}
}

// Kubectl prepares a run of kubectl in the namespace.
func (ns *Namespace) Kubectl(args ...string) Command {
	return ns.cluster.Kubectl(append([]string{"--namespace=" + ns.Name}, args...)...)
}

// Helm prepares a run of Helm 3 or Helm 4 in the namespace.
func (ns *Namespace) Helm(major int, args ...string) Command {
	return ns.cluster.Helm(major, args...).Env("HELM_NAMESPACE=" + ns.Name)
}

// Apply runs "kubectl apply" on manifests, with any further flags. Warnings are in the result's Stderr.
func (ns *Namespace) Apply(manifests string, flags ...string) Result {
	ns.t.Helper()
	return ns.Kubectl(append([]string{"apply", "--filename=-"}, flags...)...).Stdin(manifests).Must(ns.t)
}

// SetMode is [Cluster.SetMode] for this namespace.
func (ns *Namespace) SetMode(mode string) {
	ns.t.Helper()
	if err := ns.cluster.SetMode(ns.t.Context(), ns.Name, mode); err != nil {
		ns.t.Fatal(err)
	}
}

// Endpoints is [Cluster.Endpoints] for this namespace.
func (ns *Namespace) Endpoints(service string) []string {
	ns.t.Helper()
	pods, err := ns.cluster.Endpoints(ns.t.Context(), ns.Name, service)
	if err != nil {
		ns.t.Fatal(err)
	}
	return pods
}

// Endpoints returns the sorted names of the pods that are ready endpoints of a Service.
func (c *Cluster) Endpoints(ctx context.Context, namespace, service string) ([]string, error) {
	list, err := c.Client.DiscoveryV1().EndpointSlices(namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service})
	if err != nil {
		return nil, err
	}
	var pods []string
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			isReady := endpoint.Conditions.Ready == nil || *endpoint.Conditions.Ready
			if isReady && endpoint.TargetRef != nil {
				pods = append(pods, endpoint.TargetRef.Name)
			}
		}
	}
	slices.Sort(pods)
	return slices.Compact(pods), nil
}
