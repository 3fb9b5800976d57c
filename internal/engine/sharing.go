package engine

import (
	"fmt"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// RuleShareWith finds a list of releases to share with that is too long to read at every write.
const RuleShareWith validate.Rule = "share-with"

// sharingOfWrite refuses a list that grows past the limit. One that is stored already only gets a
// warning, so that it is never in the way of a repair.
func sharingOfWrite(_ index.View, w Write, p Policy) validate.Report {
	if len(w.New.ShareWith) <= facts.MaxShareWith {
		return validate.Report{}
	}
	grows := w.Stored == nil || len(w.New.ShareWith) > len(w.Stored.ShareWith)
	return validate.Report{Findings: oversharing(index.NewEntry(w.New.Object), p.judging().Level(RuleShareWith, grows))}
}

func sharing(ns namespace, e *index.Entry) []validate.Finding {
	return oversharing(e, ns.policy.judging().Level(RuleShareWith, true))
}

// oversharing passes a controlled object, which its controller would send again for ever.
func oversharing(e *index.Entry, level validate.Level) []validate.Finding {
	if len(e.ShareWith) <= facts.MaxShareWith || e.Owner != nil {
		return nil
	}
	cause := fmt.Sprintf("%s has %d bytes in its annotation %s, and the limit is %d.", e.Ref, len(e.ShareWith), index.ShareWithAnnotation, facts.MaxShareWith)
	return []validate.Finding{validate.NewFinding(RuleShareWith, level, e, nil, cause,
		validate.Fix{Text: "list fewer releases"},
		validate.Fix{Text: `set it to "*" to share with all`, Annotation: index.Label{Key: index.ShareWithAnnotation, Value: "*"}})}
}
