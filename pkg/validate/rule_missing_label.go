package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/narrow"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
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
	return []problem{{selector: selector, pods: workloads[0], refusal: refuseIf(podsAreLeftOut), words: saying(cause, c.giveLabel(workloads, label)...)}}
}

// giveLabel returns the ways to get berth's label onto the pods of some workloads.
func (s subject) giveLabel(workloads []*index.Entry, label object.Label) (fixes []Fix) {
	if slices.ContainsFunc(workloads, hasFixedPodLabels) {
		return nil
	}
	berthIsOn := !s.policy.NotInstalled && !s.policy.SwitchedOff
	if i := slices.IndexFunc(workloads, func(workload *index.Entry) bool { return workload.KeepsOtherValueThan(label) }); i >= 0 && berthIsOn {
		moved := workloads[i]
		text := fmt.Sprintf("delete %s and deploy it again in release %s, because until then it keeps the label value of its earlier release", moved.Ref, moved.Release.Value)
		return []Fix{{text, []Step{{DeployAgainWith, moved.Ref, object.Label{Key: release.Annotation, Value: moved.Release.Value}}}}}
	}
	if berthIsOn && canBeAdopted(workloads) {
		fixes = append(fixes, runAdopt(s.entry, s.berthsLabel(s.entry.Release.Value)))
	}
	return append(fixes, Fix{fmt.Sprintf("add %s to the pods of %s", label, firstNames(workloads)), labelPodsSteps(workloads, label)})
}
