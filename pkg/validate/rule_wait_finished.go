package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/wait"
)

// RuleWaitFinished is the name of the rule in this file.
const RuleWaitFinished Rule = "wait-finished"

// The last revision waited for the same Job. Nothing in the cluster shows whether the deploy is about to replace that Job.
var waitFinishedRule = definition{
	name:        RuleWaitFinished,
	description: "A new revision of a workload waits for a Job that finished in an earlier deploy.",
	remedy:      "If the Job runs on each deploy, put the revision in the Job's name.",
	level:       Warn,
	checkWrite:  checkFinishedJobs,
}

func checkFinishedJobs(c writeCheck) (problems []problem) {
	doc, stored := c.write.New, c.write.Stored
	if stored == nil || !c.isWaiter() {
		return nil
	}
	key := c.view.LabelKey()
	for _, t := range doc.Targets() {
		if t.Kind != wait.Job || !slices.Contains(stored.Targets(), t) {
			continue
		}
		// A hook that runs before the deploy has been run again already.
		job := c.view.Get(object.Job, t.Name)
		hasFinishedEarlier := job != nil && job.Inactive && !job.Hook.RunsFirst()
		if hasFinishedEarlier && doc.Digest(key) != stored.Digest(key) {
			problems = append(problems, waitProblem(c.entry, refuseIfNew, fmt.Sprintf("waits for %s, which finished before this revision: its new pods "+
				"cannot tell that run from a new one, and do not wait for another.", t), "if the Job runs on each deploy, put the revision in its name"))
		}
	}
	return problems
}
