package engine

import (
	"fmt"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// RuleMixedBackends finds a Service that reaches workloads of its own release that cannot be meant
// as one: some declare its target port and some do not, or each has a Service of its own. These
// are signs and no proof, so the rule never refuses.
const RuleMixedBackends validate.Rule = "mixed-backends"

// mixedOfWrite judges a Service, or the first Services that select a workload. It passes an update
// that changes no label, selector or port.
func mixedOfWrite(v index.View, w Write, _ Policy) (report validate.Report) {
	unchanged := w.Stored != nil && !w.DryRun && w.New.Equivalent(w.Stored.Object)
	if unchanged || w.New.Owner != nil || w.New.Idle {
		return report
	}
	e := w.entry
	if isFront(e) {
		report.Findings = backendsOf(v, e, nil).mixed(v)
	}
	if !e.HasPods {
		return report
	}
	services := query.Sorted(v.Selecting(e.Pods), func(s *index.Entry) bool {
		return isFront(s) && s.Release.Value == e.Release.Value && v.Get(s.Kind, s.Name) == s
	})
	for _, s := range services[:min(len(services), validate.MaxFindings)] {
		report.Findings = append(report.Findings, backendsOf(v, s, e).mixed(v)...)
	}
	return report
}

func mixedBackends(ns namespace, e *index.Entry) []validate.Finding {
	if !isFront(e) {
		return nil
	}
	return backendsOf(ns.View, e, nil).mixed(ns.View)
}

// mixed gives one finding at most. Without a release, entanglement is RuleUnownedOverlap's to find.
func (b backends) mixed(v index.View) []validate.Finding {
	if b.service.Release.Known() {
		if own, others := b.entangled(v); len(others) > 0 {
			return []validate.Finding{b.entanglement(RuleMixedBackends, own, others)}
		}
	}
	port, serving, others := b.unserved()
	if len(others) == 0 {
		return nil
	}
	cause := fmt.Sprintf("%s sends traffic for port %d to %s, where no container declares it, as well as to %s: its selector %.200s matches both.",
		b.service.Ref, port, firstNames(others), firstNames(serving), b.service.Selector)
	return []validate.Finding{validate.NewFinding(RuleMixedBackends, validate.Warn, b.service, others[0], cause,
		b.tellApart(serving, others), validate.Fix{Text: "declare the port where it is served"})}
}

// unserved returns the first target port that some backends declare and others do not. Declaring
// is optional, so a port that none declares says nothing. A workload at zero gets no traffic.
func (b backends) unserved() (port uint16, serving, others []*index.Entry) {
	for port := range facts.Of(b.service).Ports.All() {
		serving, others = serving[:0], others[:0]
		for _, e := range b.reached {
			switch {
			case facts.Of(e).Ports.Has(port):
				serving = append(serving, e)
			case !facts.Of(e).Stopped:
				others = append(others, e)
			}
		}
		if len(serving) > 0 && len(others) > 0 {
			return port, serving, others
		}
	}
	return 0, nil, nil
}
