package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/object"
)

// RulePin is the name of the rule in this file.
const RulePin Rule = "pin"

// Such a workload cannot be upgraded without berth or its keeper, since its selector cannot change.
var pinRule = definition{
	name:        RulePin,
	description: "berth has added its label to a workload's own selector, so the workload's upgrades depend on berth.",
	remedy:      `Nothing is wrong while berth is installed. Run "berth eject" before you uninstall berth.`,
	level:       Note,
	checkState:  checkPin,
}

func checkPin(c stateCheck) []problem {
	e := c.entry
	if e.Owner != nil || !e.Added.Has(object.Pin) || !e.Kind.FixedSelector {
		return nil
	}
	cause := fmt.Sprintf(`%s depends on berth, which pinned its selector with %s. "berth eject" frees it.`, e.Ref, c.berthsLabel(e.AddedValue))
	return []problem{{selector: e, words: saying(cause)}}
}
