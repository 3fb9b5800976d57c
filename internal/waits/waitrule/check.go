// Package waitrule finds waits that are misspelt or can never end. It does no I/O: the webhook calls
// Check, and the CLI calls Annotations, Audit and Edges.
package waitrule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-project/berth/internal/waits/inject"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// The rules. In their findings, Pods is the object that waits.
const (
	RuleAnnotation validate.Rule = "wait"          // an annotation is not valid, or has no effect
	RuleCycle      validate.Rule = "wait-cycle"    // a workload waits, in the end, for itself
	RuleSidecar    validate.Rule = "wait-sidecar"  // a Pod lacks a container that it asks for
	RuleFinished   validate.Rule = "wait-finished" // a new revision waits for a Job that an earlier one did
	RuleHook       validate.Rule = "wait-hook"     // a hook and a workload each hold up the other
)

// Rules returns every rule.
func Rules() []validate.Rule {
	return []validate.Rule{RuleAnnotation, RuleCycle, RuleSidecar, RuleFinished, RuleHook}
}

// Check judges a create (stored is nil) or an update of any kind, after mutation, and returns refusals
// first. A fault that is already stored only warns. A controlled object is refused for one thing
// alone: a Pod that lacks its sidecar, so that its controller tries again.
func Check(v index.View, doc, stored *index.Document, p validate.Policy, cluster inject.Cluster) []validate.Finding {
	ownersConcern := doc.Owner != nil && doc.Kind != index.Pod
	if p.Mode == validate.ModeOff || doc.Idle || ownersConcern {
		return nil
	}
	j := judge{view: v, policy: p, cluster: cluster}
	if doc.Kind == index.Service {
		j.serviceCycle(doc.Object)
	}
	if doc.Owner == nil {
		j.unknownAnnotations(doc)
	}
	if inject.Concerns(doc) || inject.Concerns(stored) {
		j.waiter(doc, stored)
	}
	slices.SortStableFunc(j.findings, func(a, b validate.Finding) int { return cmp.Compare(a.Level, b.Level) }) // enforce, then warn
	return j.findings
}

// Annotations judges the wait annotations of one object by themselves, as on create.
func Annotations(doc *index.Document, p validate.Policy) []validate.Finding {
	j := judge{policy: p}
	if doc.Owner == nil {
		j.unknownAnnotations(doc)
		j.annotations(doc, inject.Asked(doc), nil)
	}
	return j.findings
}

// Audit judges the waits in a namespace as if everything were being created, in a stable order.
// It reports a cycle once.
func Audit(v index.View, p validate.Policy) []validate.Finding {
	j := judge{view: v, policy: p}
	reported := map[index.Ref]bool{}
	for _, waiter := range waiters(v) {
		if path := findCycle(v, waiter); path != nil && !reported[waiter.Ref] {
			for _, step := range path {
				reported[step.waiter.Ref] = true
			}
			j.reportCycle(path, waiter.Owner == nil, "")
		}
		j.foreignWorkloads(waiter)
		j.hooks(waiter)
	}
	return j.findings
}

type judge struct {
	view     index.View
	policy   validate.Policy
	cluster  inject.Cluster // may be nil
	findings []validate.Finding
}

func (j *judge) waiter(doc, stored *index.Document) {
	asked := inject.Asked(doc)
	if stored != nil && inject.Immutable(stored) {
		j.tooLate(doc, asked, stored)
		return
	}
	j.annotations(doc, asked, stored)
	if doc.Kind == index.Pod {
		j.sidecars(doc)
	}
	if doc.Owner != nil {
		return
	}
	waiter := index.NewEntry(doc.Object)
	j.cycle(waiter, stored)
	j.foreignWorkloads(waiter)
	if stored != nil {
		j.finishedJobs(doc, stored)
	}
}

// report adds a finding whose message opens with the object that waits.
func (j *judge) report(rule validate.Rule, refusable bool, waiter *index.Entry, witness *index.Witness, fixes []validate.Fix, format string, args ...any) {
	if level := j.policy.Level(rule, refusable); level != validate.Off {
		f := validate.NewFinding(rule, level, nil, waiter, waiter.String()+" "+fmt.Sprintf(format, args...), fixes...)
		f.Witness = witness
		j.findings = append(j.findings, f)
	}
}

// fix returns a fix for each of the clauses.
func fix(clauses ...string) (fixes []validate.Fix) {
	for _, text := range clauses {
		fixes = append(fixes, validate.Fix{Text: text})
	}
	return fixes
}
