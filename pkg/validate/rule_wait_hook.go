package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/wait"
)

// RuleWaitHook is the name of the rule in this file.
const RuleWaitHook Rule = "wait-hook"

// The wait runs against the order in which Helm or Argo CD creates a release. Only an audit
// of manifests can see that, because the awaited object never reaches the cluster.
var waitHookRule = definition{
	name:        RuleWaitHook,
	description: "A wait runs against the order in which Helm or Argo CD creates hooks, so the install never ends.",
	remedy:      "Make the hook an ordinary object, or move it to the other side of the install.",
	level:       Note,
	checkState:  checkHookDeadlocks,
}

func checkHookDeadlocks(c stateCheck) (problems []problem) {
	if !c.isWaiter() {
		return nil
	}
	waiter, g := c.entry, graph{view: c.view}
	for _, t := range waiter.Targets() {
		awaited := g.service(waiter.Namespace, t)
		if kind := object.TargetKind(t); kind != nil {
			awaited = g.get(kind, t.Name)
		}
		if !t.Optional && awaited != nil && !ofTwoReleases(waiter, awaited) {
			problems = append(problems, hookDeadlock(waiter, t, awaited)...)
		}
	}
	return problems
}

func hookDeadlock(waiter *index.Entry, t wait.Target, awaited *index.Entry) []problem {
	waiterPhase, waiterHook := waiter.Hook.Phase()
	awaitedPhase, awaitedHook := awaited.Hook.Phase()
	switch {
	case waiterPhase == object.BeforeInstall && awaitedPhase > object.BeforeInstall:
		return []problem{waitProblem(waiter, refuseIfNew, fmt.Sprintf("is a %s hook and waits for %s, which is not created until that hook "+
			"has finished: a deadlock on install.", waiterHook, t), "make the hook run after the install", "make it an ordinary object")}
	case waiterPhase == object.OnInstall && awaitedPhase == object.AfterInstall && !waiter.Kind.Batch:
		return []problem{waitProblem(waiter, refuseIfNew, fmt.Sprintf(`waits for %s, a %s hook, which "helm --wait", Flux and Argo CD do not create `+
			"until these pods are ready: a deadlock on install.", t, awaitedHook), "make it an ordinary object, or a hook that runs before the install")}
	default:
		return nil
	}
}
