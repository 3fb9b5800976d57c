package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
	"github.com/berth-project/berth/pkg/wait"
)

func waits(v index.View, inv *inventory.Inventory, entries []*index.Entry) []validate.Finding {
	policy := validate.Policy{Mode: validate.ModeValidate}
	var found []validate.Finding
	for _, e := range entries {
		if e.Active() && e.WaitFor != "" && v.Root(e) == e {
			found = append(append(found, waitrule.Annotations(inv.Get(e.Ref).Document, policy)...), objectWait(e)...)
		}
	}
	for _, f := range waitrule.Audit(v, policy) {
		if f.Rule == waitrule.RuleCycle || f.Rule == waitrule.RuleHook {
			f.Level = Note
		}
		found = append(found, f)
	}
	return found
}

func objectWait(e *index.Entry) []validate.Finding {
	targets, _ := wait.Parse(e.WaitFor) // the annotation's own rule reports the faults
	var names []string
	for _, t := range slices.DeleteFunc(targets, func(t wait.Target) bool { return !t.IsObject() }) {
		names = append(names, t.String())
	}
	if len(names) == 0 {
		return nil
	}
	return []validate.Finding{{
		Rule: RuleObjectWait, Level: Note, Namespace: e.Namespace, Pods: validate.PartyOf(e),
		Message: fmt.Sprintf("%s depends on berth: its pods wait for %s, which only berth's controller can confirm.", e.Ref, strings.Join(names, ", ")),
	}}
}
