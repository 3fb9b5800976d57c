package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/narrow"
	"github.com/berth-project/berth/pkg/object"
)

// RuleStaysNarrowed is the name of the rule in this file.
const RuleStaysNarrowed Rule = "stays-narrowed"

var staysNarrowedRule = definition{
	name:        RuleStaysNarrowed,
	description: "A selector misses pods that lack berth's label, and berth cannot take that label out, because the selector would then reach another release.",
	remedy:      "Add berth's label to those pods, or annotate their workload with berth.dev/release.",
	level:       Warn,
	checkWrite:  func(c writeCheck) []problem { return c.staysNarrowed() },
	checkState: func(c stateCheck) []problem {
		if c.inAudit && len(narrow.UnlabelledPods(c.view, c.entry)) > 0 {
			return nil // The rule missing-label says more.
		}
		return c.staysNarrowed()
	},
	watched: true,
}

func (s subject) staysNarrowed() []problem {
	e := s.entry
	decision, stays := s.keptNarrowing()
	if !stays || decision.WouldCross == nil {
		return nil
	}
	cause := fmt.Sprintf("%s (release %s) stays narrowed to %s, and so misses the pods that lack this label. Without the label it would also select the pods of %s (release %s).",
		e.Ref, e.Release, s.berthsLabel(e.AddedValue), decision.WouldCross.Ref, decision.WouldCross.Release)
	if e.ShareWith != "" {
		cause += fmt.Sprintf(" So its annotation %s has no effect.", object.ShareWithAnnotation)
	}
	return problemWith(e, refuseIfNew, cause+s.explainHint(e))
}

// keptNarrowing returns the decision on the subject's selector, if that is narrowed, is to stay so, and is not cut off.
func (s subject) keptNarrowing() (_ narrow.Decision, stays bool) {
	value := s.entry.NarrowedWith()
	if value == "" || s.cutOffFrom(s.entry) != nil {
		return narrow.Decision{}, false
	}
	decision := narrow.ForStored(s.view, s.entry, false)
	return decision, decision.Value == value
}
