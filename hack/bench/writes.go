package main

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth-project/berth/internal/testing/load"
)

// costedWrite is one row of the headline.
type costedWrite struct {
	name string
	// most is the target for its cost with the keeper, over its cost with no webhook.
	most float64
	// send makes the nth write in a namespace, and returns the object as it was stored.
	send func(ctx context.Context, namespace string, n int) (client.Object, error)
	// creates is true if the object is new, and must go so that the namespace keeps its size.
	creates bool
}

// upgraded is the release that the updates go to.
const upgraded = "upgraded"

// named returns a release, and pod labels that are its alone.
func named(namespace, name string) (load.Release, load.Labels) {
	return load.Release{Namespace: namespace, Name: name}, load.Labels{"app": name}
}

func (r *rig) costedWrites() []costedWrite {
	return []costedWrite{
		{name: "A controller's Pod", most: 1.2, creates: true, send: func(ctx context.Context, namespace string, n int) (client.Object, error) {
			pod := controlledPod(namespace, fmt.Sprint("new-", n))
			return pod, r.Objects.Create(ctx, pod)
		}},
		{name: "A new replica count", most: 1.3, send: func(ctx context.Context, namespace string, n int) (client.Object, error) {
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, 2+n%2))
			return r.patch(ctx, deployment(named(namespace, upgraded)), patch)
		}},
		{name: "A new image", most: 1.4, send: func(ctx context.Context, namespace string, n int) (client.Object, error) {
			d := deployment(named(namespace, upgraded))
			d.Spec.Template.Spec.Containers[0].Image = fmt.Sprint("app:", n)
			return r.apply(ctx, d)
		}},
		{name: "The same Service again", most: 1.5, send: func(ctx context.Context, namespace string, _ int) (client.Object, error) {
			return r.apply(ctx, service(named(namespace, upgraded)))
		}},
		{name: "A new Service", most: 1.55, creates: true, send: func(ctx context.Context, namespace string, n int) (client.Object, error) {
			return r.apply(ctx, service(named(namespace, fmt.Sprint("new-", n))))
		}},
		{name: "A new Deployment", most: 1.65, creates: true, send: func(ctx context.Context, namespace string, n int) (client.Object, error) {
			return r.apply(ctx, deployment(named(namespace, fmt.Sprint("new-", n))))
		}},
	}
}

// apply sends an object as Helm 4 does: whole, by server-side apply, and without what berth added.
func (r *rig) apply(ctx context.Context, object client.Object) (client.Object, error) {
	manifest, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	return r.patch(ctx, object, client.RawPatch(types.ApplyPatchType, manifest), client.FieldOwner("helm"))
}

// patch asks for its answer in JSON, as deploy tools do.
func (r *rig) patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) (client.Object, error) {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	stored.SetNamespace(object.GetNamespace())
	stored.SetName(object.GetName())
	return stored, r.Objects.Patch(ctx, stored, patch, options...)
}

// controlledPod is a replica of the first resident.
func controlledPod(namespace, name string) *corev1.Pod {
	_, d := resident(load.Release{Name: residentName(0)})
	pod := &corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: d.Spec.Template.Spec}
	pod.Namespace, pod.Name, pod.Labels["pod-template-hash"] = namespace, name, "5d78c9869d"
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: d.Name + "-5d78c9869d", UID: "owner", Controller: new(true)}}
	return pod
}
