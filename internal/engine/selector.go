package engine

import (
	"fmt"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/mutate"
	"github.com/berth-project/berth/pkg/validate"
)

// What can be wrong with a narrowed selector.
const (
	// RuleStaysNarrowed finds pods to keep that lack the label, where widening would cross.
	RuleStaysNarrowed validate.Rule = "stays-narrowed"
	// RuleNoPods finds a Service that has no pods, and would have some as written.
	RuleNoPods validate.Rule = "no-pods"
)

// Selector is a stored object that selects pods, and what is to become of it.
type Selector struct {
	index.Object
	Witness index.Witness
	// Have is the label value that it is narrowed with, or "". If Want differs, the empty patch
	// will make the webhook change it.
	Have, Want string
	// Unhurried is true if only the absence of its own pods calls for the change. They may be on
	// their way: Helm sends Services first.
	Unhurried bool
	// Unlabelled are its own Pods that are to get the label, since widening to them would cross.
	Unlabelled []index.Ref
	// Troubles come of its narrowing.
	Troubles []validate.Finding
}

// NarrowedWith returns the value that berth has narrowed a selector with, or "".
func NarrowedWith(o *index.Object) string {
	if o.Added.Has(index.Narrow) {
		return o.Mark
	}
	return ""
}

// inspectSelector counts writes that may yet fail toward a narrowing, as Admit does, but does not
// report them.
func inspectSelector(v index.View, ref index.Ref, p Policy) Inspection {
	e := v.Stored().Get(ref.Kind, ref.Name)
	if e == nil || e.Selector == nil || !e.Active() {
		return Inspection{}
	}
	have := NarrowedWith(&e.Object)
	s := &Selector{Object: e.Object, Witness: v.Witness(e), Have: have, Want: have}
	if e.Kind.Narrowable() && e.Owner == nil {
		s.Claimed = e.Release
		s.follow(v, e, mutate.Narrow(v, &s.Object, &s.Object, p.changing()))
	}
	return Inspection{Report: validate.Existing(v.Stored(), e, p.judging()), Selector: s}
}

func (s *Selector) follow(v index.View, e *index.Entry, n mutate.Narrowing) {
	s.Want = n.Value
	kept := v.Kept(e.Written(v.LabelKey()), e.Release.Value, s.Have)
	switch {
	case s.Have == "":
	case s.Want != s.Have:
		s.Unhurried = !query.Any(kept, (*index.Entry).Active)
	case n.Warning != "":
		s.Troubles = append(noPods(v, e), validate.NewFinding(RuleStaysNarrowed, validate.Warn, e, nil, n.Warning))
		for pod := range kept {
			if canLabel(v, pod) {
				s.Unlabelled = append(s.Unlabelled, pod.Ref)
			}
		}
	default:
		s.Troubles = noPods(v, e)
	}
}

// canLabel reports whether e is a Pod of a release that can take berth's label, and stay with its
// controller and its tool.
func canLabel(v index.View, e *index.Entry) bool {
	if e.Kind != index.Pod || !e.Active() || e.Pending() || !e.Release.Known() || facts.Of(e).Compared {
		return false
	}
	_, labelled := e.Pods.Get(v.LabelKey())
	owners := v.Root(e).Selector
	ownerMinds := owners != nil && owners.Mentions(v.LabelKey())
	return !labelled && !ownerMinds
}

// noPods warns of a narrowed Service that has no endpoint, and as written would have one.
func noPods(v index.View, e *index.Entry) []validate.Finding {
	serves := func(pod *index.Entry) bool { return query.Serves(pod, &e.Object) }
	if e.Kind != index.Service || query.Any(v.Matching(*e.Selector), serves) {
		return nil
	}
	lacks, test := "pods", (func(*index.Entry) bool)(nil)
	if query.Any(v.Matching(*e.Selector), nil) {
		lacks, test = "ready pods", serves
	}
	written := e.Written(v.LabelKey())
	if !query.Any(v.Matching(written), test) {
		return nil
	}
	cause := fmt.Sprintf("%s (release %s) has no %s: berth narrowed it to %s=%s, and the %[3]s that match %.200[6]s lack that label.",
		e.Ref, e.Release, lacks, v.LabelKey(), e.Mark, written)
	return []validate.Finding{validate.NewFinding(RuleNoPods, validate.Warn, e, nil, cause,
		validate.Fix{Text: "if it is meant to select another release's pods, annotate it with " + index.ShareWithAnnotation + "=RELEASE"})}
}
