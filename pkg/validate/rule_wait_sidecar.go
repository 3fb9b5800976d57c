package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/wait"
)

// RuleWaitSidecar is the name of the rule in this file.
const RuleWaitSidecar Rule = "wait-sidecar"

// Validation comes after every injector, and nothing can add the container to the Pod later.
var waitSidecarRule = definition{
	name:        RuleWaitSidecar,
	description: "A Pod lacks the sidecar container that it waits for.",
	remedy:      "Make sure that the sidecar's injector is running and covers the Pod, and create the Pod again.",
	level:       Enforce,
	checkWrite:  checkSidecars,
}

func checkSidecars(c writeCheck) (problems []problem) {
	pod := c.write.New
	if pod.Kind != object.Pod || pod.WaitFor == "" || !c.canChangeWaits() {
		return nil
	}
	retry := "create it again once the injector is up"
	if pod.Owner != nil {
		retry = "its controller will try again"
	}
	for _, t := range pod.Targets() {
		if t.Kind == wait.Sidecar && !slices.Contains(pod.ContainerNames(), t.Name) {
			rest := fmt.Sprintf("waits for %s, but has no such container: the injector is not up yet, or does not cover this Pod.", t)
			problems = append(problems, waitProblem(c.entry, refuse, rest, retry))
		}
	}
	return problems
}
