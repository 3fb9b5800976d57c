package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
	"github.com/berth-project/berth/pkg/wait"
)

func waitsOfWrite(v index.View, w Write, p Policy) validate.Report {
	return validate.Report{Findings: waitrule.Check(v, w.New, w.Stored, p.judging(), p.Wait.Cluster)}
}

// standingWaits makes a hook's deadlock a note: the webhook never sees both of its objects.
func standingWaits(ns namespace) []validate.Finding {
	var found []validate.Finding
	for _, e := range ns.entries {
		if e.Owner == nil {
			found = append(found, waitrule.Annotations(ns.Document(e.Ref), ns.policy.judging())...)
		}
	}
	for _, f := range waitrule.Audit(ns.View, ns.policy.judging()) {
		if f.Rule == waitrule.RuleHook {
			f.Level = Note
		}
		found = append(found, f)
	}
	return found
}

func objectWait(ns namespace, e *index.Entry) []validate.Finding {
	if e.WaitFor == "" || ns.Root(e) != e {
		return nil
	}
	targets, _ := wait.Parse(e.WaitFor) // The annotation's own rule reports the faults.
	var names []string
	for _, t := range slices.DeleteFunc(targets, func(t wait.Target) bool { return !t.IsObject() }) {
		names = append(names, t.String())
	}
	if len(names) == 0 {
		return nil
	}
	return []validate.Finding{validate.NewFinding(RuleObjectWait, Note, nil, e,
		fmt.Sprintf("%s depends on berth: its pods wait for %s, which only berth's controller can confirm.", e.Ref, strings.Join(names, ", ")))}
}
