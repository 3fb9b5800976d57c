//go:build integration

package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-project/berth/internal/cli/explain"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/wait"
)

// explainedApp is a namespace in which the release web can be broken. Its objects have a chart's loose selector, app=web.
type explainedApp struct {
	*testcluster.Namespace
	t *testing.T
}

func webService(release string) fixture.Object {
	return fixture.Service(release, "app=web").Set("spec.ports", json.RawMessage(`[{"name": "http", "port": 80, "targetPort": "http"}]`))
}

func withWebContainer(o fixture.Object) fixture.Object {
	return o.Set(o.Kind.PodPath("spec.containers"), json.RawMessage(
		`[{"name": "app", "image": "app:1", "ports": [{"name": "http", "containerPort": 8080}], "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}}}]`))
}

func webDeployment(release string) fixture.Object {
	return withWebContainer(fixture.Deployment(release, "app=web")).Replicas(1)
}

const webIngress = `{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web"}, "spec": {"rules": [{"host": "shop.example.com",
	"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "web", "port": {"name": "http"}}}}]}}]}}`

// newExplainedApp installs the release web in a namespace, and returns once explain says that all is well.
func newExplainedApp(t *testing.T, ns *testcluster.Namespace) explainedApp {
	t.Helper()
	app := explainedApp{ns, t}
	app.Apply(fixture.Manifests(webService("web"), webDeployment("web")) + "---\n" + webIngress)
	app.awaitReason("", "", "ingress/web")
	return app
}

func (app explainedApp) apply(objects ...fixture.Object) {
	app.t.Helper()
	app.Apply(fixture.Manifests(objects...))
}

func (app explainedApp) pods() testcluster.PodFilter { return testcluster.InNamespace(app.Name) }

func (app explainedApp) listPods(selector string) []corev1.Pod {
	app.t.Helper()
	list, err := cluster.Client.CoreV1().Pods(app.Name).List(app.t.Context(), metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		app.t.Fatal(err)
	}
	return list.Items
}

// replacePods lets a Deployment's old pods go before it makes new ones, which may never be ready.
func (app explainedApp) replacePods(deployment fixture.Object) {
	app.t.Helper()
	app.Kubectl("delete", "deployment", "web").Must(app.t)
	app.apply(deployment)
}

// reportWaiting writes what a kubelet reports of a container that is waiting, for the pods of one label.
func (app explainedApp) reportWaiting(key, value, containerStatus string) {
	app.t.Helper()
	var pods []corev1.Pod
	app.await(func() error {
		if pods = app.listPods(key + "=" + value); len(pods) == 0 || pods[0].Status.PodIP == "" {
			return fmt.Errorf("no pod with %s=%s has started", key, value)
		}
		return nil
	})
	app.t.Cleanup(cluster.Kubelet.TakeOver(app.pods().WithLabel(key, value)))
	patch := `{"status": {"conditions": [{"type": "Ready", "status": "False"}], "containerStatuses": [{"name": "app", "image": "app:1", "ready": false, ` + containerStatus + `}]}}`
	for _, pod := range pods {
		if _, err := cluster.Client.CoreV1().Pods(app.Name).Patch(app.t.Context(), pod.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status"); err != nil {
			app.t.Fatal(err)
		}
	}
}

const inCrashLoop = `"restartCount": 3, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 1}}`

// await gives up sooner than testcluster.Eventually, since one fault in explain would fail dozens of these at once.
func (app explainedApp) await(check func() error) {
	app.t.Helper()
	ctx, cancel := context.WithTimeout(app.t.Context(), 45*time.Second)
	defer cancel()
	if err := testcluster.Poll(ctx, check); err != nil {
		app.t.Fatal(err)
	}
}

// explain runs the command, and checks its exit status against its answer.
func (app explainedApp) explain(args ...string) (e explain.Explanation) {
	app.t.Helper()
	result := berth(append([]string{"explain", "-n", app.Name, "-o", "json"}, args...)...).Run(app.t.Context())
	if err := json.Unmarshal([]byte(result.Stdout), &e); err != nil {
		app.t.Fatalf("%v: %v", err, result.Err)
	}
	want := map[explain.Traffic]int{explain.Flows: 0, explain.Broken: 1, explain.Unknown: 2}[e.Traffic]
	if result.ExitCode != want || result.Stderr != "" {
		app.t.Fatalf("the traffic is %s and the exit status %d: %s", e.Traffic, result.ExitCode, result.Stderr)
	}
	return e
}

func reasonOf(e explain.Explanation) explain.Reason {
	if e.Cause == nil {
		return ""
	}
	return e.Cause.Reason
}

