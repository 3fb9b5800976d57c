package validate

import (
	"fmt"
	"strings"
)

// RuleObjectWait is the name of the rule in this file.
const RuleObjectWait Rule = "object-wait"

var objectWaitRule = definition{
	name:        RuleObjectWait,
	description: "A workload waits for a Kubernetes object, so its pods depend on berth to start.",
	remedy:      "Nothing is wrong while berth is installed. For pods that must start without berth, wait for a network target such as tcp://.",
	level:       Note,
	checkState:  checkObjectWaits,
}

func checkObjectWaits(c stateCheck) []problem {
	e := c.entry
	if e.WaitFor == "" || c.view.Root(e) != e {
		return nil
	}
	var names []string
	for _, t := range e.Targets() {
		if t.IsObject() {
			names = append(names, t.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return problemWith(e, refuse, fmt.Sprintf("%s depends on berth: its pods wait for %s, which only berth's controller can confirm.", e.Ref, strings.Join(names, ", ")))
}
