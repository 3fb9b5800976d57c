package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// The reasons of the controller's Events.
const (
	reasonNarrowed      = "Narrowed"
	reasonWidened       = "Widened"
	reasonCollision     = "Collision"
	reasonNoReadyPods   = "NoReadyPods"
	reasonCutOff        = "CutOff"
	reasonStaysNarrowed = "StaysNarrowed"
)

const (
	// gracePeriod is how long the controller allows for the rest of a deploy to arrive, before it reports a Service
	// without pods or makes a change that can wait. Helm sends a release's Services ahead of its workloads.
	gracePeriod = 3 * time.Second
	// staysNarrowedRecheck is how often the controller inspects a selector that another release's pods keep narrowed.
	// The index does not announce when those pods leave.
	staysNarrowedRecheck = 2 * time.Second
)

// reasonOf returns the reason of the Event for a rule's finding.
func reasonOf(rule validate.Rule) string {
	switch rule {
	case validate.RuleStaysNarrowed:
		return reasonStaysNarrowed
	case validate.RuleCutOff:
		return reasonCutOff
	case validate.RuleNoPods:
		return reasonNoReadyPods
	default:
		return reasonCollision
	}
}

// scheduleEvent queues a selector again, for the Event of a finding that has just appeared. It returns when that Event is due.
func (r *reconciler) scheduleEvent(ref object.Ref, rule validate.Rule) time.Time {
	if rule == validate.RuleNoPods || rule == validate.RuleCutOff {
		r.queue.AddAfter(ref, gracePeriod)
		return time.Now().Add(gracePeriod)
	}
	// A new leader has an Event to record for every old collision. A selector that needs repair must not wait for those.
	r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(-1)}, ref)
	return time.Now()
}

// report records an Event for each finding that is new. A selector has at most one finding under each rule,
// so it gets one Event for as long as it collides, however many releases it comes to reach.
func (r *reconciler) report(ctx context.Context, found *engine.Inspection, state *selectorState) (err error) {
	was := state.reportAt
	state.reportAt = map[validate.Rule]time.Time{}
	for _, f := range found.Findings {
		if f.Rule == validate.RuleStaysNarrowed {
			r.queue.AddAfter(found.Ref, staysNarrowedRecheck)
		}
		at, known := was[f.Rule]
		if !known {
			state.reportAt[f.Rule] = r.scheduleEvent(found.Ref, f.Rule)
			continue
		}
		state.reportAt[f.Rule] = at
		isReported := at.IsZero()
		if isReported || err != nil {
			continue // After a failure, the remaining findings wait for the retry.
		}
		if wait := time.Until(at); wait > 0 {
			r.queue.AddAfter(found.Ref, wait)
			continue
		}
		err = r.event(ctx, &found.Object, corev1.EventTypeWarning, reasonOf(f.Rule), f.Message)
		if err == nil {
			state.reportAt[f.Rule] = time.Time{}
		}
	}
	return err
}

func (r *reconciler) event(ctx context.Context, o *object.Object, eventType, reason, message string) error {
	return kube.RecordEvent(ctx, r.Cluster.Events, kube.Event{About: o.Ref, UID: o.UID, Type: eventType, Reason: reason, Message: message})
}
