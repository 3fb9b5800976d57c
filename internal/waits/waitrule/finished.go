package waitrule

import (
	"slices"

	"github.com/berth-project/berth/internal/waits/inject"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// finishedJobs warns when a new revision waits for the same Job as the last one did, and that Job has
// finished. Whether the deploy is about to replace it, nothing in the cluster shows. A hook that runs
// first has been replaced already.
func (j *judge) finishedJobs(doc, stored *index.Document) {
	before := targetsOf(stored.Object)
	for _, t := range targetsOf(doc.Object) {
		if t.Kind != wait.Job || !slices.Contains(before, t) {
			continue
		}
		job := j.view.Get(index.Job, t.Name)
		if job == nil || !job.Idle || RunsFirst(job.Hook) {
			continue
		}
		if key := j.view.LabelKey(); inject.Revision(doc, key) != inject.Revision(stored, key) {
			j.report(RuleFinished, false, index.NewEntry(doc.Object), nil, fix("if the Job runs on each deploy, put the revision in its name"),
				"waits for %s, which finished before this revision: its new pods "+
					"cannot tell that run from a new one, and do not wait for another.", t)
		}
	}
}
