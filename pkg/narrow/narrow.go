// Package narrow decides whether the selector of a Service or budget gets berth's label, with which value, and
// if not, why not. It reads the index, and does no I/O.
//
// Start with Decide. It first rules out the selectors that berth leaves alone. It then takes one of four paths,
// which are in paths.go: for a new selector, a stored one that is as its author wrote it, a narrowed one, and a
// narrowed one that its author is changing. All four go by the pods that the selector must keep: see PodsToKeep.
package narrow

import (
	"cmp"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// Reason says why a selector is not narrowed, as a clause about the Service or budget.
type Reason string

// These reasons are in the object itself. No restart of its pods ends them.
const (
	NoSelector           Reason = "it selects no pods, or all"
	NamesItsPods         Reason = "its selector names a release, or it shares with other releases"
	HasOwner             Reason = "its controller would undo the change"
	NoRelease            Reason = "it belongs to no release"
	ManagedByTerraform   Reason = "Terraform would undo the change"
	LabelRemovedByClient Reason = "a client keeps taking the label out; see its annotation " + object.PutBackAnnotation
	SecondManager        Reason = "a second field manager has its selector, so the next server-side apply would conflict"
)

// These reasons end when the pods get the label and are ready, or when the namespace changes its mode.
const (
	ModeAddsNothing Reason = "the namespace's mode adds nothing"
	PodsLackLabel   Reason = "pods without the label are left"
	RollingOut      Reason = "its release is not at rest"
	NoReadyPod      Reason = "it has no ready pod of its own"
	OnlyGuessed     Reason = "only a guess says whose its pods are"
)

// Lasts reports whether the reason would still hold once all the pods had berth's label. If so, "berth adopt" cannot help.
func (r Reason) Lasts() bool {
	return slices.Contains([]Reason{NoSelector, NamesItsPods, HasOwner, NoRelease, ManagedByTerraform, LabelRemovedByClient, SecondManager}, r)
}

// Decision is what becomes of a selector.
type Decision struct {
	// Value is the label value that the selector is narrowed to. If Value is "", the selector is as its author
	// wrote it, and Reason says why.
	Value  string
	Reason Reason
	// WouldCross is set if berth would widen the selector, and does not because that would reach another release.
	// It is a workload of that release.
	WouldCross *index.Entry
}

// Request is a write to a Service or budget.
type Request struct {
	// Object is the object as it is sent, and Stored is nil on create.
	Object, Stored *object.Object
	// MayAdd allows a selector to be newly narrowed. One that is narrowed already may stay so in any mode.
	MayAdd bool
	// TakesLabelOut is true if the write is by a client that has read the selector, and removes only berth's label.
	TakesLabelOut bool
	// Adopting is true for "berth adopt", whose user has seen which pods the selector loses.
	Adopting bool
	// ChangesOwnLabels is true if the write adds to the object's metadata.labels, or changes a value there.
	// A new version of a chart does that, to helm.sh/chart, and a switch from blue to green does not.
	ChangesOwnLabels bool

	// expectsCrossing has the selector judged as if it reached another release.
	expectsCrossing bool
}

// ForStored returns what a write that changes nothing would do to a stored object.
func ForStored(v index.View, e *index.Entry, mayAdd bool) Decision {
	return Decide(v, unchanged(e, mayAdd))
}

// WouldNarrowIfItCrossed reports whether only wouldConflictNeedlessly keeps a stored selector from being narrowed in mode enforce.
// The controller narrows such a selector as soon as another release's pods appear, so those pods need not be refused.
func WouldNarrowIfItCrossed(v index.View, e *index.Entry) bool {
	if !e.SelectorHasSecondManager || e.Added.Has(object.Narrow) {
		return false
	}
	request := unchanged(e, true)
	request.expectsCrossing = true
	return Decide(v, request).Value != ""
}

func unchanged(e *index.Entry, mayAdd bool) Request {
	o := e.Object
	o.Claimed = e.Release // The index may know more than the object says, as of a release that has two names.
	return Request{Object: &o, Stored: &o, MayAdd: mayAdd}
}

// Apply returns a copy of a Service or budget whose selector is narrowed to a value, or is as written if the value is "".
func Apply(o *object.Object, labelKey, value string) *object.Object {
	after := *o
	selector := o.AuthorsSelector(labelKey)
	after.Added, after.AddedValue = 0, value
	if value != "" {
		selector, after.Added = selector.With(object.Label{Key: labelKey, Value: value}), object.Narrow
	}
	after.Selector = &selector
	return &after
}

// Decide is the one answer to whether a selector is narrowed.
func Decide(v index.View, r Request) Decision {
	o := r.Object
	if !o.Kind.Narrowable() || o.Selector == nil || o.Inactive {
		return Decision{Reason: NoSelector}
	}
	if !o.HasAuthorsLabel(r.Stored, object.Narrow, v.LabelKey()) {
		return newDecider(v, r).decide()
	}
	// The label looks like the author's. If berth's annotation lists it, that is because its value differs from the stored one.
	// But the API server may call berth twice in one write, so that value may be berth's own, from the first call.
	if o.Added.Has(object.Narrow) {
		if decision := newDecider(v, r).decide(); decision.Value == o.AddedValue {
			return decision
		}
	}
	return Decision{Reason: NamesItsPods}
}

// decider holds what one decision goes by.
type decider struct {
	Request
	view index.View
	key  string
	// written is the selector as its author wrote it.
	written object.Selector
	release release.Release
	// narrowedTo is the value that the selector is narrowed to before the write, or "".
	narrowedTo string
	// authorChangesIt is true if the selector is narrowed, and the write changes the author's part of it.
	authorChangesIt bool
	// replacesSelectorOfOthers is true for a create in place of a deleted selector that had only other releases' pods.
	replacesSelectorOfOthers bool
}

func newDecider(v index.View, r Request) decider {
	key := v.LabelKey()
	d := decider{Request: r, view: v, key: key, written: r.Object.Selector.Without(key), release: r.Object.Claimed}
	switch {
	case r.Stored == nil:
		deleted := v.Predecessor(r.Object.Ref, d.release.Value)
		d.replacesSelectorOfOthers = deleted.SelectedOnlyOtherReleases
		if d.inheritsNarrowing(deleted) {
			d.narrowedTo = deleted.NarrowedWith
		}
	case r.Stored.Added.Has(object.Narrow):
		d.narrowedTo = r.Stored.AddedValue
		d.authorChangesIt = !d.written.Equal(r.Stored.AuthorsSelector(key))
		d.release = cmp.Or(d.release, release.Named(d.narrowedTo))
	}
	return d
}

// inheritsNarrowing reports whether a new object is narrowed as the deleted object of its name was, as in "kubectl replace --force".
func (d decider) inheritsNarrowing(deleted index.Predecessor) bool {
	if !deleted.AuthorsSelector.Equal(d.written) || d.Object.ManagedByTerraform {
		return false
	}
	value := deleted.NarrowedWith
	if value == d.release.Value {
		return true
	}
	// The value is a former name. Say that release red was renamed to blue, so that blue's Service had instance=red.
	// If pods of a release called red now match the selector, they are one of two things:
	if deleted.Collided(d.Object.Kind.Role, value) {
		return true // The deleted Service had them too. They are its own, which the rename has not reached yet.
	}
	// Or else they are of a new release, which has taken the name since the deletion. The value would select those.
	return !d.view.MatchingIn(d.written, value).Any(nil)
}

func (d decider) decide() Decision {
	if decision, isExempt := d.exemption(); isExempt {
		return decision
	}
	pods := d.surveyPods()
	isNewSelector := d.Stored == nil || d.Stored.Selector == nil || d.Stored.Inactive
	switch {
	case d.authorChangesIt:
		return d.forChanged(pods)
	case d.narrowedTo != "":
		return d.forNarrowed(pods)
	case isNewSelector:
		return d.forNew(pods)
	default:
		return d.forNotNarrowed(pods)
	}
}

// exemption returns the decision on a selector that is not to be narrowed, whichever pods have the label.
// If such a selector is narrowed already, it is usually widened.
func (d decider) exemption() (_ Decision, found bool) {
	o := d.Object
	// "berth stamp" writes a narrowed selector into a manifest, so an object can come narrowed.
	hasLabel := d.narrowedTo != "" || o.Added.Has(object.Narrow)
	// The first time that a client takes the label out, berth puts it back and sets PutBackAnnotation. If the client does
	// so again, berth gives way, and from then on leaves the selector as written. Other clients' writes change nothing.
	givesWay := d.TakesLabelOut || !hasLabel
	switch {
	case o.Owner != nil:
		return Decision{Reason: HasOwner}, true // This widens it even if it then crosses, since berth must not fight a controller.
	case d.written.Empty():
		return Decision{Reason: NoSelector}, true
	case !d.release.Known():
		return Decision{Reason: NoRelease}, true
	case d.namesItsPods():
		return d.widenUnlessItCrosses(NamesItsPods), true
	case o.LabelWasPutBack && givesWay:
		return d.widenUnlessItCrosses(LabelRemovedByClient), true
	case o.ManagedByTerraform && !hasLabel:
		return Decision{Reason: ManagedByTerraform}, true
	case !d.MayAdd && !hasLabel:
		return Decision{Reason: ModeAddsNothing}, true
	case d.wouldConflictNeedlessly():
		return Decision{Reason: SecondManager}, true
	}
	return Decision{}, false
}

// wouldConflictNeedlessly reports whether narrowing would break the next deploy, although the selector reaches no other release.
//
// For example, Helm 4 installs a Service, and someone changes its selector with "kubectl patch", and back. kubectl is now
// a manager of the selector. Helm's next apply passes only if the selector equals the chart's, and a narrowed one does not.
func (d decider) wouldConflictNeedlessly() bool {
	// A selector that is narrowed already stays so, unless this is the write in which someone changes it.
	staysNarrowed := d.narrowedTo != "" && !d.authorChangesIt
	if !d.Object.SelectorHasSecondManager || staysNarrowed {
		return false
	}
	return !d.expectsCrossing && !d.reachesOtherRelease()
}

// namesItsPods reports whether the author has said whose pods the selector is for. The author does so by share-with,
// by berth's label, or by app.kubernetes.io/instance or release with the name of a release in the namespace.
func (d decider) namesItsPods() bool {
	if d.Object.ShareWith != "" || d.written.Mentions(d.key) {
		return true
	}
	for _, name := range d.written.NamedReleases() {
		if name == d.release.Value || d.view.HasRelease(name) {
			return true
		}
	}
	return NamesOwnRelease(d.view, d.Object, d.written)
}

// NamesOwnRelease reports whether a selector demands one of the names that an object's release goes by.
// There are two where the Argo CD application shop-prod renders a chart with the release name shop.
func NamesOwnRelease(v index.View, o *object.Object, selector object.Selector) bool {
	for _, name := range selector.NamedReleases() {
		if name == "" {
			continue
		}
		if name == o.Claimed.Value || name == v.HelmNameOf(o) {
			return true
		}
	}
	return false
}

// widenUnlessItCrosses leaves the selector as its author wrote it, unless it is narrowed and would then reach another release.
// A selector that its author is changing is always left as written, since narrowed it might have no pods. The rules then judge it.
func (d decider) widenUnlessItCrosses(reason Reason) Decision {
	if d.narrowedTo == "" || d.authorChangesIt {
		return Decision{Reason: reason}
	}
	if others := d.otherReleases().Sorted(nil); len(others) > 0 {
		return Decision{Value: d.narrowedTo, WouldCross: others[0]}
	}
	return Decision{Reason: reason}
}
