package validate

import (
	"fmt"
	"slices"
)

// RuleWorkload is the name of the rule in this file.
const RuleWorkload Rule = "workload"

// Without pins, the default level of this rule is warn: see Policy.toleratesOverlap.
var workloadRule = definition{
	name:        RuleWorkload,
	description: "A workload's own selector also matches the pods of another release.",
	remedy:      "Add a label that names the release to the selector and the pod template, before the workload is first deployed. A running Deployment needs a successor under a new name.",
	level:       Enforce,
	checkWrite:  checkWorkloadWrite,
	checkState:  func(c stateCheck) []problem { return c.checkCollisions(RuleWorkload) },
	watched:     true,
}

// checkWorkloadWrite keeps it short where the rule only warns. Without pins, every second install of a chart has
// this overlap. So only the write that brings the overlap is told, or a dry run, and in one sentence.
func checkWorkloadWrite(c writeCheck) []problem {
	if !c.policy.toleratesOverlap() {
		return c.checkCollisions(RuleWorkload)
	}
	found := c.collisions(c.finder(RuleWorkload))
	if !c.write.DryRun {
		found = slices.DeleteFunc(found, func(overlap collision) bool { return overlap.existed })
	}
	if len(found) == 0 {
		return nil
	}
	overlap := found[0]
	if i := slices.IndexFunc(found, func(overlap collision) bool { return overlap.selector == c.entry }); i >= 0 {
		overlap = found[i] // The writer's own selector is the better one to name.
	}
	workload := c.view.Root(overlap.pods)
	cause := fmt.Sprintf("The selector of %s also matches the pods of %s (%s). That misleads autoscalers, but no Service.",
		overlap.selector.Ref, workload.Ref, whose(overlap.pods.Release))
	return []problem{{selector: overlap.selector, pods: workload, refusal: neverRefuse, words: saying(cause)}}
}
