package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/mutate"
	"github.com/berth-project/berth/pkg/narrow"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// Adoption is what it takes to isolate running releases of one namespace. It keeps no record of its
// own: each run reads from the cluster what is left to do.
type Adoption struct {
	cluster       *Cluster
	namespace     string
	snapshot      *inventory.Inventory
	oneOfMany     bool
	allowDowntime bool
	releases      []*releaseSteps
}

// releaseSteps are the plan for one release.
type releaseSteps struct {
	release              release.Release
	workloads, selectors []step
	obstacles            []string
}

// step is one change of a plan: the object to change, and the words that describe the change.
type step struct {
	object.Ref
	text     string
	warnings []string
}

// PlanAdoption plans for the named releases, or for all.
func PlanAdoption(ctx context.Context, c *Cluster, scope Scope, allowDowntime bool) (*Adoption, error) {
	snapshot, err := c.Read(ctx, scope.Namespace)
	if err != nil {
		return nil, err
	}
	a := &Adoption{cluster: c, namespace: scope.Namespace, snapshot: snapshot, oneOfMany: scope.OneOfMany, allowDowntime: allowDowntime}
	all := map[string]*releaseSteps{}
	snapshot.Index.Read(scope.Namespace, func(v index.View) {
		err = scope.check(v, nil)
		for _, e := range v.All().Sorted(func(e *index.Entry) bool { return e.Release.Known() }) {
			if all[e.Release.Value] == nil {
				all[e.Release.Value] = &releaseSteps{release: e.Release}
			}
			if hasState(e) {
				a.planSelector(v, all[e.Release.Value], e)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	names := scope.Releases
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(all))
	}
	for _, name := range names {
		s := all[release.Named(name).Value]
		if !slices.Contains(a.releases, s) {
			a.releases = append(a.releases, s)
		}
	}
	return a, nil
}

// planSelector adds to a release's steps what it takes to isolate one Service or budget, or else the obstacle.
// Nothing is restarted for a selector that cannot be narrowed afterwards.
func (a *Adoption) planSelector(v index.View, steps *releaseSteps, selector *index.Entry) {
	state := stateOf(v, selector, a.cluster.Policy)
	if state == Isolated {
		return
	}
	addObstacle := func(why string) { steps.obstacles = append(steps.obstacles, fmt.Sprintf("%s: %s", selector.Ref, why)) }

	unlabelled := narrow.UnlabelledPods(v, selector)
	if len(unlabelled) > 0 {
		// The selector is narrowed already, so only its pods are left to do.
		if moved := narrow.MovedWorkload(v, selector); moved != nil {
			addObstacle(fmt.Sprintf(`%s keeps the label value of its earlier release, which no restart changes; "berth audit" says more`, moved.Ref))
		} else if why := a.restartAll(v, steps, v.Roots(index.Among(unlabelled), nil)); why != "" {
			addObstacle(why)
		}
		return
	}

	if command := shareWithCommand(v, selector, a.cluster.Policy); command != "" {
		addObstacle("its release has no pods for it. If it is meant to reach other releases, run: " + command)
		return
	}
	kept := narrow.PodsToKeep(v, *selector.Selector, selector.Release.Value, "").Sorted((*index.Entry).Active)
	if why := whyCannotNarrow(v, selector, state, kept); why != "" {
		addObstacle(why)
		return
	}
	label := object.Label{Key: v.LabelKey(), Value: selector.Release.Value}
	if other := otherUserOfLabel(v, selector, kept, label); other != nil {
		addObstacle(fmt.Sprintf("%s of release %s has %s already, as after a rename; deploy this release under another name", other.Ref, other.Release, label))
		return
	}
	lacksLabel := func(pods *index.Entry) bool { return !pods.LabelledByBerth && !pods.PodLabels.Has(label) }
	if why := a.restartAll(v, steps, v.Roots(index.Among(kept), lacksLabel)); why != "" {
		addObstacle(why)
		return
	}
	steps.selectors = append(steps.selectors, narrowingStep(v, selector, kept, label))
}

// restartAll plans the restart of all these workloads. If any workload cannot be restarted, restartAll plans nothing, and says why.
func (a *Adoption) restartAll(v index.View, s *releaseSteps, workloads []*index.Entry) (why string) {
	var steps []step
	for _, workload := range workloads {
		restart, why := a.restart(v, workload)
		if why != "" {
			return fmt.Sprintf("it selects the pods of %s, which %s", workload.Ref, why)
		}
		if !slices.ContainsFunc(s.workloads, func(planned step) bool { return planned.Ref == workload.Ref }) {
			steps = append(steps, restart)
		}
	}
	s.workloads = append(s.workloads, steps...)
	return ""
}

// whyCannotNarrow says why a selector cannot be narrowed, whatever is restarted. It returns "" if the selector can be.
// kept holds the pods and workloads that the selector must go on matching.
func whyCannotNarrow(v index.View, e *index.Entry, state State, kept []*index.Entry) string {
	servesOrWill := func(pods *index.Entry) bool { return pods.IsEndpointOf(&e.Object) || pods.RollingOut }
	why := narrow.ForStored(v, e, true).Reason
	switch {
	case state == Broken:
		return `it is narrowed already, and has no pods; "berth audit" has the fixes, such as share-with for a Service in front of other releases`
	case why == narrow.HasOwner:
		return fmt.Sprintf("%s %q controls it, and would undo the change", e.Owner.Kind, e.Owner.Name)
	case e.ShareWith != "":
		return fmt.Sprintf("it shares with %.100q, and also reaches a release that is not in that list; remove that release, or change the annotation %s",
			e.ShareWith, object.ShareWithAnnotation)
	case settled(v, e):
		return "its selector already names a release, but also matches another release's pods; change its selector"
	case why.Lasts():
		return string(why)
	case !slices.ContainsFunc(kept, servesOrWill) && !allScaledToZero(kept):
		return string(narrow.NoReadyPod)
	default:
		return ""
	}
}

// otherUserOfLabel returns an object of another release that would collide with this release through the label, or nil.
// That is a workload which the narrowed selector would match, or a selector which would newly match the labelled pods.
func otherUserOfLabel(v index.View, selector *index.Entry, kept []*index.Entry, label object.Label) *index.Entry {
	isOfOtherRelease := func(e *index.Entry) bool { return e.Release.Known() && e.Release.Value != selector.Release.Value }
	workloads := v.Roots(v.Matching(selector.Selector.With(label)), func(pods *index.Entry) bool {
		return isOfOtherRelease(pods) && !selector.SharesWith(pods.Release)
	})
	if len(workloads) > 0 {
		return workloads[0]
	}
	for _, pods := range kept {
		selectors := v.Selecting(pods.PodLabels.With(label)).Sorted(func(other *index.Entry) bool {
			if !isOfOtherRelease(other) || other.SharesWith(selector.Release) {
				return false
			}
			return !other.Selector.Matches(pods.PodLabels)
		})
		if len(selectors) > 0 {
			return selectors[0]
		}
	}
	return nil
}

// allScaledToZero reports whether there are workloads among kept, and every one of them is scaled to zero.
func allScaledToZero(kept []*index.Entry) bool {
	return len(kept) > 0 && !slices.ContainsFunc(kept, func(e *index.Entry) bool { return !e.ScaledToZero })
}

// narrowingStep describes the narrowing of a selector, with the workloads that the selector loses by it.
func narrowingStep(v index.View, e *index.Entry, kept []*index.Entry, label object.Label) step {
	foreign := func(pods *index.Entry) bool {
		return pods.Release.Value != e.Release.Value && !pods.PodLabels.Has(label)
	}
	var lost []string
	for _, root := range v.Roots(v.Matching(*e.Selector), foreign) {
		lost = append(lost, root.String())
	}
	s := step{Ref: e.Ref, text: fmt.Sprintf("narrow %s to %s", e.Ref, label)}
	if len(lost) > 0 {
		s.text += ": it loses the pods of " + strings.Join(lost, ", ")
	}
	advice := mutate.ArgoAdvice(&e.Object)
	if advice != "" {
		s.warnings = []string{advice}
	}
	if allScaledToZero(kept) {
		s.warnings = append(s.warnings, "It has no pods until its release is scaled up.")
	}
	return s
}

// Lines returns the plan for people.
func (a *Adoption) Lines() (lines []string) {
	if len(a.releases) == 0 {
		return []string{"Namespace " + a.namespace + " has no releases."}
	}
	if a.oneOfMany {
		lines = []string{"Namespace " + a.namespace + ":"}
	}
	for _, s := range a.releases {
		if len(s.workloads)+len(s.selectors)+len(s.obstacles) == 0 {
			lines = append(lines, fmt.Sprintf("Release %s is isolated.", s.release))
			continue
		}
		lines = append(lines, fmt.Sprintf("Release %s:", s.release))
		for _, step := range slices.Concat(s.workloads, s.selectors) {
			lines = append(lines, "  "+step.text)
			for _, warning := range step.warnings {
				lines = append(lines, "    warning: "+warning)
			}
		}
		for _, obstacle := range s.obstacles {
			lines = append(lines, "  cannot narrow "+obstacle)
		}
	}
	return lines
}

// HasSteps reports whether the plan has anything to do.
func (a *Adoption) HasSteps() bool {
	return slices.ContainsFunc(a.releases, func(s *releaseSteps) bool { return len(s.workloads)+len(s.selectors) > 0 })
}

// HasObstacles reports whether a release will be left short of isolation.
func (a *Adoption) HasObstacles() bool {
	return slices.ContainsFunc(a.releases, func(s *releaseSteps) bool { return len(s.obstacles) > 0 })
}
