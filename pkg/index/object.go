package index

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/release"
)

// Annotations that the index reads.
const (
	ShareWithAnnotation = "berth.dev/share-with"
	waitForAnnotation   = "berth.dev/wait-for"
	helmHookAnnotation  = "helm.sh/hook"
	argoHookAnnotation  = "argocd.argoproj.io/hook"
)

// restoreLabel is on every object that Velero restores.
const restoreLabel = "velero.io/restore-name"

// Ref names an object.
type Ref struct {
	Kind            *Kind
	Namespace, Name string
}

// String returns the kind and the quoted name, as messages give them.
func (r Ref) String() string {
	name, _, _ := strings.Cut(r.Name, facts.TwinMark)
	return fmt.Sprintf("%s %.253q", r.Kind.Name, name)
}

// Owner is an object's controller.
type Owner struct{ Kind, Name, UID string }

// Object is the little that berth needs to know of an object. It shares no
// memory with the JSON that it was read from, and never changes once parsed.
type Object struct {
	Ref
	UID string
	// Revision is the resourceVersion, or 0.
	Revision uint64
	// Owner is nil for an uncontrolled object.
	Owner *Owner

	// Selector is nil if the object selects no pods or, as with a Deployment's
	// ReplicaSet, none that its owner does not.
	Selector *Selector
	// Pods holds the labels of the pod template, or of the Pod.
	Pods Labels

	// Claimed is the release that the object itself names. For a controlled
	// object, Entry.Release is the one that counts.
	Claimed release.Release
	// Mark is the value that berth gave its label in the places that Added lists.
	Mark string

	Traits
	objectFacts //nolint:unused // facts.Of opens it.
	shares      *shareList
}

type objectFacts = facts.ObjectSlot //nolint:unused // See Object.

// Traits are the comparable fields of an Object.
type Traits struct {
	// ShareWith, WaitFor and Hook are the text of the annotations
	// berth.dev/share-with, berth.dev/wait-for (the one nearest to the
	// pods) and helm.sh/hook (else Argo CD's).
	ShareWith, WaitFor, Hook string

	Source release.Source
	// Added holds the places that AddedAnnotation lists and that have the label.
	Added Changes

	// HasPods is true for a Pod, and for a workload that has a template.
	HasPods bool
	// An Idle object neither selects nor counts as pods: it is being deleted,
	// has finished, is an emptied ReplicaSet or is an ExternalName Service.
	Idle bool
	// Ready is a Pod's readiness.
	Ready bool
	// UnreadyEndpoints is a Service's publishNotReadyAddresses.
	UnreadyEndpoints bool
	// TTL is true for a Job that is deleted some time after it has finished.
	TTL bool
}

// Written returns the selector as its author wrote it. It must not be nil.
func (o *Object) Written(labelKey string) Selector {
	if o.Added.Has(Pin | Narrow) {
		return o.Selector.Without(labelKey)
	}
	return *o.Selector
}

// Equivalent reports whether two states of an object are the same to berth.
func (o *Object) Equivalent(p *Object) bool {
	return o.Traits == p.Traits && facts.Of(o).Traits == facts.Of(p).Traits && o.Claimed == p.Claimed && o.Mark == p.Mark && slices.Equal(o.Pods, p.Pods) &&
		same(o.Owner, p.Owner, func(a, b Owner) bool { return a == b }) && same(o.Selector, p.Selector, Selector.Equal)
}

func same[T any](a, b *T, equal func(T, T) bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	return equal(*a, *b)
}
