package audit

import (
	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/validate"
)

// The rules that only the CLI has.
const (
	RuleNoMatch    validate.Rule = "no-match"
	RuleJobPods    validate.Rule = "job-pods"
	RuleNameClash  validate.Rule = "name-clash"
	RulePin        validate.Rule = "pin"
	RuleObjectWait validate.Rule = "object-wait"
	RuleUnreadable validate.Rule = "unreadable"
)

// Describe says in a sentence what a rule finds.
func Describe(rule validate.Rule) string {
	switch rule {
	case validate.RuleService:
		return "A Service reaches another release's pods."
	case validate.RuleDisruptionBudget:
		return "A PodDisruptionBudget covers another release's pods."
	case validate.RuleWorkload:
		return "A workload's selector covers another release's pods."
	case validate.RuleNetworkPolicy:
		return "A NetworkPolicy applies to another release's pods."
	case validate.RuleLabel:
		return "A pod template's label names something other than its release."
	case validate.RuleUnowned:
		return "An object of no release overlaps a release."
	case waitrule.RuleAnnotation:
		return "A wait annotation is not valid, or has no effect."
	case waitrule.RuleCycle:
		return "A workload waits, in the end, for itself."
	case waitrule.RuleHook:
		return "A hook and a workload each hold up the other."
	case waitrule.RuleTTL:
		return "An awaited Job will be deleted."
	case RuleNoMatch:
		return "A selector matches nothing."
	case RuleJobPods:
		return "A Service also selects the pods of its release's Job."
	case RuleNameClash:
		return "Two releases have an object of the same name."
	case RulePin:
		return "A workload's selector depends on a label that berth adds."
	case RuleObjectWait:
		return "Pods depend on berth's controller to start."
	case RuleUnreadable:
		return "A kind could not be listed."
	}
	return string(rule)
}
