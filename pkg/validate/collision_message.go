package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/narrow"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// verbs says what a selector of each role does to pods.
var verbs = map[object.Role]struct{ would, does string }{
	object.RoleTraffic:  {"would send traffic to", "sends traffic to"},
	object.RoleBudget:   {"would govern the eviction of", "governs the eviction of"},
	object.RolePolicy:   {"would apply to", "applies to"},
	object.RoleWorkload: {"would count as its own", "counts as its own"},
}

// cause says what is wrong in a collision. It names the workload that the pods come from.
func (f collisionFinder) cause(c collision) string {
	workload := f.view.Root(c.pods)
	verb := verbs[c.selector.Kind.Role].would
	if c.existed {
		verb = verbs[c.selector.Kind.Role].does
	}
	them := "them"
	if workload.Kind == object.Pod {
		them = "it"
	}
	selector := "selector " + clip(c.selector.Selector.String())
	if c.selector.Selector.Empty() {
		selector = "empty selector"
	}
	cause := fmt.Sprintf("%s (%s) %s %s (%s): its %s matches %s.",
		c.selector.Ref, whose(c.selector.Release), verb, podsOf(workload), whose(c.pods.Release), selector, them)
	switch {
	case f.view.OfTwoReleasesWithOneName(c.selector, c.pods):
		cause += fmt.Sprintf(" These are two Helm releases of one name, stored in the namespaces %.63q and %.63q, and berth's label cannot tell them apart.",
			c.selector.HelmNamespace(), workload.HelmNamespace())
	case f.rule != RuleUnowned && f.hasOneLabelValue(c):
		value, _ := c.pods.PodLabels.Get(f.view.LabelKey())
		cause += fmt.Sprintf(" A release that was renamed keeps its label %s, so that name is taken.", f.berthsLabel(value))
	case f.rule != RuleUnowned && c.selector.ShareWith != "":
		cause += fmt.Sprintf(" Its annotation %s does not list release %s.", object.ShareWithAnnotation, c.pods.Release)
	}
	return cause
}

// fixes returns the ways to end a collision that cost no selector a pod of its own. What the writer can do comes first.
func (f collisionFinder) fixes(c collision) []Fix {
	selector, workload := c.selector, f.view.Root(c.pods)
	switch {
	case f.rule == RuleUnowned:
		return f.fixesForUnowned(selector, workload)
	case f.hasOneLabelValue(c):
		return f.fixesForOneLabelValue(c)
	case selector.Owner == nil && workload.Owner == nil && f.mayBeItsOwn(selector, c.pods):
		return []Fix{nameItsRelease(workload, selector.Release)}
	}
	var toSelector []Fix
	if selector.Owner == nil {
		toSelector = f.withLossOfSharedPods(f.keepToOwnRelease(selector), selector)
		if selector.Kind.Role != object.RoleWorkload { // No workload is meant to count another release's pods as its own.
			toSelector = append(toSelector, shareWith("annotate it", selector, append([]*index.Entry{c.pods}, c.more...)...)...)
		}
	}
	if selector == f.entry {
		return toSelector
	}
	// The writer has the pods, and someone else has the selector.
	fixes := f.useOtherLabels(selector, workload)
	if len(toSelector) > 0 {
		fixes = append(fixes, Fix{fmt.Sprintf("ask the owner of %s to %s", selector.Ref, toSelector[0].Text), toSelector[0].Steps})
	}
	return fixes
}

// hasOneLabelValue reports whether berth gave the pods the label value that the selector has, or would get if it were narrowed.
func (f collisionFinder) hasOneLabelValue(c collision) bool {
	if c.selector.BelongsWith(c.pods, f.view.LabelKey()) {
		return true
	}
	return c.pods.LabelledByBerth && c.pods.PodLabels.Has(f.berthsLabel(c.selector.Release.Value))
}

