// Package object is berth's model of a Kubernetes object: its kind, selector, pod labels, release, rollout and waits.
// It is the one place that reads an object's JSON by path, and it does no I/O.
//
// Start with Parse, which turns JSON into a Document. A Document holds the JSON and an Object. The Object has
// the few fields that decisions need, and is what the index keeps. A Write is a create or an update of a Document.
// kind.go has the table of the kinds that berth understands, and keys.go has the labels and annotations that it uses.
package object

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/berth-project/berth/pkg/release"
)

// Ref names an object.
type Ref struct {
	Kind            *Kind
	Namespace, Name string
	// Copy tells apart manifests of several releases that have one name. In a cluster it is 0.
	Copy int
}

// String returns the kind and the quoted name, as messages give them.
func (r Ref) String() string {
	return fmt.Sprintf("%s %.253q", r.Kind.Name, r.Name)
}

// Owner is an object's controller or, failing that, its first owner. Many operators leave out "controller: true".
type Owner struct {
	Kind, Name, UID string
	Controller      bool
}

// Object is the little that berth needs to know of an object. It shares no
// memory with the JSON that it was read from, and never changes once parsed.
type Object struct {
	Ref
	UID string
	// ResourceVersion is 0 for an object that is not stored.
	ResourceVersion uint64
	// Owner is nil for an object that has no owner reference. It is also nil if berth has labelled the object and
	// the owner is no controller, because berth must go on keeping its label there.
	Owner *Owner

	// Selector is nil if the object selects no pods. It is also nil for a ReplicaSet or Job that
	// another workload has made, because that workload's selector stands for it.
	Selector *Selector
	// PodLabels holds the labels of the pod template, or of the Pod.
	PodLabels Labels

	// Claimed is the release that the object's own annotations and labels name. An object with an owner belongs to
	// its owner's release, which only the index knows: see Entry.Release.
	Claimed release.Release
	// AddedValue is the value that berth gave its label in the places that Added lists.
	AddedValue string
	// helmNamespace is the namespace in which Helm stores the object's release. It is unset if the object does not say.
	helmNamespace unique.Handle[string]

	Traits
	State
	shares *shareList
	// terms are the object's selectors besides Selector, such as those of an affinity.
	terms *[]Term
}

// Traits are the fields of an Object that can be compared with ==, and that stay the same while a rollout progresses.
type Traits struct {
	// ShareWith, Waive and WaitFor hold the text of those annotations. WaitFor is the one nearest to the pods.
	ShareWith, Waive, WaitFor string
	Hook                      Hook
	// SecondRelease is set on an object that both Helm and Argo CD name. It is the label value of the name that Claimed does not have.
	SecondRelease string
	// Ports and PortNames are what a Service sends to, or what a workload or Pod declares. An object with an owner has none.
	Ports     Ports
	PortNames PortNames

	// Source says how the object names the release in Claimed.
	Source release.Source
	// Added holds the places that AddedAnnotation lists and that do have berth's label.
	Added Places

	// HasPods is true for a Pod, and for a workload that has a pod template.
	HasPods bool
	// Inactive is true if the object neither selects pods nor counts as pods. Such an object is being deleted,
	// has finished, is a past revision's ReplicaSet or is an ExternalName Service.
	Inactive bool
	// Ready is a Pod's readiness.
	Ready bool
	// PublishesNotReady is a Service's publishNotReadyAddresses.
	PublishesNotReady bool
	// NeedsReplicaCount is true for a budget with maxUnavailable or a percentage, which must know how many pods are wanted.
	NeedsReplicaCount bool
	// Headless is true for a Service that has no address of its own.
	Headless bool
	// Guessed is true if only a label that people also use for other things names the object's release.
	Guessed bool
	// ManagedByTerraform is true if Terraform has the object in its state. Terraform compares an object whole with
	// what it sent, and would undo a change of berth's.
	ManagedByTerraform bool
	// HasNarrowedLabel is true if the object's NarrowedLabel has the value that its selector is narrowed to.
	HasNarrowedLabel bool
	// LostItsLabel is true if AddedAnnotation says that the selector is narrowed, and the selector lacks berth's label.
	// That happens when a deploy tool sends the selector whole, and neither berth nor a mutating policy sees the write.
	LostItsLabel bool
	// LabelWasPutBack is true if a client has once taken berth's label out of the selector, as PutBackAnnotation records.
	LabelWasPutBack bool
	// SelectorHasSecondManager is true if one field manager applies the object server-side, and another has patched its selector.
	// Once that selector differs from the manifest, as it does when narrowed, the next apply conflicts.
	SelectorHasSecondManager bool
}

