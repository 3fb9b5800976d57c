package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleEviction is the name of the rule in this file.
const RuleEviction Rule = "eviction"

var evictionRule = definition{
	name:        RuleEviction,
	description: "A PodDisruptionBudget can never allow an eviction, so a node cannot be drained.",
	remedy:      "Keep each pod under one budget, and keep the pods of Jobs and DaemonSets out of a budget that has maxUnavailable or a percentage.",
	level:       Warn,
	checkWrite:  checkEvictionWrite,
	checkState: func(c stateCheck) []problem {
		if c.entry.Kind != object.PodDisruptionBudget {
			return nil
		}
		return checkBudgets(c.terms(object.OwnSelector))
	},
}

// checkEvictionWrite checks a written budget, or the first few budgets over written pods, since Helm sends budgets before their pods.
func checkEvictionWrite(c writeCheck) []problem {
	if c.entry.Kind == object.PodDisruptionBudget {
		return checkBudgets(c.terms(object.OwnSelector))
	}
	if !c.entry.HasPods || c.entry.Owner != nil || c.changesNothingRead() {
		return nil
	}
	var selectors []termCheck
	budgets := c.budgetsOver(c.entry)
	for _, budget := range budgets[:min(len(budgets), MaxFindings)] {
		selectors = append(selectors, c.termsOf(budget, object.OwnSelector)...)
	}
	return checkBudgets(selectors)
}

func checkBudgets(selectors []termCheck) []problem {
	return append(checkEach(selectors, coversUncountedPods), checkEach(selectors, sharesPodsWithBudget)...)
}

// budgetsOver returns the budgets that cover some pods, with the subject in place of the stored budget of its name.
func (s subject) budgetsOver(pods *index.Entry) []*index.Entry {
	budgets := s.view.Selecting(pods.PodLabels).Sorted(func(e *index.Entry) bool {
		return e.Kind == object.PodDisruptionBudget && e.Ref != s.entry.Ref && s.isLatest(e)
	})
	if e := s.entry; e.Kind == object.PodDisruptionBudget && e.Selector != nil && e.Selector.Matches(pods.PodLabels) {
		budgets = append(budgets, e)
	}
	return budgets
}

// involvesSubject reports whether the subject is the budget or the pods. A write to pods is not told of a budget's other pods.
func (t *termCheck) involvesSubject(pods *index.Entry) bool {
	return t.holder == t.entry || pods == t.entry
}

// coversUncountedPods finds a budget that needs to know how many pods are wanted, over pods whose workload has no number of replicas.
func coversUncountedPods(t *termCheck) []problem {
	if !t.holder.NeedsReplicaCount {
		return nil
	}
	// A drain leaves a DaemonSet's pods in place, so they do harm only if the budget covers other pods too.
	coversEvictablePods := t.targets(*t.Selector).Any(func(e *index.Entry) bool { return t.view.Root(e).Kind != object.DaemonSet })
	uncounted := t.reached(*t.Selector, func(e *index.Entry) bool {
		if !t.involvesSubject(e) || !t.hasReplicas(e) {
			return false
		}
		kind := t.view.Root(e).Kind
		if kind == object.DaemonSet {
			return coversEvictablePods
		}
		return kind.Batch
	})
	if len(uncounted) == 0 {
		return coversFinishedPods(t)
	}
	return unintendedPods(uncounted, func() string {
		return fmt.Sprintf("%s allows no eviction while it covers pods of %s: with maxUnavailable or a percentage, "+
			"it needs a number of replicas, which those lack. Its selector %.200s matches them.", t.holder.Ref, firstNames(uncounted), t.Selector)
	})
}

// coversFinishedPods finds such a budget over a Job's finished Pod. Kubernetes asks for the replicas of every Pod's owner, whatever the Pod's phase.
func coversFinishedPods(t *termCheck) []problem {
	for _, pod := range t.scope.FinishedPods[t.namespace] {
		if !t.Selector.Matches(pod.PodLabels) {
			continue
		}
		pods := index.NewEntry(pod)
		if job := t.view.Get(object.Job, pod.Owner.Name); job != nil {
			pods = t.view.Root(job)
		}
		cause := fmt.Sprintf("%s allows no eviction while it covers %s, although that Pod has finished: with maxUnavailable or a percentage, "+
			"the budget needs a number of replicas, which Job %.253q lacks. Its selector %.200s matches the Pod.", t.holder.Ref, pod.Ref, pod.Owner.Name, t.Selector)
		return []problem{{pods: pods, words: saying(cause, Fix{Text: "delete the finished Pods, and give the Job's pods labels that the budget does not select"})}}
	}
	return nil
}

// sharesPodsWithBudget finds pods that are under a second budget, which the API server will not evict.
// A second budget of another release is a collision, and is left to the rule disruption-budget.
func sharesPodsWithBudget(t *termCheck) []problem {
	var found []problem
	var offenders []string
	for _, pods := range t.reached(*t.Selector, func(e *index.Entry) bool { return !e.Temporary && t.involvesSubject(e) }) {
		for _, other := range t.budgetsOver(pods) {
			if !t.reportsPairWith(other) || ofTwoReleases(t.holder, other) {
				continue
			}
			offenders = append(offenders, pods.String()+" under "+other.String())
			if found == nil {
				cause := fmt.Sprintf("The pods of %s cannot be evicted, so their nodes cannot be drained: both %s and %s cover them.", pods.Ref, other.Ref, t.holder.Ref)
				found = []problem{{pods: pods, offenders: func() []string { return offenders }, words: saying(cause)}}
			}
		}
	}
	return found
}

// reportsPairWith makes sure that two budgets are reported once: for the one that is being written, or else for the later one by name.
func (t *termCheck) reportsPairWith(other *index.Entry) bool {
	if t.write != nil && t.holder == t.entry {
		return other != t.holder
	}
	return other.Name < t.holder.Name
}
