package waitrule

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
	"github.com/berth-project/berth/pkg/wait"
)

// A Job that is deleted once it has finished leaves later pods nothing to see. Either of the two
// objects may be written first, so the rule is checked from both sides. It only warns.

const byTTL = "ttlSecondsAfterFinished"

func (j *judge) awaitedJobs(waiter *index.Entry) {
	for _, t := range targetsOf(&waiter.Object) {
		if t.Kind != wait.Job || t.Optional {
			continue
		}
		if job := j.view.Get(index.Job, t.Name); job != nil && job.TTL {
			j.reportTTL(waiter, t, byTTL)
		}
	}
}

func (j *judge) deletedJob(job *index.Document) {
	cause := byTTL
	if !job.TTL {
		policy := gjson.Get(job.JSON("metadata.annotations"), `helm\.sh/hook-delete-policy`).Str
		cause = "hook-succeeded"
		if !strings.Contains(policy, cause) {
			return
		}
	}
	t := wait.Target{Kind: wait.Job, Name: job.Name}
	for _, waiter := range waiters(j.view) {
		if strings.Contains(waiter.WaitFor, job.Name) && slices.Contains(targetsOf(&waiter.Object), t) && len(j.findings) < validate.MaxFindings {
			j.reportTTL(waiter, t, cause)
		}
	}
}

func (j *judge) reportTTL(waiter *index.Entry, t wait.Target, cause string) {
	j.report(RuleTTL, false, waiter, nil, "waits for %s, which is deleted after it finishes (%s): a pod that starts later "+
		`would wait for ever. Write "%s?", which also passes once the Job is gone.`, t, cause, t)
}
