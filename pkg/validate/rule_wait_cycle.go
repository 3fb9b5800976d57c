package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/wait"
)

// RuleWaitCycle is the name of the rule in this file.
const RuleWaitCycle Rule = "wait-cycle"

var waitCycleRule = definition{
	name:        RuleWaitCycle,
	description: "A workload waits for itself, directly or through other workloads.",
	remedy:      "Remove one of the targets in the cycle from berth.dev/wait-for.",
	level:       Enforce,
	checkWrite:  checkCycleWrite,
	checkState:  checkCycleState,
}

// checkCycleWrite refuses a write that closes a cycle.
func checkCycleWrite(c writeCheck) []problem {
	waiter, stored := c.entry, c.write.Stored
	if isAuthoredService(waiter) {
		return c.cycleThroughService()
	}
	if !c.isWaiter() {
		return nil
	}
	path := findCycle(c.view, waiter)
	switch {
	case path == nil:
		return nil
	case stored == nil:
		return c.cycleProblem(path, refuse, "")
	case findCycle(c.view, index.NewEntry(stored.Object)) != nil:
		return c.cycleProblem(path, neverRefuse, "")
	case slices.ContainsFunc(path[1:], func(l link) bool { return l.waiter.Release.Value == waiter.Release.Value }):
		// An upgrade that reverses a wait writes one of the two workloads first. The old wait of the other is about to go.
		return c.cycleProblem(path, neverRefuse, ", unless this deploy goes on to end one of the other waits")
	default:
		return c.cycleProblem(path, refuse, "")
	}
}

// checkCycleState reports a cycle once, for its first workload by name.
func checkCycleState(c stateCheck) []problem {
	if !c.isWaiter() {
		return nil
	}
	waiter := c.entry
	isSubject := func(l link) bool { return l.waiter == waiter }
	hasReportedIt := func(l link) bool {
		return index.ByName(l.waiter, waiter) < 0 && slices.ContainsFunc(findCycle(c.view, l.waiter), isSubject)
	}
	path := findCycle(c.view, waiter)
	if path == nil || slices.ContainsFunc(path, hasReportedIt) {
		return nil
	}
	return c.cycleProblem(path, refuseIf(waiter.Owner == nil), "")
}

// cycleThroughService only warns if a written Service closes a cycle. It is an annotation that needs to change,
// and berth's own narrowing of the Service must never be refused.
func (c writeCheck) cycleThroughService() []problem {
	service := c.entry
	waitsForNothing := func(e *index.Entry) bool { return c.view.Root(e).WaitFor == "" }
	if c.view.Matching(*service.Selector).Any(waitsForNothing) {
		return nil
	}
	g := graph{view: c.view, written: service}
	for _, backend := range g.selectedBy(*service.Selector) {
		path := g.cycle(backend)
		if slices.ContainsFunc(path, func(l link) bool { return g.service(service.Namespace, l.target) == service }) {
			return c.cycleProblem(path, neverRefuse, "")
		}
	}
	return nil
}

// cycleProblem describes a cycle. unless is a clause that ends the description of a cycle through several workloads, or "".
func (s subject) cycleProblem(path []link, r refusal, unless string) []problem {
	first := path[0]
	if len(path) == 1 {
		why := map[wait.Kind]string{wait.Service: "which only it serves", wait.Release: "which it is part of"}[first.target.Kind]
		p := waitProblem(first.waiter, r, fmt.Sprintf("waits for %s, %s, so its pods could never start.", first.target, cmp.Or(why, "which is itself")),
			"remove that target from "+wait.ForAnnotation)
		p.restsOn = graph{view: s.view}.service(first.waiter.Namespace, first.target)
		return []problem{p}
	}
	const maxLinks = 12
	var clauses []string
	for _, l := range path[:min(len(path), maxLinks)] {
		clause := "waits for " + l.target.String()
		if object.TargetKind(l.target) == nil {
			clause += fmt.Sprintf(" (%s)", l.next)
		}
		clauses = append(clauses, clause)
	}
	if len(path) > maxLinks {
		clauses = append(clauses, fmt.Sprintf("leads back in %d more steps", len(path)-maxLinks))
	}
	p := waitProblem(first.waiter, r, strings.Join(clauses, ", which ")+": a cycle, in which no pod could start"+unless+".",
		"remove one of these targets from "+wait.ForAnnotation)
	p.restsOn = first.next
	return []problem{p}
}
