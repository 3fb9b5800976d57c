package validate

// RuleService is the name of the rule in this file.
const RuleService Rule = "service"

var serviceRule = definition{
	name:        RuleService,
	description: "A Service selects the pods of another release, and so sends part of its traffic there.",
	remedy:      `Run "berth adopt" for the release of the Service, or add a label that only its own pods have to its selector. If the Service is meant to reach both releases, annotate it with berth.dev/share-with.`,
	level:       Enforce,
	checkWrite:  func(c writeCheck) []problem { return c.checkCollisions(RuleService) },
	checkState:  func(c stateCheck) []problem { return c.checkCollisions(RuleService) },
	watched:     true,
}
