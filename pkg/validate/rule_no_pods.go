package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleNoPods is the name of the rule in this file.
const RuleNoPods Rule = "no-pods"

var noPodsRule = definition{
	name:        RuleNoPods,
	description: "A Service whose selector has berth's label has no ready pod, and would have some without that label.",
	remedy:      `Run "berth explain" on the Service, to find out why its own pods are not ready.`,
	level:       Warn,
	checkWrite: func(c writeCheck) []problem {
		if c.entry.Kind != object.Service || !c.entry.Added.Has(object.Narrow) {
			return nil
		}
		if !c.write.DryRun && !c.changesAuthorsSelector() {
			return nil // A deploy has nothing to do with pods that are down.
		}
		return c.noReadyPods()
	},
	checkState: func(c stateCheck) []problem {
		if c.inAudit {
			return nil // An audit is about how objects are set up, and readiness changes by the minute.
		}
		return c.noReadyPods()
	},
	watched: true,
}

// changesAuthorsSelector reports whether an update changes the selector, apart from berth's label. The new object must have a selector.
func (c writeCheck) changesAuthorsSelector() bool {
	stored, key := c.write.Stored, c.view.LabelKey()
	return stored != nil && stored.Selector != nil && !stored.AuthorsSelector(key).Equal(c.entry.AuthorsSelector(key))
}

func (s subject) noReadyPods() []problem {
	e := s.entry
	if e.Kind != object.Service || !e.Added.Has(object.Narrow) {
		return nil
	}
	isEndpoint := func(pod *index.Entry) bool { return pod.IsEndpointOf(&e.Object) }
	written := e.AuthorsSelector(s.view.LabelKey())
	if s.view.Matching(*e.Selector).Any(isEndpoint) || !s.view.Matching(written).Any(isEndpoint) {
		return nil
	}
	if _, stays := s.keptNarrowing(); !stays {
		return nil
	}
	return problemWith(e, refuseIfNew, fmt.Sprintf("%s (release %s) has no endpoints: %s.%s", e.Ref, e.Release, s.whyNoPodIsReady(), s.explainHint(e)))
}

// whyNoPodIsReady returns a clause about the workloads that the subject selects.
func (s subject) whyNoPodIsReady() string {
	own := s.view.Roots(s.view.Matching(*s.entry.Selector), nil)
	withReplicas := slices.DeleteFunc(slices.Clone(own), func(workload *index.Entry) bool { return workload.ScaledToZero })
	switch {
	case len(own) == 0:
		return fmt.Sprintf("no pod has the label %s, which berth added to its selector", s.berthsLabel(s.entry.AddedValue))
	case len(withReplicas) == 0:
		return firstNames(own) + " has no replicas"
	default:
		return fmt.Sprintf("the pods of %s are not ready", firstNames(withReplicas))
	}
}
