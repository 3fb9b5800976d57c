package index

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// rolloutHashLabel is added to Service selectors by Argo Rollouts, whose
// controller demands that the Rollout's template has all the other labels.
const rolloutHashLabel = "rollouts-pod-template-hash"

// Kept yields the pods and templates that a selector of a release must go on
// reaching: those that its author's selector matches and that are of the same
// release, or unowned and long-running. If berth has narrowed it, with the
// value mark, pods that berth gave the same value are among them.
func (v View) Kept(written Selector, releaseValue, mark string) iter.Seq[*Entry] {
	written = written.Without(rolloutHashLabel)
	return func(yield func(*Entry) bool) {
		for e := range v.MatchingIn(written, releaseValue) {
			if !yield(e) {
				return
			}
		}
		for e := range v.MatchingIn(written, "") {
			// A hook that is a Deployment, say for a database, does not end.
			if lasts := !e.Transient || v.Root(e).Kind.Adopts != nil; lasts && !yield(e) {
				return
			}
		}
		if mark == "" {
			return
		}
		for e := range v.Matching(written.With(Label{v.ns.labelKey, mark})) {
			if e.Marked && e.Release.Known() && e.Release.Value != releaseValue && !yield(e) {
				return
			}
		}
	}
}

// NamesRelease reports whether a selector already settles whose pods it wants:
// it mentions berth's label, or names the given release or another one here.
func (v View) NamesRelease(written Selector, releaseValue string) bool {
	for value := range written.Releases() {
		if value == releaseValue || v.HasRelease(value) {
			return true
		}
	}
	return written.Mentions(v.ns.labelKey)
}

// Awaited returns the value with which a narrowed selector of the release
// needs pods with these labels to be stamped, if one does. That is the
// release's own value, unless the selector has moved here from another release.
func (v View) Awaited(labels Labels, releaseValue string) (string, bool) {
	for _, e := range v.ns.moved.get(releaseValue) {
		if e.Added.Has(Narrow) && e.Written(v.ns.labelKey).Without(rolloutHashLabel).Matches(labels) {
			return e.Mark, true
		}
	}
	for e := range v.Selecting(labels.With(Label{v.ns.labelKey, releaseValue})) {
		if e.Added.Has(Narrow) {
			return releaseValue, true
		}
	}
	return "", false
}

// Adopts reports whether a new workload with this selector would take over
// orphans that lack the label, as after "kubectl delete --cascade=orphan".
func (v View) Adopts(o *Object, written Selector, label Label) bool {
	if o.Kind.Adopts == nil {
		return false
	}
	for _, value := range slices.Compact([]string{o.Claimed.Value, ""}) {
		for e := range v.MatchingIn(written, value) {
			if e.Kind == o.Kind.Adopts && e.Owner == nil && !e.Transient && !e.Pods.Has(label) &&
				(o.Kind != StatefulSet || isOrdinalOf(e.Name, o.Name)) {
				return true
			}
		}
	}
	return false
}

func isOrdinalOf(pod, statefulSet string) bool {
	ordinal, ok := strings.CutPrefix(pod, statefulSet+"-")
	_, err := strconv.ParseUint(ordinal, 10, 32)
	return ok && err == nil
}
