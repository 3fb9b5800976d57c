package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// RuleCutOff is the name of the rule in this file.
const RuleCutOff Rule = "cut-off"

// Such a selector stays narrowed, and so has no endpoints. The rule never refuses a write, since a Service arrives before its pods.
var cutOffRule = definition{
	name:        RuleCutOff,
	description: "A selector that has berth's label matches no pods, and without that label it would reach another release.",
	remedy:      "Deploy the release's own pods. If the selector is meant for another release's pods, annotate it with berth.dev/share-with.",
	level:       Enforce,
	checkWrite:  checkCutOffWrite,
	checkState:  func(c stateCheck) []problem { return c.cutOff(c.entry, refuse) },
	watched:     true,
}

// checkCutOffWrite checks a written selector, or the selectors that written pods may cut off.
func checkCutOffWrite(c writeCheck) (problems []problem) {
	e := c.entry
	if !e.HasPods {
		if c.write.Stored == nil {
			return nil // A new Service arrives ahead of its pods. If they do not follow, the controller reports that.
		}
		return c.cutOff(e, neverRefuse)
	}
	if e.Owner != nil || e.Inactive {
		return nil
	}
	// Pods of no release may be the very ones that an empty selector is waiting for. Another release's are not, and the
	// selector's own may be about to follow, as when two previews are installed at once.
	var selectors []*index.Entry
	if !e.Release.Known() {
		selectors = c.view.SelectorsWithoutPods(e.PodLabels).Sorted(nil)
	}
	// With new labels, the pods may leave a selector that has no others.
	if stored := c.write.Stored; stored != nil && !slices.Equal(stored.PodLabels, e.PodLabels) {
		selectors = append(selectors, c.view.Selecting(stored.PodLabels).Sorted(nil)...)
	}
	for _, selector := range selectors {
		problems = append(problems, c.cutOff(selector, neverRefuse)...)
	}
	if len(problems) == 0 || c.onlyScales() {
		return nil
	}
	return problems
}

func (s subject) cutOff(selector *index.Entry, r refusal) []problem {
	missed := s.cutOffFrom(selector)
	if missed == nil {
		return nil
	}
	words := func() (string, []Fix) {
		cause := fmt.Sprintf("%s (release %s) is cut off: it selects no pods. berth narrowed it to %s, which leaves out %s (%s).",
			selector.Ref, selector.Release, s.berthsLabel(selector.AddedValue), podsOf(missed[0]), whose(missed[0].Release))
		if len(s.view.Workloads(selector.Release.Value)) == 0 && !s.standsInFront(selector, missed) {
			cause += fmt.Sprintf(" Release %s has no workload at all, as after an install that has failed.", selector.Release)
		}
		return cause + s.explainHint(selector), s.cutOffFixes(selector, missed)
	}
	return []problem{{selector: selector, pods: missed[0], refusal: r, words: words}}
}

// cutOffFrom returns the workloads that a selector would reach as written, with those of no release first. It returns nil
// unless the selector is cut off. The subject's pods count as they will be once the subject has rolled out.
func (s subject) cutOffFrom(selector *index.Entry) []*index.Entry {
	if !selector.Added.Has(object.Narrow) || selector.Owner != nil {
		return nil
	}
	if selector != s.entry && !s.isLatest(selector) {
		return nil
	}
	if s.matching(*selector.Selector).Any(nil) {
		return nil
	}
	var unowned, others []*index.Entry
	for _, workload := range s.workloadsMatching(selector.AuthorsSelector(s.view.LabelKey())) {
		switch {
		case workload.Release.Value == selector.Release.Value:
			return nil // The rules missing-label and stays-narrowed are about a selector's own pods.
		case workload.Release.Known():
			others = append(others, workload)
		case !workload.Temporary:
			unowned = append(unowned, workload)
		}
	}
	if !slices.ContainsFunc(others, func(workload *index.Entry) bool { return !selector.SharesWith(workload.Release) }) {
		return nil // The selector can be widened, and the controller will do that.
	}
	return append(unowned, others...)
}

func (s subject) cutOffFixes(selector *index.Entry, missed []*index.Entry) []Fix {
	first := missed[0]
	deployOwnPods := Fix{Text: "deploy its own release's pods with the labels that it selects"}
	if first.Release.Known() {
		share := shareWith("if it is meant for those pods, annotate it", selector, missed...)
		if s.standsInFront(selector, missed) {
			return share
		}
		return append([]Fix{deployOwnPods}, share...)
	}
	if first.Owner == nil {
		if otherApplication(s.view, selector, first).Known() {
			return []Fix{deployOwnPods}
		}
		return []Fix{annotate("if they are its own, annotate "+first.String(), first, release.Annotation, selector.Release.Value)}
	}
	// The pods are an operator's, and cannot be given a release.
	unowned := slices.IndexFunc(missed, func(workload *index.Entry) bool { return workload.Release.Known() })
	return selectOnly(s.view.LabelKey(), selector, missed[:unowned], missed[unowned:])
}

// standsInFront reports whether a selector looks meant for other releases' workloads. Its own release has
// no workload at all, and it is not just a second copy of a selector that one of those releases has.
func (s subject) standsInFront(selector *index.Entry, workloads []*index.Entry) bool {
	if len(s.view.Workloads(selector.Release.Value)) > 0 {
		return false
	}
	key := s.view.LabelKey()
	hasSameSelector := func(workload *index.Entry) bool {
		return s.view.Selecting(workload.PodLabels).Any(func(theirs *index.Entry) bool {
			return theirs.Kind == selector.Kind && theirs.Release == workload.Release && theirs.AuthorsSelector(key).Equal(selector.AuthorsSelector(key))
		})
	}
	return !slices.ContainsFunc(workloads, hasSameSelector)
}