// fixesForOneLabelValue is for two releases that berth's label does not tell apart.
func (f collisionFinder) fixesForOneLabelValue(c collision) []Fix {
	selector := c.selector
	if f.view.OfTwoReleasesWithOneName(selector, c.pods) {
		return []Fix{{"install one of the two under another release name", []Step{{Do: Rename, On: f.entry.Ref}}}}
	}
	subjectsNameIsTaken := c.pods.PodLabels.Has(f.berthsLabel(f.entry.Release.Value))
	if subjectsNameIsTaken && !f.isStored(f.entry) {
		if f.followsReleaseName(selector) {
			return []Fix{{"choose another release name", []Step{{Do: Rename, On: f.entry.Ref}}}}
		}
		if fixes := f.useOtherLabels(selector, f.entry); len(fixes) > 0 {
			return fixes
		}
	}
	// Another name does not help here: a stored object would keep its label, or the selector would stay as it is.
	own := f.view.Roots(f.view.MatchingIn(*selector.Selector, selector.Release.Value), nil)
	others := []*index.Entry{f.view.Root(c.pods)}
	return slices.Concat(selectOnly(f.view.LabelKey(), selector, own, others), shareWith("annotate "+selector.String(), selector, c.pods))
}

// followsReleaseName reports whether a selector changes with its release's name: the selector holds that name, or berth would narrow it.
func (f collisionFinder) followsReleaseName(selector *index.Entry) bool {
	holdsName := selector.Selector.Mentions(f.view.LabelKey()) || narrow.NamesOwnRelease(f.view, &selector.Object, *selector.Selector)
	if holdsName {
		return true
	}
	return f.policy.Mode == ModeEnforce && f.canBeNarrowed(selector)
}

// fixesForUnowned gives the object of no release the release of the other object.
func (f collisionFinder) fixesForUnowned(selector, workload *index.Entry) []Fix {
	if selector.Release.Known() {
		if workload.Owner != nil {
			return nil
		}
		if name := otherApplication(f.view, selector, workload); name.Known() {
			return []Fix{giveOwnRelease(workload, name)}
		}
		return []Fix{nameItsRelease(workload, selector.Release)}
	}
	if selector.Owner != nil {
		return nil
	}
	// A selector that reaches several releases is given none of them. berth would narrow it, and it would lose the others.
	reached := f.view.Matching(*selector.Selector).Sorted(func(e *index.Entry) bool { return e.Release.Known() })
	if slices.ContainsFunc(reached, func(e *index.Entry) bool { return e.Release.Value != workload.Release.Value }) {
		return shareWith("if that is meant, annotate it", selector, append(reached, workload)...)
	}
	if name := f.applicationOf(selector, workload); name.Known() {
		return []Fix{giveOwnRelease(selector, name)}
	}
	return []Fix{nameItsRelease(selector, workload.Release)}
}

// useOtherLabels says how a release that has no pods yet can keep clear of another release's labels. newcomer is one of its objects.
func (f collisionFinder) useOtherLabels(selector, newcomer *index.Entry) []Fix {
	authorsLabels := selector.Selector.Labels.Without(f.view.LabelKey())
	isDeployed := f.isStored(newcomer) || f.view.Stored().MatchingIn(*selector.Selector, newcomer.Release.Value).Any(nil)
	if len(authorsLabels) == 0 || isDeployed {
		return nil
	}
	label := authorsLabels[0]
	label.Value = release.Named(label.Value + "-" + newcomer.Release.Value).Value
	return []Fix{{fmt.Sprintf("give your pods and selectors other labels, such as %s", clip(label.String())), []Step{{Relabel, newcomer.Ref, label}}}}
}

// withLossOfSharedPods makes each fix say what it costs. A selector that is kept to its own release loses the pods of the releases that it shares with.
func (f collisionFinder) withLossOfSharedPods(fixes []Fix, selector *index.Entry) []Fix {
	if selector.ShareWith == "" {
		return fixes
	}
	isShared := func(pods *index.Entry) bool {
		return ofTwoReleases(selector, pods) && selector.SharesWith(pods.Release)
	}
	if shared := f.view.Roots(f.view.Matching(*selector.Selector), isShared); len(shared) > 0 {
		for i := range fixes {
			fixes[i].Text += ", which also leaves out " + firstNames(shared)
		}
	}
	return fixes
}

