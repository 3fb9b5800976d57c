package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleMixedBackends is the name of the rule in this file.
const RuleMixedBackends Rule = "mixed-backends"

// The workloads are of the Service's own release. The rule goes by two signs, and neither is proof: only some
// of the workloads declare the Service's target port, or each has a Service of its own that reaches the others.
var mixedBackendsRule = definition{
	name:        RuleMixedBackends,
	description: "A Service selects several workloads of its own release, and looks meant for only one of them.",
	remedy:      "Add to the selector a label that only the right workload's pods have, such as app.kubernetes.io/component.",
	level:       Warn,
	checkWrite:  checkMixedBackendsWrite,
	checkState: func(c stateCheck) []problem {
		if !isAuthoredService(c.entry) {
			return nil
		}
		return backendsOf(c.view, c.entry, nil).mixed()
	},
}

// checkMixedBackendsWrite checks a written Service, or the first few Services of a written workload.
func checkMixedBackendsWrite(c writeCheck) (problems []problem) {
	e := c.entry
	if e.Owner != nil || e.Inactive || c.changesNothingRead() {
		return nil
	}
	if isAuthoredService(e) {
		return backendsOf(c.view, e, nil).mixed()
	}
	if !e.HasPods {
		return nil
	}
	services := c.view.Selecting(e.PodLabels).Sorted(func(service *index.Entry) bool {
		return isAuthoredService(service) && service.Release.Value == e.Release.Value && c.isLatest(service)
	})
	for _, service := range services[:min(len(services), MaxFindings)] {
		problems = append(problems, backendsOf(c.view, service, e).mixed()...)
	}
	return problems
}

// mixed returns one problem at most.
func (b backends) mixed() []problem {
	if b.service.Release.Known() { // Without a release, this sign is the rule unowned-overlap's.
		if problems := b.mutualOverlap(); problems != nil {
			return problems
		}
	}
	port, serving, others := b.unservedPort()
	if len(others) == 0 {
		return nil
	}
	cause := fmt.Sprintf("%s sends traffic for port %d to %s, where no container declares it, as well as to %s: its selector %.200s matches both.",
		b.service.Ref, port, firstNames(others), firstNames(serving), b.service.Selector)
	declare := Fix{Text: "declare the port where it is served"}
	for _, e := range others {
		declare.Steps = append(declare.Steps, Step{Declare, e.Ref, object.Label{Value: fmt.Sprint(port)}})
	}
	fixes := append(b.tellApart(serving, others), declare)
	return []problem{{selector: b.service, pods: others[0], offenders: namesOf(others), words: saying(cause, fixes...)}}
}
