package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// The rules that never refuse or warn.
const (
	RuleNoMatch    validate.Rule = "no-match"
	RuleJobPods    validate.Rule = "job-pods"
	RulePin        validate.Rule = "pin"
	RuleObjectWait validate.Rule = "object-wait"
)

func noMatch(ns namespace, e *index.Entry) []validate.Finding {
	if e.Selector == nil || e.Kind.Role == index.RoleWorkload || e.Selector.Empty() || mayMatch(ns.View, *e.Selector) {
		return nil
	}
	return []validate.Finding{validate.NewFinding(RuleNoMatch, Note, e, nil, fmt.Sprintf("%s selects nothing: no pod or pod template here matches %s. "+
		"That is a mistake unless its pods are made later, as by an operator.", e.Ref, e.Selector))}
}

// jobPods passes over a Service that selects only Jobs, which is how their pods find each other.
// It passes over tests, which run on demand, and over Jobs that RuleMixedBackends reports.
func jobPods(ns namespace, e *index.Entry) []validate.Finding {
	if e.Kind != index.Service || e.Selector == nil {
		return nil
	}
	own := ns.MatchingIn(*e.Selector, e.Release.Value)
	if !query.Any(own, func(pods *index.Entry) bool { return !pods.Transient }) {
		return nil
	}
	jobs := query.Roots(ns.View, own, func(pods *index.Entry) bool { return ns.Root(pods).Kind.Batch })
	_, _, mixed := backendsOf(ns.View, e, nil).unserved()
	jobs = slices.DeleteFunc(jobs, func(job *index.Entry) bool { return strings.HasPrefix(job.Hook, "test") || slices.Contains(mixed, job) })
	var found []validate.Finding
	for i, job := range jobs {
		if ns.Most > 0 && i == ns.Most {
			found[i-1].Detail.More = len(jobs) - i
			break
		}
		cause := fmt.Sprintf("%s also sends traffic to the pods of %s while they run: its selector %s matches them.", e.Ref, job.Ref, e.Selector)
		found = append(found, validate.NewFinding(RuleJobPods, Note, e, job, cause, validate.Fix{Text: "give those pods other labels"}))
	}
	return found
}

func pin(ns namespace, e *index.Entry) []validate.Finding {
	if e.Owner != nil || !e.Added.Has(index.Pin) || !e.Kind.FixedSelector {
		return nil
	}
	label := index.Label{Key: ns.LabelKey(), Value: e.Mark}
	return []validate.Finding{validate.NewFinding(RulePin, Note, e, nil, fmt.Sprintf("%s depends on berth, which pinned its selector with %s.", e.Ref, label),
		validate.Fix{Text: "a selector cannot change, so before you stop using berth, write that label into its selector and pod template", Label: label})}
}
