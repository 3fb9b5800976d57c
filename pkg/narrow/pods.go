package narrow

import (
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// PodsToKeep yields the Pods and pod templates that a release's selector must go on reaching. Among those that
// the author's selector matches, they are:
//
//   - the release's own, and long-running ones of no release, such as an operator's;
//   - terminating Pods of either sort, which may still be serving, although they are not Active;
//   - if the selector is narrowed, the pods that berth gave the same value, which a rename has moved to another release.
//
// narrowedTo is the value that the selector is narrowed to, or "".
func PodsToKeep(v index.View, written object.Selector, releaseValue, narrowedTo string) index.Entries {
	// Argo Rollouts adds its hash to a Service's selector, and moves the Service from one revision to the next.
	written = written.Without(object.RolloutHash)
	own := v.MatchingInWithTerminating(written, releaseValue)
	unowned := func(yield func(*index.Entry) bool) {
		if releaseValue == "" {
			return
		}
		for e := range v.MatchingInWithTerminating(written, "") {
			if keepsRunning(v, e) && !yield(e) {
				return
			}
		}
	}
	moved := func(yield func(*index.Entry) bool) {
		if narrowedTo == "" {
			return
		}
		for e := range v.Matching(written.With(object.Label{Key: v.LabelKey(), Value: narrowedTo})) {
			hasMoved := e.LabelledByBerth && e.Release.Known() && e.Release.Value != releaseValue
			if hasMoved && !yield(e) {
				return
			}
		}
	}
	return concat(own, unowned, moved)
}

func concat(lists ...index.Entries) index.Entries {
	return func(yield func(*index.Entry) bool) {
		for _, list := range lists {
			for e := range list {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// keepsRunning is false for the pods of a Job or a hook. A hook that is a Deployment, say for a database, does keep running.
func keepsRunning(v index.View, pods *index.Entry) bool {
	return !pods.Temporary || v.Root(pods).Kind.Adopts != nil
}

// RequiredValue returns the value of berth's label that a release's pods need in order to be selected by
// a narrowed selector. That is the release's own name, unless the selector has kept a former name.
func RequiredValue(v index.View, podLabels object.Labels, releaseValue string) (value string, isRequired bool) {
	key := v.LabelKey()
	for e := range v.WithFormerValue(releaseValue) {
		if e.Added.Has(object.Narrow) && e.AuthorsSelector(key).Without(object.RolloutHash).Matches(podLabels) {
			return e.AddedValue, true
		}
	}
	for e := range v.Selecting(podLabels.With(object.Label{Key: key, Value: releaseValue})) {
		if e.Added.Has(object.Narrow) && !isRenamedWithItsPods(v, e, releaseValue) {
			return releaseValue, true
		}
	}
	// A Service may also ask for labels that the pods get only at run time.
	for _, service := range v.NarrowedServices(releaseValue) {
		if service.AuthorsSelector(key).MayMatchPodsOf(podLabels) {
			return service.AddedValue, true
		}
	}
	return "", false
}

// isRenamedWithItsPods reports whether a selector has left a release, and has pods under its new name.
// Such a selector needs no pods from a release that now has the old name.
func isRenamedWithItsPods(v index.View, selector *index.Entry, oldName string) bool {
	return selector.Release.Value != oldName && v.MatchingIn(*selector.Selector, selector.Release.Value).Any(nil)
}

// OthersNarrowedTo returns, by name, the selectors of other releases that are narrowed to a release's name, and would
// match pods with these labels if they were stamped. A renamed release leaves such selectors. One that shares with the release does not count.
func OthersNarrowedTo(v index.View, r release.Release, podLabels object.Labels) []*index.Entry {
	return v.Selecting(podLabels.With(object.Label{Key: v.LabelKey(), Value: r.Value})).Sorted(func(e *index.Entry) bool {
		return e.Added.Has(object.Narrow) && e.Release.Value != r.Value && !e.SharesWith(r)
	})
}

// UnlabelledPods returns the Pods and pod templates that a narrowed selector is meant to have, and misses for want of berth's label.
// Pods of no release count only while the selector has no Pod at all.
func UnlabelledPods(v index.View, selector *index.Entry) []*index.Entry {
	if !selector.Added.Has(object.Narrow) || selector.Owner != nil {
		return nil
	}
	label := object.Label{Key: v.LabelKey(), Value: selector.AddedValue}
	hasPods := v.Matching(*selector.Selector).Any(func(e *index.Entry) bool { return e.Kind == object.Pod })
	return PodsToKeep(v, selector.AuthorsSelector(label.Key), selector.Release.Value, label.Value).Sorted(func(e *index.Entry) bool {
		switch {
		case !e.Active(), e.PodLabels.Has(label):
			return false
		case e.Temporary && !selector.Headless: // A Job's pods are no backends.
			return false
		case e.Release.Known():
			return true
		default:
			return !hasPods && !v.Root(e).IsOrphan()
		}
	})
}

// MovedWorkload returns a workload that a narrowed selector misses because its template has another value from berth, or nil.
// Such a workload has moved from another release. It keeps that value for as long as it exists, so no edit or restart helps.
func MovedWorkload(v index.View, selector *index.Entry) *index.Entry {
	for _, workload := range v.Roots(index.Among(UnlabelledPods(v, selector)), nil) {
		value, hasLabel := workload.PodLabels.Get(v.LabelKey())
		if hasLabel && workload.LabelledByBerth && value != selector.AddedValue {
			return workload
		}
	}
	return nil
}
