package engine

import (
	"fmt"
	"iter"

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
		n := mutate.Narrow(v, &e.Object, &e.Object, p.changing())
		s.Want = n.Value
		if have != "" && s.Want == have {
			s.Troubles = troubles(v, e, n)
		}
	}
	return Inspection{Report: validate.Existing(v.Stored(), e, p.judging()), Selector: s}
}

func troubles(v index.View, e *index.Entry, n mutate.Narrowing) (found []validate.Finding) {
	written := e.Written(v.LabelKey())
	empty := !hasAny(v.Matching(*e.Selector), nil) && hasAny(v.Matching(written), nil)
	if n.Warning != "" {
		found = append(found, validate.NewFinding(RuleStaysNarrowed, validate.Warn, e, nil, n.Warning))
		empty = !hasAny(v.Matching(*e.Selector), func(e *index.Entry) bool { return e.Kind == index.Pod })
	}
	if e.Kind == index.Service && empty {
		cause := fmt.Sprintf("%s (release %s) has no pods: berth narrowed it to %s=%s, and the pods that match %.200s lack that label.",
			e.Ref, e.Release, v.LabelKey(), e.Mark, written)
		found = append(found, validate.NewFinding(RuleNoPods, validate.Warn, e, nil, cause,
			validate.Fix{Text: "if it is meant to select another release's pods, annotate it with " + index.ShareWithAnnotation + "=RELEASE"}))
	}
	return found
}

// hasAny reports whether any of the entries passes the test, which may be nil.
func hasAny(entries iter.Seq[*index.Entry], test func(*index.Entry) bool) bool {
	for e := range entries {
		if test == nil || test(e) {
			return true
		}
	}
	return false
}
