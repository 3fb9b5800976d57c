//go:build integration

// Package cluster_test checks the test cluster itself, with no berth in it.
package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

var cluster *testcluster.Cluster

func TestMain(m *testing.M) {
	testcluster.Main(m, func(_ context.Context, c *testcluster.Cluster) error {
		cluster = c
		return nil
	})
}

func endpoints(ns *testcluster.Namespace, service string, want int) func() error {
	return func() error {
		if pods := ns.Endpoints(service); len(pods) != want {
			return fmt.Errorf("%s has the endpoints %v, want %d", service, pods, want)
		}
		return nil
	}
}

// shows checks a JSONPath of an object.
func shows(t *testing.T, ns *testcluster.Namespace, object, path, want string) func() error {
	return func() error {
		got := ns.Kubectl("get", object, "--ignore-not-found", "--output=jsonpath="+path).Must(t).Stdout
		if got != want {
			return fmt.Errorf("%s has %s = %q, want %q", object, path, got, want)
		}
		return nil
	}
}

func TestReleasesCrossWithoutBerth(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	chart := testcluster.Path("examples/hello-world")
	ns.Helm(3, "install", "red", chart).Must(t)
	ns.Helm(4, "install", "blue", chart, "--wait").Must(t)
	testcluster.Eventually(t, endpoints(ns, "red-hello-world", 4))

	release := cluster.Kubelet.HoldUnready(testcluster.InNamespace(ns.Name).Named(ns.Endpoints("red-hello-world")[0]))
	testcluster.Eventually(t, endpoints(ns, "red-hello-world", 3))
	release()
	testcluster.Eventually(t, endpoints(ns, "red-hello-world", 4))

	ns.Helm(4, "uninstall", "blue").Must(t)
	testcluster.Eventually(t, shows(t, ns, "pods", "{.items[*].status.phase}", "Running Running"))
}

func TestJobsEndWhenTold(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	for _, name := range []string{"good", "bad"} {
		ns.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: ` + name + `}, spec: {backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}}`)
		testcluster.Eventually(t, shows(t, ns, "job/"+name, "{.status.ready}", "1"))
	}
	pods := testcluster.InNamespace(ns.Name)
	defer cluster.Kubelet.Complete(pods.OfJob("good"))()
	defer cluster.Kubelet.Fail(pods.OfJob("bad"))()
	testcluster.Eventually(t, shows(t, ns, "job/good", `{.status.conditions[?(@.type=="Complete")].status}`, "True"))
	testcluster.Eventually(t, shows(t, ns, "job/bad", `{.status.conditions[?(@.type=="Failed")].status}`, "True"))
}

func TestPodsAreHeldInInitAndInTermination(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	start := cluster.Kubelet.HoldInInit(testcluster.InNamespace(ns.Name).WithInitContainer("gate"))
	finish := cluster.Kubelet.HoldTerminating(testcluster.InNamespace(ns.Name))
	ns.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {initContainers: [{name: gate, image: c}], containers: [{name: c, image: c}]}}`)
	testcluster.Eventually(t, shows(t, ns, "pod/p", "{.status.containerStatuses[0].state.waiting.reason}", "PodInitializing"))
	start()
	testcluster.Eventually(t, shows(t, ns, "pod/p", "{.status.phase}", "Running"))
	ns.Kubectl("delete", "pod/p", "--wait=false").Must(t)
	testcluster.Consistently(t, time.Second, shows(t, ns, "pod/p", "{.metadata.name}", "p"))
	finish()
	testcluster.Eventually(t, shows(t, ns, "pod/p", "{.metadata.name}", ""))
}

func TestDaemonSetsAndStatefulSetsRun(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	for _, kind := range []string{"DaemonSet", "StatefulSet"} {
		ns.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: %[1]s, metadata: {name: w}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: c, image: c}]}}}}`, kind))
	}
	testcluster.Eventually(t, shows(t, ns, "daemonset/w", "{.status.numberReady}", "1"))
	testcluster.Eventually(t, shows(t, ns, "statefulset/w", "{.status.readyReplicas}", "1"))
}

func TestServiceAccountsHaveNoRights(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	kubeconfig, err := cluster.KubeconfigFor(t.Context(), ns.Name, "default")
	if err != nil {
		t.Fatal(err)
	}
	result := ns.Kubectl("get", "pods").Env("KUBECONFIG=" + kubeconfig).Run(t.Context())
	if result.ExitCode != 1 || !strings.Contains(result.Stderr, "system:serviceaccount:"+ns.Name+":default") {
		t.Errorf("got %+v, want the ServiceAccount to be forbidden", result)
	}
}

func TestRegistrationTakesEffectBeforeItReturns(t *testing.T) {
	ns := cluster.Namespace(t)
	nobody, err := testcluster.FreeAddr()
	if err != nil {
		t.Fatal(err)
	}
	registration, err := cluster.Register(t.Context(), nobody, []byte(`
# Other documents are ignored.
---
apiVersion: v1
kind: Namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: down}
webhooks:
- name: down.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: a, name: b, path: /judge}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}]
`))
	if err != nil {
		t.Fatal(err)
	}
	create := ns.Kubectl("create", "secret", "generic", "s")
	if result := create.Run(t.Context()); !strings.Contains(result.Stderr, "https://"+nobody+"/judge") {
		t.Errorf("got %+v, want a failed call of the webhook's URL", result)
	}
	if err := registration.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
	create.Must(t)
}

func TestAReplaceOutlastsAWriteThatComesBetween(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	ns.Kubectl("create", "configmap", "settings").Must(t)
	server, urlErr := url.Parse(cluster.Config.Host)
	transport, transportErr := rest.TransportFor(cluster.Config)
	if err := errors.Join(urlErr, transportErr); err != nil {
		t.Fatal(err)
	}
	var puts atomic.Int32
	proxy := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(server)
		if r.In.Method != http.MethodPut || puts.Add(1) > 1 {
			return
		}
		if err := ns.Kubectl("annotate", "configmap/settings", "came=between").Run(t.Context()).Err; err != nil {
			t.Error(err)
		}
	}})
	defer proxy.Close()
	ns.Kubectl("replace", "--server="+proxy.URL, "--filename=-").Stdin("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: b}").Must(t)
	if err := shows(t, ns, "configmap/settings", "{.data.a}", "b")(); err != nil || puts.Load() != 2 {
		t.Errorf("after %d PUTs, want 2: %v", puts.Load(), err)
	}
}