// awaitReason waits until the controllers have caught up, and explain gives a reason and says some words. The reason "" is that traffic flows.
func (app explainedApp) awaitReason(reason explain.Reason, words string, args ...string) (e explain.Explanation) {
	app.t.Helper()
	app.await(func() error {
		e = app.explain(args...)
		drawn := e.Draw(report.Style{})
		disagrees := slices.ContainsFunc(e.Services, func(s explain.Service) bool { return len(s.Disagreements) > 0 })
		if reasonOf(e) != reason || e.Traffic == explain.Unknown || !strings.Contains(drawn, words) || disagrees {
			return fmt.Errorf("want the reason %q and the words %q for %v, got %q:\n%s", reason, words, args, reasonOf(e), drawn)
		}
		return nil
	})
	return e
}

// plantedFaults are the ways in which the release web is broken.
var plantedFaults = []struct {
	name string
	// withoutBerth keeps berth from mending or refusing the fault.
	withoutBerth bool
	plant        func(explainedApp)
	reason       explain.Reason
	words        string
	// subjects are asked about in place of the Ingress and the Service.
	subjects []string
}{
	{name: "missing Service", reason: explain.MissingService, words: "Service/webb has a similar name", plant: func(app explainedApp) {
		app.apply(webService("web").Named("webb"))
		app.Kubectl("delete", "service", "web").Must(app.t)
	}},
	{name: "missing port", reason: explain.MissingPort, words: "asks for port http of Service/web, which has port 80 (www)", subjects: []string{"ing/web"}, plant: func(app explainedApp) {
		app.apply(webService("web").Set("spec.ports", json.RawMessage(`[{"name": "www", "port": 80, "targetPort": "http"}]`)))
	}},
	{name: "label differs", reason: explain.LabelDiffers, words: "app=web in place of app=web-ui", subjects: []string{"svc/web", "deploy/web"}, plant: func(app explainedApp) {
		app.apply(webService("web").Selecting("app=web-ui"))
	}},
	{name: "paused rollout", reason: explain.LabelDiffers, words: "its rollout is paused", plant: func(app explainedApp) {
		app.apply(webService("web").Selecting("app=web,version=2"), webDeployment("web").Pods("app=web,version=2").Set("spec.paused", true))
	}},
	{name: "no replicas", reason: explain.NoReplicas, words: "Deployment/web is scaled to zero", plant: func(app explainedApp) {
		app.apply(webDeployment("web").Replicas(0))
	}},
	{name: "refused pods", reason: explain.PodsNotCreated, words: `serviceaccount "gone" not found`, plant: func(app explainedApp) {
		app.replacePods(webDeployment("web").Set("spec.template.spec.serviceAccountName", "gone"))
	}},
	{name: "unscheduled", reason: explain.Unscheduled, words: "SchedulingGated", plant: func(app explainedApp) {
		app.replacePods(webDeployment("web").Set("spec.template.spec.schedulingGates", json.RawMessage(`[{"name": "example.com/capacity"}]`)))
		app.t.Cleanup(func() { app.Kubectl("delete", "deployment", "web").Must(app.t) }) // The simulated scheduler would try for ever.
	}},
	{name: "crashing beside another release", reason: explain.Crashing, words: "berth leaves out 1 pod of Deployment/blue (release blue)", plant: func(app explainedApp) {
		app.apply(webService("blue"), webDeployment("blue"))
		app.reportWaiting("instance", "web", inCrashLoop)
	}},
	{name: "image", reason: explain.ImagePull, words: `the image "app:1"`, subjects: []string{"svc/web", "deploy/web"}, plant: func(app explainedApp) {
		app.reportWaiting("app", "web", `"state": {"waiting": {"reason": "ImagePullBackOff"}}`)
	}},
	{name: "probe", reason: explain.ProbeFailing, words: "a GET of /ready on port http (Readiness probe failed: 503)", plant: func(app explainedApp) {
		app.t.Cleanup(cluster.Kubelet.HoldUnready(app.pods()))
		pod := app.listPods("")[0]
		event := &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: app.Name, Name: "probe"},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: app.Name, Name: pod.Name, UID: pod.UID},
			Type:           corev1.EventTypeWarning, Reason: "Unhealthy", Message: "Readiness probe failed: 503", Source: corev1.EventSource{Component: "kubelet"},
		}
		if err := cluster.Objects.Create(app.t.Context(), event); err != nil {
			app.t.Fatal(err)
		}
	}},
	{name: "port name", reason: explain.PortName, words: `named "htpp", which none of its pods has. They declare 8080/TCP (http)`, plant: func(app explainedApp) {
		app.apply(webService("web").Set("spec.ports", json.RawMessage(`[{"name": "http", "port": 80, "targetPort": "htpp"}]`)))
	}},
	{name: "wait", reason: explain.Wait, words: "waits for job/migrate, and it has not completed", plant: func(app explainedApp) {
		app.apply(fixture.New(object.Job, "migrate", "job=migrate"))
		app.waitFor("job/migrate")
	}},
	{name: "failed Job", reason: explain.JobFailed, words: "Job/migrate has failed (BackoffLimitExceeded)", plant: func(app explainedApp) {
		app.t.Cleanup(cluster.Kubelet.Fail(app.pods().OfJob("migrate")))
		app.apply(fixture.New(object.Job, "migrate", "job=migrate").Set("spec.backoffLimit", 0))
		app.waitFor("job/migrate")
	}},
	{name: "chain of waits", reason: explain.Crashing, words: "The pods wait for job/migrate, which waits for service/db. Pod/db-0 is not ready", plant: func(app explainedApp) {
		app.apply(fixture.Service("db", "app=db"), fixture.New(object.StatefulSet, "db", "app=db").Of("db"))
		app.reportWaiting("app", "db", inCrashLoop)
		app.waitFor("job/migrate")
		app.apply(fixture.New(object.Job, "migrate", "job=migrate").Annotated(wait.ForAnnotation, "service/db"))
	}},
	{name: "cut off", reason: explain.Narrowed, words: "berth leaves out 1 pod of Deployment/blue (release blue)", plant: func(app explainedApp) {
		app.apply(webService("blue"), webDeployment("blue"))
		app.Kubectl("delete", "deployment", "web").Must(app.t)
	}},
	{name: "standby", reason: explain.Narrowed, words: "berth leaves out Pod/standby (no release), for want of the label instance=web", plant: func(app explainedApp) {
		app.apply(webService("blue"), webDeployment("blue"), withWebContainer(fixture.New(object.Pod, "standby", "app=web")), webDeployment("web").Replicas(0))
	}},
	{name: "canary", reason: explain.Narrowed, words: "berth.dev/share-with=canary", subjects: []string{"deploy/canary"}, plant: func(app explainedApp) {
		app.apply(webDeployment("canary"))
	}},
	{name: "another release", withoutBerth: true, reason: explain.OtherRelease, words: "Deployment/blue (release blue): 1 of 1 pod ready, and must not get this traffic",
		subjects: []string{"ing/web", "svc/web", "deploy/blue"}, plant: func(app explainedApp) {
			app.apply(webDeployment("blue"))
		}},
	{name: "a Job's pods", reason: explain.JobPods, words: `Job "migrate"`, subjects: []string{"svc/web", "job/migrate"}, plant: func(app explainedApp) {
		app.apply(withWebContainer(fixture.New(object.Job, "migrate", "app=web").Of("web")))
	}},
}

