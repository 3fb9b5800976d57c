//go:build neighbours

package neighbours_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

const (
	rolloutsManager   = "rollouts-controller"
	rolloutsHashLabel = "rollouts-pod-template-hash"
)

// rollout is as much of a Rollout as the tests write.
type rollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector    *metav1.LabelSelector   `json:"selector,omitempty"`
		Template    *corev1.PodTemplateSpec `json:"template,omitempty"`
		WorkloadRef *corev1.ObjectReference `json:"workloadRef,omitempty"`
	} `json:"spec"`
}

// blueGreen replays the writes of the Argo Rollouts controller, which is not run,
// for a blue-green Rollout of one replica whose active Service has its name.
type blueGreen struct {
	t    *testing.T
	ns   *testcluster.Namespace
	name string
}

func (b blueGreen) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b blueGreen) path() string {
	return "/apis/argoproj.io/v1alpha1/namespaces/" + b.ns.Name + "/rollouts/" + b.name
}

// reconcile takes the Rollout's template all the way to promotion, if it is new.
func (b blueGreen) reconcile() {
	b.t.Helper()
	var r rollout
	raw, err := cluster.Client.Discovery().RESTClient().Get().AbsPath(b.path()).DoRaw(b.t.Context())
	b.check(err)
	b.check(json.Unmarshal(raw, &r))
	next := b.replicaSetFor(&r)
	b.validateService(next.Spec.Template.Labels)

	var all appsv1.ReplicaSetList
	b.check(cluster.Objects.List(b.t.Context(), &all, client.InNamespace(b.ns.Name)))
	var older []appsv1.ReplicaSet
	for _, rs := range all.Items {
		if rs.Name == next.Name {
			return
		}
		if metav1.IsControlledBy(&rs, &r) {
			older = append(older, rs)
		}
	}
	b.check(cluster.Objects.Create(b.t.Context(), next, client.FieldOwner(rolloutsManager)))
	b.recordRevision(&r, len(older)+1)
	if len(older) > 0 { // The first revision gets the Service at once.
		b.awaitReady(next)
	}
	b.switchService(next.Labels[rolloutsHashLabel])
	for _, rs := range older {
		b.check(cluster.Objects.Patch(b.t.Context(), &rs, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"replicas": 0}}`)), client.FieldOwner(rolloutsManager)))
	}
}

// replicaSetFor names a ReplicaSet after the template, so any change to that is a new revision.
func (b blueGreen) replicaSetFor(r *rollout) *appsv1.ReplicaSet {
	b.t.Helper()
	template, selector := r.Spec.Template.DeepCopy(), r.Spec.Selector.DeepCopy()
	if ref := r.Spec.WorkloadRef; ref != nil {
		d, err := cluster.Client.AppsV1().Deployments(b.ns.Name).Get(b.t.Context(), ref.Name, metav1.GetOptions{})
		b.check(err)
		template = &d.Spec.Template
		if selector == nil {
			selector = d.Spec.Selector
		}
	}
	if s, err := metav1.LabelSelectorAsSelector(selector); err != nil || !s.Matches(labels.Set(template.Labels)) {
		b.t.Fatalf("the selector of %s, %v, does not match its pods, %v", b.name, selector, template.Labels)
	}
	text, err := json.Marshal(template)
	b.check(err)
	hash := labels.Set{rolloutsHashLabel: fmt.Sprintf("%08x", crc32.ChecksumIEEE(text))}
	template.Labels, selector.MatchLabels = labels.Merge(template.Labels, hash), labels.Merge(selector.MatchLabels, hash)
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: b.ns.Name, Name: b.name + "-" + hash[rolloutsHashLabel], Labels: template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(r, r.GroupVersionKind())},
		},
		Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: *template},
	}
}

// validateService fails the test where the controller would call the Rollout
// invalid, and stop: if the Service selects on a label that the template lacks.
func (b blueGreen) validateService(podLabels labels.Set) {
	b.t.Helper()
	service, err := cluster.Client.CoreV1().Services(b.ns.Name).Get(b.t.Context(), b.name, metav1.GetOptions{})
	b.check(err)
	delete(service.Spec.Selector, rolloutsHashLabel)
	if !labels.SelectorFromSet(service.Spec.Selector).Matches(podLabels) {
		b.t.Fatalf("the Service %s selects %v, but the Rollout's pods have %v", b.name, service.Spec.Selector, podLabels)
	}
}

// recordRevision sends the whole Rollout back from Go types, which add empty
// fields to the author's template, such as each container's "resources: {}".
func (b blueGreen) recordRevision(r *rollout, revision int) {
	b.t.Helper()
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, "rollout.argoproj.io/revision", strconv.Itoa(revision))
	body, err := json.Marshal(r)
	b.check(err)
	b.check(cluster.Client.Discovery().RESTClient().Put().AbsPath(b.path()).Param("fieldManager", rolloutsManager).
		SetHeader("Content-Type", "application/json").Body(body).Do(b.t.Context()).Error())
}

func (b blueGreen) awaitReady(rs *appsv1.ReplicaSet) {
	b.t.Helper()
	soon(b.t, func() error {
		b.check(cluster.Objects.Get(b.t.Context(), client.ObjectKeyFromObject(rs), rs))
		if rs.Status.ReadyReplicas == 0 {
			return fmt.Errorf("%s has no ready pod", rs.Name)
		}
		return nil
	})
}

func (b blueGreen) switchService(hash string) {
	b.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"argo-rollouts.argoproj.io/managed-by-rollouts": %q}}, "spec": {"selector": {%q: %q}}}`, b.name, rolloutsHashLabel, hash)
	_, err := cluster.Client.CoreV1().Services(b.ns.Name).Patch(b.t.Context(), b.name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: rolloutsManager})
	b.check(err)
}
