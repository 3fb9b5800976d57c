package engine

import (
	"slices"

	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// Note is the level of a finding that the webhook would neither refuse nor warn about.
const Note validate.Level = "note"

// rule is a kind of finding, and the check for it. One with no check is found by the row above.
type rule struct {
	name  validate.Rule
	about string
	// level, if set, is its default level, and lets users set another. Its check is not run while
	// that is off, and asks Policy.level before it refuses. pkg/validate has its own rules' defaults.
	level validate.Level
	// object judges an object by itself, for Admit and Inspect alike. stored is nil but for an update.
	object func(e *index.Entry, stored *index.Document, p Policy) []validate.Finding
	// A check that needs the namespace has write for Admit, stands for Inspect, or both.
	write  func(index.View, Write, Policy) validate.Report
	stands func(namespace) []validate.Finding
}

// rules is every rule, in the order of their findings. A new one is a file and a row.
var rules = []rule{
	{name: validate.RuleService, about: "A Service reaches another release's pods.", write: collisionsOfWrite, stands: each(collisions)},
	{name: validate.RuleDisruptionBudget, about: "A PodDisruptionBudget covers another release's pods."},
	{name: validate.RuleWorkload, about: "A workload's selector covers another release's pods."},
	{name: validate.RuleNetworkPolicy, about: "A NetworkPolicy applies to another release's pods."},
	{name: validate.RuleLabel, about: "A pod template's label names something other than its release."},
	{name: validate.RuleUnowned, about: "An object of no release overlaps a release."},
	{name: RuleReleaseRequired, about: "A workload or Service names no release.", level: validate.Off, object: lacksRelease},
	{name: RuleShareWith, about: "A list of releases to share with is too long.", object: oversharing},
	{name: RuleWaiver, about: "A waiver cannot be read.", object: faultyWaiver},
	{name: RuleLevels, about: "A Namespace's levels cannot be read.", write: levelsOfWrite, stands: standingLevels},
	{name: RuleMixedBackends, about: "A Service reaches workloads that cannot be meant as one.", level: validate.Warn, write: mixedOfWrite, stands: each(mixedBackends)},
	{name: RuleUnownedOverlap, about: "Two applications with no release reach each other's pods.", level: validate.Warn, stands: each(unownedOverlap)},
	{name: RuleMonitor, about: "A ServiceMonitor or PodMonitor also scrapes another release.", level: validate.Warn, stands: monitors},
	{name: RuleNoMatch, about: "A selector matches nothing.", stands: each(noMatch)},
	{name: RuleJobPods, about: "A Service also selects the pods of its release's Job.", stands: each(jobPods)},
	{name: RulePin, about: "A workload's selector depends on a label that berth adds.", stands: each(pin)},
	{name: waitrule.RuleAnnotation, about: "A wait annotation is not valid, or has no effect.", write: waitsOfWrite, stands: standingWaits},
	{name: waitrule.RuleCycle, about: "A workload waits, in the end, for itself."},
	{name: waitrule.RuleSidecar, about: "A Pod lacks a container that it waits for."},
	{name: waitrule.RuleHook, about: "A hook and a workload each hold up the other."},
	{name: waitrule.RuleFinished, about: "A new revision waits for a Job that has already finished."},
	{name: RuleObjectWait, about: "Pods depend on berth's controller to start.", stands: each(objectWait)},
}

func (r rule) off(p Policy) bool { return r.level != "" && p.Levels[r.name] == validate.Off }

// Admitting returns the rules that can refuse a write or warn of it.
func Admitting() (names []validate.Rule) {
	for _, r := range rules {
		if r.write != nil || r.stands == nil {
			names = append(names, r.name)
		}
	}
	return names
}

// Describe says in a sentence what a rule finds. It returns "" for one that is not the engine's.
func Describe(name validate.Rule) string {
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.name == name }); i >= 0 {
		return rules[i].about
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