// waitFor gives web new pods, which wait for a target that is never ready.
func (app explainedApp) waitFor(target string) {
	app.t.Helper()
	app.t.Cleanup(cluster.Kubelet.HoldInInit(app.pods().WithInitContainer(wait.ContainerName)))
	app.replacePods(webDeployment("web").Annotated(wait.ForAnnotation, target))
}

// viewer returns the flag for a user who has the role view in this namespace, and no other right.
func (app explainedApp) viewer() string {
	app.t.Helper()
	app.Apply(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "view"},
		"roleRef": {"kind": "ClusterRole", "name": "view"}, "subjects": [{"kind": "ServiceAccount", "name": "default"}]}`)
	kubeconfig, err := cluster.KubeconfigFor(app.t.Context(), app.Name, "default")
	if err != nil {
		app.t.Fatal(err)
	}
	app.await(func() error { return app.Kubectl("get", "pods", "--kubeconfig", kubeconfig).Run(app.t.Context()).Err })
	return "--kubeconfig=" + kubeconfig
}

// Each fault is explained to a user who has only the role view.
func TestExplainNamesThePlantedCause(t *testing.T) {
	t.Parallel()
	for _, fault := range plantedFaults {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			newNamespace := cluster.Namespace
			if fault.withoutBerth {
				newNamespace = cluster.NamespaceBeforeBerth
			}
			app := newExplainedApp(t, newNamespace(t))
			viewer := app.viewer()
			fault.plant(app)
			subjects := fault.subjects
			if subjects == nil {
				subjects = []string{"ingress/web", "svc/web"}
			}
			app.awaitReason(fault.reason, fault.words, subjects[0], viewer)
			for _, subject := range subjects[1:] {
				app.awaitReason(fault.reason, "", subject, viewer)
			}
		})
	}
}

func TestExplainListsEmptyServicesAndItsCommandMendsOne(t *testing.T) {
	t.Parallel()
	app := newExplainedApp(t, cluster.Namespace(t))
	if out := berth("explain", "-n", app.Name).Must(t).Stdout; !strings.Contains(out, "Services without a ready endpoint: 0 of 1.") {
		t.Errorf("a healthy namespace gives\n%s", out)
	}
	app.apply(webService("blue"), webDeployment("blue").Replicas(0))
	next := app.awaitReason(explain.NoReplicas, "", "svc", "blue").Cause.Next

	for _, scope := range []string{"--namespace=" + app.Name, "-A"} {
		result := berth("explain", "-o", "json", scope).Run(t.Context())
		var list explain.EmptyServices
		if err := json.Unmarshal([]byte(result.Stdout), &list); err != nil || result.ExitCode != 1 {
			t.Fatalf("%s: %v, %v", scope, err, result.Err)
		}
		here := slices.DeleteFunc(list.Services, func(s explain.EmptyService) bool { return s.Namespace != app.Name })
		if len(here) != 1 || here[0].Name != "blue" || here[0].Cause.Reason != explain.NoReplicas {
			t.Errorf("%s gives %+v", scope, here)
		}
	}
	cluster.Shell(next).Must(t)
	app.awaitReason("", "Service/blue sends traffic to 1 ready endpoint.", "svc/blue")
	app.awaitReason("", "gets traffic from Service/blue.", "po/"+app.listPods("instance=blue")[0].Name)

	for want, args := range map[string][]string{
		`there is no Deployment "nope"`: {"deploy/nope", "-n", app.Name},
		"there is no namespace nope":    {"svc/web", "-n", "nope"},
		"is for the list of Services":   {"svc/web", "-A"},
	} {
		if result := berth(append([]string{"explain"}, args...)...).Run(t.Context()); result.ExitCode != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%v exits %d: %s", args, result.ExitCode, result.Stderr)
		}
	}
}

// httpRouteDefinition has the Gateway API's names, and takes any content.
const httpRouteDefinition = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
	"metadata": {"name": "httproutes.gateway.networking.k8s.io", "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}},
	"spec": {"group": "gateway.networking.k8s.io", "scope": "Namespaced", "names": {"kind": "HTTPRoute", "plural": "httproutes"},
		"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

func TestExplainSaysWhatTheRoleViewCannotRead(t *testing.T) {
	t.Parallel()
	cluster.Kubectl("apply", "-f", "-").Stdin(httpRouteDefinition).Must(t)
	app := newExplainedApp(t, cluster.Namespace(t))
	app.await(func() error {
		return app.Kubectl("apply", "-f", "-").Stdin(`{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": "web"},
			"spec": {"rules": [{"backendRefs": [{"name": "web", "port": 8080}]}]}}`).Run(t.Context()).Err
	})
	app.awaitReason(explain.MissingPort, "asks for port 8080", "httproutes.gateway.networking.k8s.io/web")
	app.awaitReason("", "HTTPRoute/web sends / to port 8080, which the Service does not have", "svc/web")

	viewer := app.viewer()
	app.awaitReason("", "What you may not read in namespace "+app.Name+": httproutes.", "svc/web", viewer)
	berth("explain", "-n", app.Name, viewer).Must(t)
	for want, subject := range map[string]string{"you may not read httproutes": "httproute/web", "you may not list services across all namespaces": "-A"} {
		if result := berth("explain", "-n", app.Name, subject, viewer).Run(t.Context()); result.ExitCode != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s exits %d: %s", subject, result.ExitCode, result.Stderr)
		}
	}

	// A narrower role cannot read the Namespace, and so its mode.
	app.Kubectl("delete", "rolebinding", "view").Must(t)
	app.Kubectl("create", "role", "few", "--verb=get,list", "--resource=services,pods,deployments,replicasets,ingresses,endpointslices").Must(t)
	app.Kubectl("create", "rolebinding", "few", "--role=few", "--serviceaccount="+app.Name+":default").Must(t)
	app.await(func() error { return app.Kubectl("get", "pods", viewer).Run(t.Context()).Err })
	app.awaitReason("", ": httproutes, namespaces.", "svc/web", viewer)
}

func TestExplainGoesByTheEndpointSlices(t *testing.T) {
	t.Parallel()
	app := newExplainedApp(t, cluster.Namespace(t))
	app.apply(webDeployment("web").Replicas(0))
	app.awaitReason(explain.NoReplicas, "", "svc/web")
	app.Apply(`{"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": {"name": "by-hand", "labels": {"kubernetes.io/service-name": "web"}},
		"addressType": "IPv4", "ports": [{"name": "http", "port": 8080}], "endpoints": [{"addresses": ["192.0.2.7"]}]}`)
	e := app.explain("svc/web")
	want := []string{"the EndpointSlices have the ready endpoints 192.0.2.7, which berth does not expect"}
	if e.Traffic != explain.Flows || !slices.Equal(e.Services[0].Disagreements, want) {
		t.Errorf("got\n%s", e.Draw(report.Style{}))
	}
}
