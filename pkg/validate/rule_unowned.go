package validate

// RuleUnowned is the name of the rule in this file.
const RuleUnowned Rule = "unowned"

var unownedRule = definition{
	name:        RuleUnowned,
	description: "A release's selector matches pods that name no release, or a selector that names no release matches a release's pods.",
	remedy:      "If the object is part of that release, annotate it with berth.dev/release. If a selector is meant to reach several releases, annotate it with berth.dev/share-with.",
	level:       Warn,
	checkWrite:  func(c writeCheck) []problem { return c.checkCollisions(RuleUnowned) },
	checkState:  func(c stateCheck) []problem { return c.checkCollisions(RuleUnowned) },
	watched:     true,
}
