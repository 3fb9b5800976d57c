package explain

import (
	"cmp"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// policyFor returns a policy that asks only these rules. Where traffic goes does not depend on the namespace's
// mode or levels, so those hide nothing. The exceptions are the two rules that go by signs and have no proof.
func (ns *namespace) policyFor(rules ...validate.Rule) validate.Policy {
	configured := ns.cluster.Policy.With(ns.inventory.Settings(ns.name))
	p := configured.In(validate.ModeEnforce)
	p.SwitchedOff = configured.Mode == validate.ModeOff
	p.InExplain = true
	p.Levels = validate.Levels{}
	for _, rule := range validate.Rules() {
		goesBySigns := rule == validate.RuleMixedBackends || rule == validate.RuleUnownedOverlap
		isTurnedOff := goesBySigns && configured.Levels[rule] == validate.Off
		if isTurnedOff || !slices.Contains(rules, rule) {
			p.Levels[rule] = validate.Off
		}
	}
	return p
}

// findings are what the engine has found about one object.
type findings []validate.Finding

// first returns a finding of the first of these rules that has one, or nil.
func (all findings) first(rules ...validate.Rule) *validate.Finding {
	for _, rule := range rules {
		if i := slices.IndexFunc(all, func(f validate.Finding) bool { return f.Rule == rule }); i >= 0 {
			return &all[i]
		}
	}
	return nil
}

// about returns the findings whose pods are those of one workload.
func (all findings) about(workload *index.Entry) findings {
	return slices.DeleteFunc(slices.Clone(all), func(f validate.Finding) bool { return f.Detail.Pods != workload.Ref })
}

// nearMiss returns the finding that a selector matches nothing, provided that some pods nearly match.
// Without such pods the engine makes that finding a mere note.
func (all findings) nearMiss() *validate.Finding {
	if f := all.first(validate.RuleNoMatch); f != nil && f.Level != validate.Note {
		return f
	}
	return nil
}

// serviceFindings asks the engine about a Service.
func (ns *namespace) serviceFindings(service *index.Entry) findings {
	policy := ns.policyFor(validate.RuleService, validate.RuleUnowned, validate.RuleCutOff, validate.RuleStaysNarrowed)
	return slices.Concat(validate.Selector(ns.view, service, policy).Findings, ns.auditFindings(service.Ref))
}

// auditFindings returns the findings, about one Service or waiting workload, of the rules that only an audit asks.
func (ns *namespace) auditFindings(ref object.Ref) findings {
	if ns.audited == nil {
		ns.audited = map[object.Ref][]validate.Finding{}
		policy := ns.policyFor(validate.RuleNoMatch, validate.RuleMissingLabel, validate.RuleJobPods,
			validate.RuleMixedBackends, validate.RuleUnownedOverlap, validate.RuleWaitCycle)
		for _, f := range validate.Audit(ns.view, ns.inventory.Scope(), policy).Findings {
			subject := cmp.Or(f.Detail.Selector, f.Detail.Pods)
			ns.audited[subject] = append(ns.audited[subject], f)
		}
	}
	return ns.audited[ref]
}

// leftOutFinding returns the engine's finding that berth keeps a workload out of another release's Service, or nil.
func (ns *namespace) leftOutFinding(workload *index.Entry) *validate.Finding {
	all := validate.Audit(ns.view, ns.inventory.Scope(), ns.policyFor(validate.RuleLeftOut)).Findings
	return findings(all).about(workload).first(validate.RuleLeftOut)
}

// crossing returns the engine's finding that a Service must not reach a Pod of another release, or nil.
func (s *service) crossing(pod *object.Document) *validate.Finding {
	podsRelease := s.ns.entryOf(pod).Release
	for i, f := range s.findings {
		isAboutPod := slices.ContainsFunc(f.AllPods(), func(pods validate.ObjectRef) bool { return pods.Release == podsRelease.Name })
		if f.Rule == validate.RuleService && isAboutPod {
			return &s.findings[i]
		}
	}
	return nil
}