// keepToOwnRelease returns the ways to make a selector reach only its own release's pods.
func (f collisionFinder) keepToOwnRelease(selector *index.Entry) []Fix {
	label := f.berthsLabel(selector.Release.Value)
	if selector.Selector.Mentions(label.Key) {
		return nil
	}
	if selector.Kind.Role == object.RoleWorkload {
		return f.pinByHand(selector, label)
	}
	// berth itself keeps the pods of no release behind the selector. A fix must not label those that are another application's.
	isOtherApplication := func(workload *index.Entry) bool { return otherApplication(f.view, selector, workload).Known() }
	own := slices.DeleteFunc(f.view.Roots(narrow.PodsToKeep(f.view, *selector.Selector, label.Value, ""), (*index.Entry).Active), isOtherApplication)
	unlabelled := f.workloadsWithoutLabel(selector)
	isAdoptable := canBeAdopted(unlabelled)
	unlabelled = slices.DeleteFunc(unlabelled, isOtherApplication)
	isStored := f.isStored(selector)
	if len(own) == 0 {
		if isStored {
			return nil // With the label, the selector would have no pods at all.
		}
		fix := addToSelector(selector, label)
		fix.Text += ", and to its own pods"
		return []Fix{fix}
	}
	if slices.ContainsFunc(unlabelled, hasFixedPodLabels) {
		return selectOnly(label.Key, selector, own, f.otherReleasesWorkloads(selector))
	}
	var fixes []Fix
	if isStored && f.canBeNarrowed(selector) && isAdoptable {
		fixes = append(fixes, runAdopt(selector, label))
	}
	if len(unlabelled) == 0 {
		return append(fixes, addToSelector(selector, label))
	}
	return append(fixes, labelThenSelect(selector, unlabelled, label))
}

// pinByHand returns the way to get a label into a workload's selector, which cannot change once the workload is stored.
func (f collisionFinder) pinByHand(workload *index.Entry, label object.Label) []Fix {
	switch {
	case !f.isStored(workload):
		text := fmt.Sprintf("add %s to its selector and pod template before it is first deployed", label)
		return []Fix{{text, []Step{{LabelPods, workload.Ref, label}, {Select, workload.Ref, label}}}}
	case workload.Kind == object.Deployment:
		// To delete it with --cascade=orphan would hand its pods to the other Deployment.
		text := fmt.Sprintf("deploy it under a new name, with %s in its selector and pod template, and then delete the old one", label)
		return []Fix{{text, []Step{{DeployUnderNewName, workload.Ref, label}}}}
	default:
		return nil // Under a new name, a StatefulSet would lose its volumes.
	}
}

// otherReleasesWorkloads returns those that a selector reaches, and the subject if that has pods.
func (f collisionFinder) otherReleasesWorkloads(selector *index.Entry) []*index.Entry {
	others := f.view.Roots(f.view.Matching(*selector.Selector), func(e *index.Entry) bool { return ofTwoReleases(selector, e) })
	if f.entry.HasPods {
		others = append(others, f.entry)
	}
	return others
}

// canBeNarrowed reports whether berth can narrow a selector once its pods have the label.
func (f collisionFinder) canBeNarrowed(selector *index.Entry) bool {
	return !f.policy.NotInstalled && !narrow.ForStored(f.view, selector, true).Reason.Lasts()
}

// workloadsWithoutLabel returns the workloads and bare Pods that a selector must keep, and whose template or Pods lack berth's label.
func (f collisionFinder) workloadsWithoutLabel(selector *index.Entry) []*index.Entry {
	label := f.berthsLabel(selector.Release.Value)
	toKeep := narrow.PodsToKeep(f.view, *selector.Selector, label.Value, "")
	return f.view.Roots(toKeep, func(e *index.Entry) bool { return e.Active() && !e.PodLabels.Has(label) })
}
