package verdict

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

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
	// unknown is the state of an object whose watch has only just been opened.
	unknown = waiting("berth is looking it up")
)

func (c *Controller) observeWorkload(change kube.Change) {
	now := absent
	if owned := change.Kind == index.ReplicaSet && change.Object != nil && change.Object.Owner != nil; change.Raw != nil && !owned {
		now = readWorkload(change.Kind, gjson.ParseBytes(change.Raw))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if now == absent {
		delete(c.workloads, change.Ref)
	} else {
		c.workloads[change.Ref] = now
	}
	names := func(t wait.Target) bool { return t.Name == change.Name && waitrule.WorkloadKind(t) == change.Kind }
	c.wake(change.Namespace, func(t wait.Target) bool { return t.Kind == wait.Release || names(t) })
	if change.Kind != index.Job {
		return
	}
	// A Job may be deleted the moment that it completes, before a worker looks at it.
	for _, p := range c.pods[change.Namespace] {
		for i := range p.objects {
			if a := &p.objects[i]; names(a.Target) {
				a.ready, a.since = a.ready || now == ready, time.Now()
			}
		}
	}
}

// readWorkload says whether a Job has completed, or another workload is available.
func readWorkload(kind *index.Kind, object gjson.Result) status {
	metadata, current := object.Get("metadata"), object.Get("status")
	condition := func(name string) gjson.Result { return current.Get(`conditions.#(type=="` + name + `")`) }
	isTrue := func(name string) bool { return condition(name).Get("status").Str == "True" }

	wanted, available := object.Get("spec.replicas"), current.Get("availableReplicas").Int()
	if kind == index.DaemonSet {
		wanted, available = current.Get("desiredNumberScheduled"), current.Get("numberAvailable").Int()
	}
	observed := current.Get("observedGeneration").Int()
	unscheduled := kind == index.DaemonSet && observed == 0 // a new DaemonSet wants no pods yet
	enough := available >= wanted.Int() || isTrue("Available")
	switch {
	case metadata.Get("deletionTimestamp").Str != "":
		return deleting
	case kind == index.Job && isTrue("Complete"):
		return ready
	case kind == index.Job && isTrue("Failed"):
		return status{wait.Failed, fmt.Sprintf("it failed (%.63s)", cmp.Or(condition("Failed").Get("reason").Str, "no reason given"))}
	case kind == index.Job:
		return waiting("it has not completed")
	case observed != 0 && observed < metadata.Get("generation").Int():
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
