package mutate

import (
	"cmp"
	"slices"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
)

// survey is what is known of the pods to keep.
type survey struct {
	// narrowed has the value that those pods have, or are to have.
	narrowed Narrowing
	// own: it reaches a pod or template of its release. wanted: one that is not scaled to zero.
	// serving: a labelled pod that is an endpoint.
	own, wanted, serving bool
	// ownLack and unownedLack: a pod or template of that sort lacks the label.
	ownLack, unownedLack bool
	// orphanLacks: so does a Pod that is between two controllers, and names no release meanwhile.
	orphanLacks bool
	// leaving: a pod without the label is still stopping. moving: one may yet be made.
	leaving, moving bool
}

func (n narrower) survey() (s survey) {
	all := slices.Collect(n.view.Kept(n.written, n.release.Value, n.mark))
	s.narrowed.Value = n.value(slices.DeleteFunc(slices.Clone(all), func(e *index.Entry) bool { return !e.Active() }))
	label := index.Label{Key: n.key, Value: s.narrowed.Value}
	for _, e := range all {
		labelled := e.Pods.Has(label)
		switch {
		case !e.Active():
			s.leaving = s.leaving || !labelled
		case labelled:
			pinned := e.Selector != nil && e.Selector.Labels.Has(label)
			unsettled := facts.Of(e).Moving && !pinned
			s.own, s.wanted = true, s.wanted || !facts.Of(e).Stopped
			s.serving, s.moving = s.serving || query.Serves(e, n.object), s.moving || unsettled
		case e.Release.Known():
			s.ownLack = true
		case isOrphan(e):
			s.orphanLacks = true
		default:
			s.unownedLack = true
		}
	}
	return s
}

// isOrphan reports whether e is a Pod that a workload made and has let go of, as in "kubectl delete
// --cascade=orphan" and in a restore. It may be anybody's, so it is no reason to widen a selector.
func isOrphan(e *index.Entry) bool {
	return e.Kind == index.Pod && e.Owner == nil && facts.MadeByWorkload(e.Pods.Get)
}

// lacks reports whether anything to keep lacks the label.
func (s survey) lacks() bool { return s.ownLack || s.unownedLack || s.orphanLacks }

// value returns the label value to narrow with. After a move to another
// release, the pods to keep may all carry a value that is not the selector's.
func (n narrower) value(kept []*index.Entry) string {
	usual := cmp.Or(n.mark, n.release.Value)
	if len(kept) == 0 {
		return usual
	}
	value, _ := kept[0].Pods.Get(n.key)
	anothers := n.mark != "" && value != n.release.Value
	if value == usual || value == "" || anothers {
		return usual
	}
	for _, e := range kept {
		ours := e.Marked || value == n.release.Value
		if !ours || !e.Pods.Has(index.Label{Key: n.key, Value: value}) {
			return usual
		}
	}
	return value
}

// foreign yields the owners of other releases' pods that the author's selector matches and is not
// meant to.
func (n narrower) foreign(yield func(*index.Entry) bool) {
	for e := range n.view.Matching(n.written) {
		marked := e.Marked && e.Pods.Has(index.Label{Key: n.key, Value: n.mark})
		if e.Release.Known() && e.Release.Value != n.release.Value && !marked && !n.object.Shares(e.Release) && !yield(n.view.Root(e)) {
			return
		}
	}
}

// restsOnAGuess reports whether the author's selector matches pods, and only a guess says that
// they are another release's.
func (n narrower) restsOnAGuess() bool {
	sure := func(other *index.Entry) bool { return !facts.Of(n.object).Guessed && !facts.Of(other).Guessed }
	return query.Any(n.foreign, nil) && !query.Any(n.foreign, sure)
}

func (n narrower) matchesAPod() bool {
	return query.Any(n.view.Matching(n.written), func(e *index.Entry) bool { return e.Kind == index.Pod && !e.Transient })
}

// wouldCross reports whether the author's selector reaches another release's pods that no selector
// of its own release and kind reaches yet.
func (n narrower) wouldCross() bool {
	return query.Any(n.foreign, func(other *index.Entry) bool {
		return !query.Any(n.view.Selecting(other.Pods), func(s *index.Entry) bool {
			return s.Kind == n.object.Kind && s.Release == n.release && !s.Shares(other.Release)
		})
	})
}
