package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/mutate"
	"github.com/berth-project/berth/pkg/object"
)

// reconcile inspects one selector, has it changed if need be, and reports its problems.
func (r *reconciler) reconcile(ctx context.Context, ref object.Ref) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Pods that the index lacks would lose their Service by a narrowing.
	if r.Cluster.Stale(ref.Namespace) {
		r.queue.AddAfter(ref, staleRecheck)
		return nil
	}
	if err := r.addNarrowedLabel(ctx, ref); err != nil {
		slog.Warn("cannot label a narrowed Service for the keeper", "namespace", ref.Namespace, "name", ref.Name, "error", err)
	}
	found, err := r.inspect(ctx, ref)
	if err != nil {
		r.retry(ref)
		return err
	}
	if found == nil {
		r.retries.Forget(ref)
		r.saveState(ref, selectorState{})
		return nil
	}
	state := r.loadState(ref, found.UID)
	state.rules = slices.Sorted(maps.Keys(found.Counts))
	defer func() { r.saveState(ref, state) }()

	changed, patchErr := r.adjust(ctx, found, &state)
	if changed {
		return nil // The change brings the object back, and may have ended its problems.
	}
	reportErr := errors.Join(r.labelPods(ctx, found), r.report(ctx, found, &state))
	if reportErr != nil {
		r.retry(ref)
	} else if state.patchAfter.IsZero() {
		r.retries.Forget(ref)
	}
	return errors.Join(patchErr, reportErr)
}

// addNarrowedLabel labels a Service that an earlier berth narrowed. It does so in mode off too, where the keeper
// matters most. After a failure, the next resync tries again.
func (r *reconciler) addNarrowedLabel(ctx context.Context, ref object.Ref) error {
	var unlabelled *index.CachedObject
	r.Index.Read(ref.Namespace, func(v index.View) {
		if e := v.Stored().Latest(ref); e != nil && e.Active() && e.NeedsNarrowedLabel() {
			unlabelled = new(v.Cached(e))
		}
	})
	if unlabelled == nil {
		return nil
	}
	return r.Cluster.AddNarrowedLabel(ctx, *unlabelled)
}

// inspect returns nil if the object is gone. It does not ask for the policy then, since the namespace may be gone too.
func (r *reconciler) inspect(ctx context.Context, ref object.Ref) (found *engine.Inspection, err error) {
	var exists bool
	r.Index.Read(ref.Namespace, func(v index.View) { exists = v.Stored().Get(ref.Kind, ref.Name) != nil })
	if !exists {
		return nil, nil
	}
	policy, err := r.Cluster.Policy(ctx, ref.Namespace)
	if err == nil {
		r.Index.Read(ref.Namespace, func(v index.View) { found = engine.Inspect(v, ref, policy) })
	}
	return found, err
}

// adjust has the selector narrowed or widened if it should be. While that fails, adjust backs off,
// however often changes to the pods put the object in the queue.
func (r *reconciler) adjust(ctx context.Context, found *engine.Inspection, state *selectorState) (changed bool, err error) {
	// A selector that is to stay without the label still needs the empty patch once, to take berth's annotation off.
	hasStaleAnnotation := found.LostItsLabel && found.Owner == nil
	if found.Want == found.Have && !hasStaleAnnotation {
		state.patchAfter = time.Time{}
		state.delayed = false
		state.keptNarrowed = found.WouldCross
		return false, nil
	}
	delay := r.needsGracePeriod(found, state)
	switch {
	case delay && !state.delayed:
		state.patchAfter = time.Now().Add(gracePeriod)
	case !delay && state.delayed:
		state.patchAfter = time.Time{} // The change has become urgent.
	}
	state.delayed = delay
	if wait := time.Until(state.patchAfter); wait > 0 {
		r.queue.AddAfter(found.Ref, wait)
		return false, nil
	}
	if err := r.touch(ctx, found); err != nil {
		state.patchAfter = r.retry(found.Ref)
		return false, err
	}
	state.patchAfter = time.Time{}
	return true, nil
}

// needsGracePeriod reports whether a change to a selector should wait, in case the reason for it passes.
func (r *reconciler) needsGracePeriod(found *engine.Inspection, state *selectorState) bool {
	if found.CanWait {
		return true
	}
	isWidening := found.Have != "" && found.Want == ""
	if !isWidening {
		return false
	}
	// If another release kept the selector narrowed, that release may only be in the middle
	// of a replacement. A new leader cannot know whether that is so, and assumes it.
	isNewLeader := time.Since(r.began) < gracePeriod
	return state.keptNarrowed || isNewLeader
}

// retry queues an object again after its backoff, and returns when that will be.
func (r *reconciler) retry(ref object.Ref) time.Time {
	delay := r.retries.When(ref)
	r.queue.AddAfter(ref, delay)
	return time.Now().Add(delay)
}

// touch sends the empty patch, and reports what the webhook made of it.
func (r *reconciler) touch(ctx context.Context, found *engine.Inspection) error {
	after, err := r.Cluster.Touch(ctx, found.Cached)
	if err != nil || after == nil {
		return err
	}
	if after.NarrowedWith() == found.Have {
		if found.LostItsLabel && !after.LostItsLabel {
			return nil // Only the annotation has gone, which is worth no Event.
		}
		return errors.New("the empty patch changed nothing: the webhook sees the namespace differently, or is not called for it")
	}
	reason, message := describeChange(r.Index.LabelKey(), found.Have, after)
	slog.Info("changed a selector", "namespace", after.Namespace, "kind", after.Kind.Name, "name", after.Name, "change", reason)
	if err := r.event(ctx, after, corev1.EventTypeNormal, reason, message); err != nil {
		slog.Warn("cannot record an Event", "namespace", after.Namespace, "object", after.String(), "error", err)
	}
	return nil
}

// describeChange returns the Event for a selector in which berth's label had the value before.
func describeChange(labelKey, before string, after *object.Object) (reason, message string) {
	value := after.NarrowedWith()
	if value == "" {
		return reasonWidened, fmt.Sprintf("Removed %s=%s from the selector, so that it selects the pods that it was written for.", labelKey, before)
	}
	message = fmt.Sprintf("Added %s=%s to the selector, now that all the pods to keep have that label.", labelKey, value)
	if advice := cmp.Or(mutate.ArgoAdvice(after), mutate.ConflictAdvice(after)); advice != "" {
		message += " " + advice
	}
	return reasonNarrowed, message
}

// labelPods gives berth's label to those of a narrowed selector's own Pods that lack it.
// Of Pods that share an entry in the index, each reconcile labels one.
func (r *reconciler) labelPods(ctx context.Context, found *engine.Inspection) error {
	for _, pod := range found.PodsToLabel {
		if err := r.Cluster.Label(ctx, pod, object.Label{Key: r.Index.LabelKey(), Value: found.Have}); err != nil {
			return fmt.Errorf("labelling %s: %w", pod, err)
		}
		slog.Info("labelled a Pod", "namespace", pod.Namespace, "name", pod.Name, "for", found.String())
	}
	return nil
}
