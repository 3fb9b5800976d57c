package index

import (
	"slices"
	"time"

	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// Entry is an object together with what follows from its owners. It is valid only during the call that was given the View.
//
// The Pods of one controller that differ only in name share one Entry, which has the name of one of them.
type Entry struct {
	object.Object
	Ownership

	// expires is set while the entry is a pending write: berth has admitted it, and the watch has not reported it.
	expires  *time.Time
	siblings *siblings
	// serial orders the entries of a namespace.
	serial uint64

	selectorFiledUnder, authorsSelectorFiledUnder requirementIndex
}

// Ownership is what an entry may inherit from its owner.
type Ownership struct {
	// Release is the release that the object belongs to, if any.
	Release release.Release
	// LabelledByBerth is true if berth added its label to the object, or to the template that the object was made from.
	LabelledByBerth bool
	// Temporary is true for a Job, a CronJob or a hook, and for their Pods.
	Temporary bool

	// hasKnownRoot is true if the index has the whole chain of owners, up to an object that has none.
	hasKnownRoot bool
	// ownerDeleted is true if an owner has been deleted, so that the garbage collector is about to delete this object.
	ownerDeleted bool
}

// NewEntry returns an object's entry as far as the object alone tells, without a look at its owner or its namespace.
func NewEntry(o *object.Object) *Entry {
	return &Entry{Object: *o, Ownership: Ownership{
		Release:         o.Claimed,
		LabelledByBerth: o.Added != 0,
		Temporary:       o.Kind.Batch || o.Hook != "",
		hasKnownRoot:    o.Owner == nil,
	}}
}

// Pending reports whether the entry is an admitted write that may yet fail.
func (e *Entry) Pending() bool { return e.expires != nil }

// Active reports whether the entry's selector and pods count.
func (e *Entry) Active() bool { return !e.Inactive && !e.ownerDeleted }

// isTerminating reports whether the entry is Pods that run, but have been deleted or are about to be.
func (e *Entry) isTerminating() bool { return e.Kind == object.Pod && !e.Active() && !e.Pending() }

// BelongsWith reports whether a selector and some pods are of one release, or were so before a rename that has
// moved only one of them. berth then gave both the same label value.
func (e *Entry) BelongsWith(pods *Entry, labelKey string) bool {
	if e.Release.Value == pods.Release.Value {
		return true
	}
	return e.LabelledByBerth && pods.LabelledByBerth && pods.PodLabels.Has(object.Label{Key: labelKey, Value: e.AddedValue})
}

// maxOwners bounds a walk along owner references, which may form a loop.
const maxOwners = 8

// resolve works out an entry's Ownership.
func (ns *namespace) resolve(e *Entry) Ownership {
	o := NewEntry(&e.Object).Ownership
	labelValue, hasLabel := e.PodLabels.Get(ns.labelKey)
	if e.Owner == nil {
		o.Release = ns.names.join(e.Claimed, e.Source, e.SecondRelease)
		if hasLabel && e.Kind == object.Pod && e.IsOrphan() {
			o.LabelledByBerth = true // An orphan has the label from its workload's template.
		}
		return o
	}

	// Operators use berth's label key, app.kubernetes.io/instance and release for their own ends. So on an object
	// that has an owner, those labels name a release only if that release is in the namespace.
	labelNamesRelease := ns.releases[labelValue] > 0
	o.LabelledByBerth = labelNamesRelease
	o.ownerDeleted = ns.deletedOwners.Has(e.Owner.UID)
	o.Temporary = o.Temporary || e.Owner.Kind == object.Job.Name

	if owner := ns.byUID[e.Owner.UID]; owner != nil {
		o.LabelledByBerth = hasLabel && owner.LabelledByBerth
		o.Temporary = o.Temporary || owner.Temporary
		o.hasKnownRoot, o.ownerDeleted = owner.hasKnownRoot, owner.ownerDeleted
		if owner.hasKnownRoot || owner.Release.Known() {
			o.Release = owner.Release
			return o
		}
	}
	if labelNamesRelease {
		o.Release = release.Named(labelValue)
	} else if e.Source == release.FromLabels && ns.releases[e.Claimed.Value] == 0 {
		o.Release = release.Release{}
	}
	return o
}

// refresh resolves some entries again. Where an entry's Ownership changes, it goes on to what that entry owns.
func (ns *namespace) refresh(entries []*Entry, depth int) {
	if depth > maxOwners {
		return
	}
	for _, e := range slices.Clone(entries) {
		if ownership := ns.resolve(e); ownership != e.Ownership {
			ns.updateLookups(e, false)
			e.Ownership = ownership
			ns.updateLookups(e, true)
			ns.refresh(ns.children.get(e.UID), depth+1)
		}
	}
}
