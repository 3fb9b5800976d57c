package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// status is the state of one object. A reason holds no counts: each change to it is a write to every
// Pod that waits.
type status struct {
	state  wait.State
	reason string
}

func waiting(reason string) status { return status{wait.Waiting, reason} }

var (
	ready        = status{state: wait.Ready}
	absent       = waiting("it does not exist")
	deleting     = waiting("it is being deleted")
	unavailable  = waiting("it is not available")
	scaledToZero = waiting("it is scaled to zero")
	rollingOut   = waiting("its rollout is not complete")
	// unknown is the state of an object whose watch has only just been opened.
	unknown = waiting("berth is looking it up")
)

// hookAfterlife is how long a completed hook that runs before its deploy still counts once it is deleted.
// Helm deletes such a Job before it writes the workloads that wait for it.
const hookAfterlife = 10 * time.Minute

// workload is what is kept of one that may be awaited.
type workload struct {
	status    status
	rolledOut bool
	// runsFirst is true for a hook that runs before its deploy, and deleted once such a one is in its afterlife.
	runsFirst, deleted bool
}

func wantsCurrent(t wait.Target) bool { return t.Condition != "" && t.Kind != wait.Resource }

// statusOf returns the present state of the workload that a target names. The caller holds mu.
func (c *Controller) statusOf(namespace string, t wait.Target) status {
	w := c.workloads[index.Ref{Kind: waitrule.WorkloadKind(t), Namespace: namespace, Name: t.Name}]
	switch {
	case w == nil:
		return absent
	case wantsCurrent(t) && w.status == ready && !w.rolledOut:
		return rollingOut
	default:
		return w.status
	}
}

func (c *Controller) observeWorkload(change kube.Change) {
	var now *workload
	doc := change.Doc
	if owned := doc != nil && doc.Kind == index.ReplicaSet && doc.Owner != nil; doc != nil && !owned {
		now = &workload{status: readWorkload(doc), rolledOut: rolledOut(doc), runsFirst: doc.Kind == index.Job && waitrule.RunsFirst(doc.Hook)}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keepWorkload(change.Ref, now)
	names := func(t wait.Target) bool { return t.Name == change.Name && waitrule.WorkloadKind(t) == change.Kind }
	c.wake(change.Namespace, func(t wait.Target) bool { return t.Kind == wait.Release || names(t) })
	if change.Kind != index.Job {
		return
	}
	// A Job may be deleted the moment that it completes, before a worker looks at it.
	completed := now != nil && now.status == ready
	for _, p := range c.pods[change.Namespace] {
		for i := range p.objects {
			if a := &p.objects[i]; names(a.Target) {
				a.ready, a.since = a.ready || completed, time.Now()
			}
		}
	}
	if !completed {
		return
	}
	for _, r := range c.revisions[change.Namespace] {
		if slices.ContainsFunc(r.targets, names) {
			c.learn(r)
		}
	}
}

// keepWorkload records a workload's state, which is nil if it is gone. The caller holds mu.
func (c *Controller) keepWorkload(ref index.Ref, now *workload) {
	was := c.workloads[ref]
	going := now == nil || now.status == deleting
	switch outlives := was != nil && was.runsFirst && was.status == ready; {
	case going && outlives && was.deleted:
	case going && outlives:
		was.deleted = true
		time.AfterFunc(hookAfterlife, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.workloads[ref] == was {
				delete(c.workloads, ref)
			}
		})
	case now == nil:
		delete(c.workloads, ref)
	default:
		c.workloads[ref] = now
	}
}

// rolledOut reports whether every pod that is to be updated is so, and available, and no other is left.
// It takes the status to be about the present generation.
func rolledOut(doc *index.Document) bool {
	count := func(field string) int64 { return query.Field(doc, "status."+field).Int() }
	if doc.Kind == index.DaemonSet {
		return min(count("updatedNumberScheduled"), count("numberAvailable")) >= count("desiredNumberScheduled")
	}
	wanted, heldBack := query.Field(doc, "spec.replicas").Int(), query.Field(doc, "spec.updateStrategy.rollingUpdate.partition").Int()
	return count("replicas") == wanted && count("availableReplicas") >= wanted && count("updatedReplicas") >= wanted-heldBack
}

// readWorkload says whether a Job has completed, or another workload is available.
func readWorkload(doc *index.Document) status {
	kind, current := doc.Kind, query.Field(doc, "status")
	condition := func(name string) gjson.Result { return current.Get(`conditions.#(type=="` + name + `")`) }
	isTrue := func(name string) bool { return condition(name).Get("status").Str == "True" }

	wanted, available := query.Field(doc, "spec.replicas"), current.Get("availableReplicas").Int()
	if kind == index.DaemonSet {
		wanted, available = current.Get("desiredNumberScheduled"), current.Get("numberAvailable").Int()
	}
	observed := current.Get("observedGeneration").Int()
	unscheduled := kind == index.DaemonSet && observed == 0 // a new DaemonSet wants no pods yet
	enough := available >= wanted.Int() || isTrue("Available")
	switch {
	case doc.Deleting:
		return deleting
	case kind == index.Job && isTrue("Complete"):
		return ready
	case kind == index.Job && isTrue("Failed"):
		return status{wait.Failed, fmt.Sprintf("it failed (%.63s)", cmp.Or(condition("Failed").Get("reason").Str, "no reason given"))}
	case kind == index.Job:
		return waiting("it has not completed")
	case observed != 0 && observed < query.Field(doc, "metadata.generation").Int():
		return unavailable
	case wanted.Raw == "0" && !unscheduled:
		return scaledToZero
	// The condition alone is not enough: it is true with no pod at all if maxUnavailable allows that.
	case available > 0 && enough:
		return ready
	default:
		return unavailable
	}
}
