package engine

import (
	"slices"

	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// The rules that never refuse or warn.
const (
	RuleNoMatch    validate.Rule = "no-match"
	RuleJobPods    validate.Rule = "job-pods"
	RulePin        validate.Rule = "pin"
	RuleObjectWait validate.Rule = "object-wait"
)

// Note is the level of a finding that the webhook would neither refuse nor warn about.
const Note validate.Level = "note"

// rule is one check, with the names of what it finds.
type rule struct {
	finds map[validate.Rule]string
	// level, if set, is the default level of what it finds, and lets users set another. The check
	// asks Policy.judging().Level for the one that counts. pkg/validate has its own rules' defaults.
	level validate.Level
	// write judges a write, and stands a namespace. Either may be nil.
	write  func(index.View, Write, Policy) validate.Report
	stands func(namespace) []validate.Finding
}

// rules is every check, in the order of their findings. A new one is a file and a row.
var rules = []rule{
	{write: collisionsOfWrite, stands: each(collisions), finds: map[validate.Rule]string{
		validate.RuleService:          "A Service reaches another release's pods.",
		validate.RuleDisruptionBudget: "A PodDisruptionBudget covers another release's pods.",
		validate.RuleWorkload:         "A workload's selector covers another release's pods.",
		validate.RuleNetworkPolicy:    "A NetworkPolicy applies to another release's pods.",
		validate.RuleLabel:            "A pod template's label names something other than its release.",
		validate.RuleUnowned:          "An object of no release overlaps a release.",
	}},
	{write: releaseOfWrite, stands: each(standingRelease), level: validate.Off, finds: map[validate.Rule]string{
		RuleReleaseRequired: "A workload or Service names no release.",
	}},
	{write: sharingOfWrite, stands: each(sharing), finds: map[validate.Rule]string{RuleShareWith: "A list of releases to share with is too long."}},
	{write: waiversOfWrite, stands: each(standingWaivers), finds: map[validate.Rule]string{RuleWaiver: "A waiver cannot be read."}},
	{write: levelsOfWrite, stands: standingLevels, finds: map[validate.Rule]string{RuleLevels: "A Namespace's levels cannot be read."}},
	{write: mixedOfWrite, stands: each(mixedBackends), level: validate.Warn, finds: map[validate.Rule]string{
		RuleMixedBackends: "A Service reaches workloads that cannot be meant as one.",
	}},
	{stands: each(unownedOverlap), level: validate.Warn, finds: map[validate.Rule]string{
		RuleUnownedOverlap: "Two applications with no release reach each other's pods.",
	}},
	{stands: monitors, level: validate.Warn, finds: map[validate.Rule]string{
		RuleMonitor: "A ServiceMonitor or PodMonitor also scrapes another release.",
	}},
	{stands: each(noMatch), finds: map[validate.Rule]string{RuleNoMatch: "A selector matches nothing."}},
	{stands: each(jobPods), finds: map[validate.Rule]string{RuleJobPods: "A Service also selects the pods of its release's Job."}},
	{stands: each(pin), finds: map[validate.Rule]string{RulePin: "A workload's selector depends on a label that berth adds."}},
	{write: waitsOfWrite, stands: standingWaits, finds: map[validate.Rule]string{
		waitrule.RuleAnnotation: "A wait annotation is not valid, or has no effect.",
		waitrule.RuleCycle:      "A workload waits, in the end, for itself.",
		waitrule.RuleSidecar:    "A Pod lacks a container that it waits for.",
		waitrule.RuleHook:       "A hook and a workload each hold up the other.",
		waitrule.RuleFinished:   "A new revision waits for a Job that has already finished.",
	}},
	{stands: each(objectWait), finds: map[validate.Rule]string{RuleObjectWait: "Pods depend on berth's controller to start."}},
}

// Describe says in a sentence what a rule finds. It returns "" for one that is not the engine's.
func Describe(name validate.Rule) string {
	for _, r := range rules {
		if text, ok := r.finds[name]; ok {
			return text
		}
	}
	return ""
}

// Gravity ranks a finding: refusals are the gravest, and what depends on berth, which is no
// fault, the least grave.
func Gravity(f validate.Finding) int {
	if f.Rule == RulePin || f.Rule == RuleObjectWait {
		return -1
	}
	return slices.Index([]validate.Level{Note, validate.Warn, validate.Enforce}, f.Level)
}
