package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/narrow"
	"github.com/berth-project/berth/pkg/object"
)

// RuleMissingLabel is the name of the rule in this file.
const RuleMissingLabel Rule = "missing-label"

// While berth is on, it leaves no pods without the label, unless widening the selector would reach another release.
// So this rule mostly finds what was written while berth was absent.
var missingLabelRule = definition{
	name:        RuleMissingLabel,
	description: "A selector has berth's label, and pods of its own release lack that label.",
	remedy:      `Run "berth adopt" for the release, which restarts those workloads with the label, or add the label to their pod templates.`,
	level:       Enforce,
	checkState:  checkMissingLabel,
}

// checkMissingLabel fails an audit if running pods are left out. If only a template lacks the label, it warns.
func checkMissingLabel(c stateCheck) []problem {
	selector := c.entry
	unlabelled := narrow.UnlabelledPods(c.view, selector)
	if len(unlabelled) == 0 || c.cutOffFrom(selector) != nil {
		return nil
	}
	label := c.berthsLabel(selector.AddedValue)
	workloads := c.view.Roots(index.Among(unlabelled), nil)
	podsAreLeftOut := slices.ContainsFunc(unlabelled, func(e *index.Entry) bool { return e.Kind == object.Pod })
	cause := fmt.Sprintf("%s (release %s) will not select the next pods of %s: berth narrowed it to %s, and their template lacks that label.",
		selector.Ref, selector.Release, firstNames(workloads), label)
	if podsAreLeftOut {
		cause = fmt.Sprintf("%s (release %s) does not select the pods of %s: berth narrowed it to %s, and they lack that label.",
			selector.Ref, selector.Release, firstNames(workloads), label)
	}
	if other := narrow.ForStored(c.view, selector, false).WouldCross; other != nil {
		cause += fmt.Sprintf(" berth cannot widen the selector, because it would then reach %s (release %s).", other.Ref, other.Release)
	}
	fixes := c.giveLabel(workloads, label)
	if moved := narrow.MovedWorkload(c.view, selector); moved != nil && c.berthIsOn() {
		cause += fmt.Sprintf(" %s keeps the label value of its earlier release for as long as it exists.", moved.Ref)
		fixes = replaceMoved(moved)
	}
	return []problem{{selector: selector, pods: workloads[0], refusal: refuseIf(podsAreLeftOut), words: saying(cause, fixes...)}}
}

func (s subject) berthIsOn() bool { return !s.policy.NotInstalled && !s.policy.SwitchedOff }

// giveLabel returns the ways to get berth's label onto the pods of some workloads.
func (s subject) giveLabel(workloads []*index.Entry, label object.Label) (fixes []Fix) {
	if slices.ContainsFunc(workloads, hasFixedPodLabels) {
		return nil
	}
	if s.berthIsOn() && canBeAdopted(workloads) {
		fixes = append(fixes, runAdopt(s.entry, s.berthsLabel(s.entry.Release.Value)))
	}
	return append(fixes, Fix{fmt.Sprintf("add %s to the pods of %s", label, firstNames(workloads)), labelPodsSteps(workloads, label)})
}

// replaceMoved returns the way to give a moved workload's pods the value of their present release, while the old pods still serve.
// There is one only for a Deployment. Under a new name, a StatefulSet would lose its volumes, and a DaemonSet would run twice on each node.
func replaceMoved(moved *index.Entry) []Fix {
	if moved.Kind != object.Deployment || moved.Owner != nil {
		return nil
	}
	return []Fix{{fmt.Sprintf("deploy %s under a new name, and then delete the old one", moved.Ref), []Step{{Do: DeployUnderNewName, On: moved.Ref}}}}
}
