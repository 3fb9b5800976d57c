package validate

// RuleDisruptionBudget is the name of the rule in this file.
const RuleDisruptionBudget Rule = "disruption-budget"

// A pod under two budgets cannot be evicted, so its node cannot be drained.
var disruptionBudgetRule = definition{
	name:        RuleDisruptionBudget,
	description: "A PodDisruptionBudget selects the pods of another release.",
	remedy:      `Run "berth adopt" for the release of the budget, or add a label that only its own pods have to its selector. If the budget is meant to cover both releases, annotate it with berth.dev/share-with.`,
	level:       Enforce,
	checkWrite:  func(c writeCheck) []problem { return c.checkCollisions(RuleDisruptionBudget) },
	checkState:  func(c stateCheck) []problem { return c.checkCollisions(RuleDisruptionBudget) },
	watched:     true,
}
