package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

const (
	// noPodsGrace is how long a Service may be without pods before that is
	// reported: Helm sends a release's Services ahead of its workloads.
	noPodsGrace = 3 * time.Second
	// heldRecheck is how often a selector that another release's pods keep
	// narrowed is looked at, since the index does not announce their leaving.
	heldRecheck = 2 * time.Second
)

// memo is what the controller remembers of one object.
type memo struct {
	uid        string
	collisions map[validate.Rule]int
	// due holds when each problem is to be reported; the zero time if it has been.
	due map[problem]time.Time
	// patchAfter is set while patches fail or change nothing.
	patchAfter time.Time
}

func (t *term) reconcile(ctx context.Context, ref index.Ref) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var a assessment
	var selects bool
	t.Index.Read(ref.Namespace, func(v index.View) { selects = v.Stored().Get(ref.Kind, ref.Name) != nil })
	if selects {
		mode, _ := t.Feed.Modes.Of(ctx, ref.Namespace)
		t.Index.Read(ref.Namespace, func(v index.View) { a = assess(v, ref, validate.Policy{Mode: mode, Levels: t.Levels}) })
	}

	t.mu.Lock()
	was := t.memos[ref]
	t.mu.Unlock()
	if was.uid != a.object.UID {
		was = memo{}
	}
	now := memo{uid: a.object.UID, collisions: a.collisions, due: was.due}
	defer func() { t.remember(ref, now) }()

	if _, held := a.problems[problem{reason: reasonHeld}]; held {
		t.queue.AddAfter(ref, heldRecheck)
	}

	var patchErr error
	if a.want != narrowedWith(&a.object) {
		if now.patchAfter = was.patchAfter; time.Now().Before(was.patchAfter) {
			t.queue.AddAfter(ref, time.Until(was.patchAfter))
		} else if patchErr = t.touch(ctx, a); patchErr == nil {
			// The change brings the object back, and may have ended its problems.
			now.patchAfter = time.Time{}
			return nil
		} else {
			now.patchAfter = t.retry(ref)
		}
	}
	var reportErr error
	if now.due, reportErr = t.report(ctx, a, was.due); reportErr != nil {
		t.retry(ref)
	} else if now.patchAfter.IsZero() {
		t.retries.Forget(ref)
	}
	return errors.Join(patchErr, reportErr)
}

func (t *term) retry(ref index.Ref) time.Time {
	delay := t.retries.When(ref)
	t.queue.AddAfter(ref, delay)
	return time.Now().Add(delay)
}

// touch sends the empty patch, and reports what the webhook made of it.
func (t *term) touch(ctx context.Context, a assessment) error {
	after, err := t.Feed.Touch(ctx, a.witness)
	if err != nil || after == nil {
		return err
	}
	key, from, to := t.Index.LabelKey(), narrowedWith(&a.object), narrowedWith(after)
	if from == to {
		return errors.New("the empty patch changed nothing: the webhook sees the namespace differently, or is not called for it")
	}
	reason, message := reasonNarrowed, fmt.Sprintf("Added %s=%s to the selector, now that all the pods to keep have that label.", key, to)
	if to == "" {
		reason, message = reasonWidened, fmt.Sprintf("Removed %s=%s from the selector, so that it selects the pods that it was written for.", key, from)
	}
	slog.Info("changed a selector", "namespace", after.Namespace, "kind", after.Kind.Name, "name", after.Name, "change", reason)
	if err := t.event(ctx, after, corev1.EventTypeNormal, reason, message); err != nil {
		slog.Warn("cannot record an Event", "namespace", after.Namespace, "object", after.String(), "error", err)
	}
	return nil
}

// report records an Event for each problem that is new, so that a berth with
// nothing new to say writes nothing. It returns what to remember.
func (t *term) report(ctx context.Context, a assessment, was map[problem]time.Time) (due map[problem]time.Time, err error) {
	for p, message := range a.problems {
		at, known := was[p]
		if !known {
			if at = time.Now(); p.reason == reasonNoPods {
				at = at.Add(noPodsGrace)
			}
		}
		switch wait := time.Until(at); {
		case at.IsZero() || err != nil:
		case wait > 0:
			t.queue.AddAfter(a.object.Ref, wait)
		default:
			if err = t.event(ctx, &a.object, corev1.EventTypeWarning, p.reason, message); err == nil {
				at = time.Time{}
			}
		}
		if due == nil {
			due = map[problem]time.Time{}
		}
		due[p] = at
	}
	return due, err
}

// remember replaces an object's memo, and moves the gauge by the difference.
func (t *term) remember(ref index.Ref, m memo) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if was := t.memos[ref].collisions; len(was)+len(m.collisions) > 0 {
		for _, rule := range validate.Rules() {
			if change := m.collisions[rule] - was[rule]; change != 0 {
				t.Metrics.Collisions.WithLabelValues(string(rule)).Add(float64(change))
			}
		}
	}
	if len(m.collisions) == 0 && len(m.due) == 0 && m.patchAfter.IsZero() {
		delete(t.memos, ref)
		return
	}
	t.memos[ref] = m
}
