package index

import (
	"slices"
	"time"

	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// Entry is an object together with what follows from its place in the
// namespace. It is valid only during the call that was given the View.
//
// Pods of one controller that differ only in name share one Entry, which bears
// the name of one of them.
type Entry struct {
	object.Object
	Standing

	// expires is set while the entry is an admitted write that the watch has
	// not confirmed.
	expires  *time.Time
	siblings *siblings
	// serial orders the entries of a namespace.
	serial uint64

	selectorAnchor, writtenAnchor anchor
}

// Standing is what an entry may inherit from its owner.
type Standing struct {
	// Release is the release that the object belongs to, if any.
	Release release.Release
	// Marked is true if berth added the label to the object or to the template
	// that it was made from.
	Marked bool
	// Transient pods are those of a Job or a hook.
	Transient bool

	// rooted: the chain of owners ends at an uncontrolled object.
	// doomed: an owner has been deleted, so the garbage collector is on its way.
	rooted, doomed bool
}

// NewEntry returns the entry that an uncontrolled object has in any namespace.
func NewEntry(o *object.Object) *Entry {
	return &Entry{Object: *o, Standing: Standing{
		Release:   o.Claimed,
		Marked:    o.Added != 0,
		Transient: o.Kind.Batch || o.Hook != "",
		rooted:    o.Owner == nil,
	}}
}

// Pending reports whether the entry is an admitted write that may yet fail.
func (e *Entry) Pending() bool { return e.expires != nil }

// Active reports whether the entry's selector and pods count.
func (e *Entry) Active() bool { return !e.Idle && !e.doomed }

// leaving reports whether the entry is Pods that run, but have been deleted or are about to be.
func (e *Entry) leaving() bool { return e.Kind == object.Pod && !e.Active() && !e.Pending() }

// Akin reports whether a selecting entry and a pods entry belong together: they
// are of one release, or berth gave both the same label value and one has since
// moved to another release.
func (e *Entry) Akin(pods *Entry, labelKey string) bool {
	sameMark := e.Marked && pods.Marked && pods.Pods.Has(object.Label{Key: labelKey, Value: e.Mark})
	return sameMark || e.Release.Value == pods.Release.Value
}

// maxOwners bounds a walk along owner references, which may form a loop.
const maxOwners = 8

// resolve works out an entry's standing. Operators use berth's label, app.kubernetes.io/instance and
// release for their own ends, so on a controlled object these count only for a release that is here.
func (ns *namespace) resolve(e *Entry) Standing {
	s := NewEntry(&e.Object).Standing
	stamp, stamped := e.Pods.Get(ns.labelKey)
	if e.Owner == nil {
		s.Release = ns.names.join(e.Claimed, e.Source, e.Also)
		// An orphan's label is from its workload's template, whose release may since have been renamed.
		s.Marked = s.Marked || stamped && e.Kind == object.Pod && e.Orphan()
		return s
	}
	s.Marked, s.doomed = ns.releases[stamp] > 0, ns.gone.Has(e.Owner.UID)
	s.Transient = s.Transient || e.Owner.Kind == object.Job.Name
	if owner := ns.byUID[e.Owner.UID]; owner != nil {
		s.Marked = stamped && owner.Marked
		s.Transient = s.Transient || owner.Transient
		s.rooted, s.doomed = owner.rooted, owner.doomed
		if owner.rooted || owner.Release.Known() {
			s.Release = owner.Release
			return s
		}
	}
	if ns.releases[stamp] > 0 {
		s.Release = release.Named(stamp)
	} else if e.Source == release.FromLabels && ns.releases[e.Claimed.Value] == 0 {
		s.Release = release.Release{}
	}
	return s
}

// refresh resolves entries again, and what they own if that changes anything.
func (ns *namespace) refresh(entries []*Entry, depth int) {
	if depth > maxOwners {
		return
	}
	for _, e := range slices.Clone(entries) {
		if s := ns.resolve(e); s != e.Standing {
			ns.post(e, false)
			e.Standing = s
			ns.post(e, true)
			ns.refresh(ns.children.get(e.UID), depth+1)
		}
	}
}