// State is where an object is in its life.
type State struct {
	// Restored is true for an object that a restore from a backup has created.
	Restored bool
	// Terminating is true for a Pod that has been deleted and still runs. It may still be serving.
	Terminating bool
	// RollingOut and ScaledToZero are those of a workload's Progress.
	RollingOut, ScaledToZero bool
	// SpentRevision is true for a workload's ReplicaSet that wants no pods, and has none but terminating ones.
	SpentRevision bool
}

// Controlled reports whether the object, which may be nil, has an owner that says it is its controller.
func (o *Object) Controlled() bool { return o != nil && o.Owner != nil && o.Owner.Controller }

// NarrowedWith returns the value that berth has narrowed the selector with, or "".
func (o *Object) NarrowedWith() string {
	if o.Added.Has(Narrow) {
		return o.AddedValue
	}
	return ""
}

// NeedsNarrowedLabel reports whether the object is a narrowed Service that the keeper cannot find yet.
// An earlier berth set no NarrowedLabel, and a restore may bring such a Service back.
func (o *Object) NeedsNarrowedLabel() bool {
	return o.Kind == Service && o.Added.Has(Narrow) && !o.HasNarrowedLabel
}

// IsOrphan reports whether the object is a Pod or ReplicaSet that a workload made and no longer owns.
// "kubectl delete --cascade=orphan" leaves such objects, and so does the first half of a restore.
func (o *Object) IsOrphan() bool {
	if o.Owner != nil {
		return false
	}
	if o.Kind != Pod && o.Kind != ReplicaSet {
		return false
	}
	_, ofDeployment := o.PodLabels.Get(DeploymentHash)
	_, ofSet := o.PodLabels.Get(SetHash)
	return ofDeployment || ofSet
}

// MayAdopt reports whether a workload would take over another object, provided that its selector matches that object.
func (o *Object) MayAdopt(other *Object) bool {
	if other.Kind != o.Kind.Adopts || other.Owner != nil {
		return false
	}
	return o.Kind != StatefulSet || IsPodOfStatefulSet(other.Name, o.Name)
}

// IsPodOfStatefulSet reports whether a Pod's name is a StatefulSet's name with an ordinal.
func IsPodOfStatefulSet(pod, statefulSet string) bool {
	ordinal, hasPrefix := strings.CutPrefix(pod, statefulSet+"-")
	_, err := strconv.ParseUint(ordinal, 10, 32)
	return hasPrefix && err == nil
}

// WorkloadName returns the name of the workload that a Pod comes from. The Pod must have an owner, which may be gone.
// For a Deployment's Pod that is the name of its ReplicaSet without the hash.
func (o *Object) WorkloadName() string {
	hash, ok := o.PodLabels.Get(RolloutHash)
	if !ok {
		hash, _ = o.PodLabels.Get(DeploymentHash)
	}
	return strings.TrimSuffix(o.Owner.Name, "-"+hash)
}

// IsEndpointOf reports whether the object is a Pod that gets traffic from a Service, provided that the Service selects it.
func (o *Object) IsEndpointOf(service *Object) bool {
	if o.Kind != Pod {
		return false
	}
	return o.Ready || service.PublishesNotReady
}

// AuthorsSelector returns the selector without the label that berth added to it. Selector must not be nil.
func (o *Object) AuthorsSelector(labelKey string) Selector {
	if o.Added.Has(Pin | Narrow) {
		return o.Selector.Without(labelKey)
	}
	return *o.Selector
}

// StoredByOtherHelmRelease reports whether both objects are Helm's, and their releases are stored in different namespaces.
// Two such releases may have one name.
func (o *Object) StoredByOtherHelmRelease(other *Object) bool {
	return o.hasHelmNamespace() && other.hasHelmNamespace() && o.helmNamespace != other.helmNamespace
}

// HelmNamespace returns the namespace in which Helm stores the object's release, or "".
func (o *Object) HelmNamespace() string {
	if !o.hasHelmNamespace() {
		return ""
	}
	return o.helmNamespace.Value()
}

func (o *Object) hasHelmNamespace() bool {
	return o.Source == release.FromHelm && o.helmNamespace != unique.Handle[string]{}
}

// Equivalent reports whether two versions of an object are the same in all that berth reads, apart from their State.
func (o *Object) Equivalent(other *Object) bool {
	if o.Traits != other.Traits || o.Claimed != other.Claimed || o.AddedValue != other.AddedValue || o.StoredByOtherHelmRelease(other) {
		return false
	}
	return slices.Equal(o.PodLabels, other.PodLabels) &&
		same(o.Owner, other.Owner, func(a, b Owner) bool { return a == b }) &&
		same(o.Selector, other.Selector, Selector.Equal) &&
		same(o.terms, other.terms, func(a, b []Term) bool { return reflect.DeepEqual(a, b) })
}

// same compares what two pointers point to. Two nil pointers are the same.
func same[T any](a, b *T, equal func(T, T) bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	return equal(*a, *b)
}
