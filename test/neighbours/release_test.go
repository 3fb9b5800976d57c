//go:build neighbours

package neighbours_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
)

// web is a Service and a Deployment whose selectors are the same under every name.
func web(name, image string) []fixture.Object {
	return []fixture.Object{fixture.New(object.Service, name, "app=w"), fixture.New(object.Deployment, name, "app=w").Image(image)}
}

// budgeted is web with a disruption budget.
func budgeted(name, image string) []fixture.Object {
	return append(web(name, image), fixture.New(object.PodDisruptionBudget, name, "app=w"))
}

// soon fails the test unless check returns nil within the time that a tool may need to react.
func soon(t *testing.T, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := testcluster.Poll(ctx, check); err != nil {
		t.Fatal(err)
	}
}

// podsOf returns the pods of the Deployment or Rollout of this name.
func podsOf(t *testing.T, ns *testcluster.Namespace, name string) []corev1.Pod {
	t.Helper()
	pods, err := cluster.Client.CoreV1().Pods(ns.Name).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner == nil || owner.Kind != "ReplicaSet" || !strings.HasPrefix(owner.Name, name+"-")
	})
}

// serves waits until the workload of this name has one pod, which runs image and
// is the only endpoint of the Service of the same name.
func serves(t *testing.T, ns *testcluster.Namespace, name, image string) {
	t.Helper()
	soon(t, func() error {
		pods := podsOf(t, ns, name)
		if len(pods) != 1 || pods[0].Spec.Containers[0].Image != image {
			return fmt.Errorf("%s has %d pods, want one that runs %s", name, len(pods), image)
		}
		if got := ns.Endpoints(name); !slices.Equal(got, []string{pods[0].Name}) {
			return fmt.Errorf("the Service %s has the endpoints %v, want %s", name, got, pods[0].Name)
		}
		return nil
	})
}

// waits fails the test unless the pod of a workload that serves has berth's init container.
func waits(t *testing.T, ns *testcluster.Namespace, name string) {
	t.Helper()
	if init := podsOf(t, ns, name)[0].Spec.InitContainers; len(init) != 1 || init[0].Name != "berth-wait" {
		t.Errorf("the pod of %s has the init containers %v, want berth-wait", name, init)
	}
}

// narrowed waits until berth has narrowed each of these objects, given as for kubectl.
func narrowed(t *testing.T, ns *testcluster.Namespace, objects ...string) {
	t.Helper()
	for _, object := range objects {
		soon(t, func() error {
			if added := addedTo(t, ns, object); added != "narrow" {
				return fmt.Errorf("%s is not narrowed: berth added %q", object, added)
			}
			return nil
		})
	}
}

// stamped fails the test unless berth has stamped a workload, and has pinned it or not, as pins says.
func stamped(t *testing.T, ns *testcluster.Namespace, workload string, pins bool) {
	t.Helper()
	want := "stamp"
	if pins {
		want = "stamp,pin"
	}
	if added := addedTo(t, ns, workload); added != want {
		t.Errorf("berth added %q to %s, want %q", added, workload, want)
	}
}

// addedTo returns berth's record of what it added to an object.
func addedTo(t *testing.T, ns *testcluster.Namespace, object string) string {
	t.Helper()
	return ns.Kubectl("get", object, `--output=jsonpath={.metadata.annotations.berth\.dev/added}`).Must(t).Stdout
}

// changesNothing fails the test if act creates, replaces or edits an object of
// the namespace. Controllers write the status of all but Services, so those
// others are compared by generation. A Service may change only in the times and
// the order of its managedFields.
func changesNothing(t *testing.T, ns *testcluster.Namespace, act func()) {
	t.Helper()
	versions := func() map[string]string {
		all := map[string]string{}
		for _, kind := range []*object.Kind{object.PodDisruptionBudget, object.Deployment, object.StatefulSet, object.Rollout, object.ReplicaSet} {
			var list metav1.PartialObjectMetadataList
			list.SetGroupVersionKind(schema.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Name + "List"})
			if err := cluster.Objects.List(t.Context(), &list, client.InNamespace(ns.Name)); err != nil {
				t.Fatal(err)
			}
			for _, o := range list.Items {
				all[kind.Name+"/"+o.Name] = fmt.Sprint(o.UID, " generation ", o.Generation)
			}
		}
		services, err := cluster.Client.CoreV1().Services(ns.Name).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range services.Items {
			all["Service/"+s.Name] = testcluster.Timeless(&s)
		}
		return all
	}
	before := versions()
	act()
	if diff := cmp.Diff(before, versions()); diff != "" {
		t.Fatalf("objects changed (-before +after):\n%s", diff)
	}
}
