package mutate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
)

// Narrowing is what becomes of the selector of a Service or budget.
type Narrowing struct {
	// Value is the label value that it is narrowed with, or "" if it is to be
	// as its author wrote it.
	Value string
	// Warning is set if it is narrowed at a cost.
	Warning string
}

// Narrow applies the narrowing table to an uncontrolled Service or budget;
// stored is nil on create. With the same object twice, it tells what the empty
// patch would do.
func Narrow(v index.View, o, stored *index.Object, options Options) Narrowing {
	key := v.LabelKey()
	if o.Selector == nil || o.Idle || authored(o, stored, index.Narrow, key) {
		return Narrowing{}
	}
	n := narrower{view: v, key: key, object: o, stored: stored, written: o.Selector.Without(key), release: o.Claimed}
	if stored != nil && stored.Added.Has(index.Narrow) {
		n.mark = stored.Mark
		n.release = cmp.Or(n.release, release.Named(n.mark))
	}
	if !n.release.Known() || n.written.Empty() || n.mark == "" && !options.Add && !o.Added.Has(index.Narrow) {
		return Narrowing{}
	}
	return n.decide()
}

type narrower struct {
	view           index.View
	key            string
	object, stored *index.Object
	written        index.Selector
	release        release.Release
	// mark is the value that the stored selector is narrowed with, if it is.
	mark string
}

// decide is the table: the first row that fits decides.
func (n narrower) decide() Narrowing {
	if n.object.ShareWith != "" || n.view.NamesRelease(n.written, n.release.Value) {
		return n.asWritten()
	}
	kept := slices.Collect(n.view.Kept(n.written, n.release.Value, n.mark))
	label := index.Label{Key: n.key, Value: n.value(kept)}
	var ownLack, unownedLack, ownLive bool
	for _, e := range kept {
		switch has := e.Pods.Has(label); {
		case has:
			ownLive = ownLive || e.Kind == index.Pod
		case e.Release.Known():
			ownLack = true
		default:
			unownedLack = true
		}
	}

	narrowed, asStored := Narrowing{Value: label.Value}, Narrowing{Value: n.mark}
	switch {
	case n.mark != "" && ownLive && !ownLack:
		return narrowed
	case ownLack || unownedLack:
		return n.asWritten()
	case n.takesLastEndpoint(label):
		return asStored
	case len(kept) > 0:
		return narrowed
	case n.stored != nil && (n.mark == "" || !n.rewritten()):
		return asStored
	}
	if n.stored == nil && n.object.Added.Has(index.Narrow) {
		return narrowed // It came narrowed, so its author knows.
	}
	if other := n.foreign(); other != nil {
		narrowed.Warning = fmt.Sprintf("%s (release %s) is narrowed to %s, and so will not select the pods of %s (release %s). "+
			"If it is meant to, annotate it with %s=%s.",
			n.object.Ref, n.release, label, other.Ref, other.Release, index.ShareWithAnnotation, other.Release.Value)
	}
	return narrowed
}

// value returns the label value to narrow with. After a move to another
// release, the pods to keep may all carry a value that is not the selector's.
func (n narrower) value(kept []*index.Entry) string {
	usual := cmp.Or(n.mark, n.release.Value)
	if len(kept) == 0 {
		return usual
	}
	value, _ := kept[0].Pods.Get(n.key)
	if value == usual || value == "" || value != n.release.Value && n.mark != "" {
		return usual
	}
	for _, e := range kept {
		if !e.Pods.Has(index.Label{Key: n.key, Value: value}) || !e.Marked && value != n.release.Value {
			return usual
		}
	}
	return value
}

// asWritten gives the author's selector, unless that would take a narrowing
// back and reach another release. A selector that its author is changing goes
// through, for the rules to judge: narrowed, it might be left with no pods.
func (n narrower) asWritten() Narrowing {
	if n.mark == "" || n.rewritten() {
		return Narrowing{}
	}
	other := n.foreign()
	if other == nil {
		return Narrowing{}
	}
	return Narrowing{Value: n.mark, Warning: fmt.Sprintf(
		"%s (release %s) stays narrowed to %s=%s and selects no pods that lack this label, because as written it would also "+
			"select the pods of %s (release %s). Give its own pods the label, or add %s to its annotation %s.",
		n.object.Ref, n.release, n.key, n.mark, other.Ref, other.Release, other.Release.Value, index.ShareWithAnnotation)}
}

// rewritten reports whether the author is changing a narrowed selector.
func (n narrower) rewritten() bool { return !n.written.Equal(n.stored.Written(n.key)) }

// foreign returns the owner of some pods of another release that the author's
// selector matches and is not meant to, or nil.
func (n narrower) foreign() *index.Entry {
	for e := range n.view.Matching(n.written) {
		marked := e.Marked && e.Pods.Has(index.Label{Key: n.key, Value: n.mark})
		if e.Release.Known() && e.Release.Value != n.release.Value && !marked && !n.object.Shares(e.Release) {
			return n.view.Root(e)
		}
	}
	return nil
}

func (n narrower) takesLastEndpoint(label index.Label) bool {
	if n.object.Kind != index.Service || n.stored == nil || n.stored.Selector == nil || n.stored.Idle {
		return false
	}
	return !n.serves(n.written.With(label), n.object) && n.serves(*n.stored.Selector, n.stored)
}

// serves reports whether a Service would have a ready endpoint with selector s.
func (n narrower) serves(s index.Selector, service *index.Object) bool {
	for e := range n.view.Matching(s) {
		if e.Kind == index.Pod && (e.Ready || service.UnreadyEndpoints) {
			return true
		}
	}
	return false
}
