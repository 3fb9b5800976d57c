package live

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
	"github.com/berth-project/berth/pkg/wait"
)

// findHarms adds to the obstacles whatever would go wrong if the plan were carried out, each with its fix.
func (p *Ejection) findHarms(ctx context.Context, v index.View, inv *inventory.Inventory) error {
	for _, f := range objectWaits(v, inv, p.cluster.Policy) {
		if p.covers(release.Named(f.Pods.Release)) {
			p.obstacles = append(p.obstacles, fmt.Sprintf("%s Take those targets out of its annotation %s, and deploy.", f.Detail.Cause, wait.ForAnnotation))
		}
	}
	dependents := sync.OnceValues(func() (map[string]string, error) { return p.cluster.dependents(ctx, p.Namespace) })
	for _, doc := range p.tied {
		harm, err := p.harmOfFreeing(v, doc, dependents)
		if err != nil {
			return err
		}
		if harm != "" {
			p.obstacles = append(p.obstacles, harm)
		}
	}
	return nil
}

// harmOfFreeing says what would go wrong if one object's selector lost berth's label. It returns "" if nothing would.
func (p *Ejection) harmOfFreeing(v index.View, doc *object.Document, dependents func() (map[string]string, error)) (string, error) {
	if doc.Kind.Narrowable() {
		return p.unsafeToWiden(v, doc)
	}
	harm := unsafeToUnpin(v, doc)
	if harm != "" {
		return harm, nil
	}
	if doc.Kind.FixedSelector {
		return unsafeToDelete(v, doc, dependents)
	}
	return "", nil
}

// unsafeToDelete finds what a workload would lose by being deleted and created again, or if that were interrupted.
func unsafeToDelete(v index.View, doc *object.Document, dependents func() (map[string]string, error)) (string, error) {
	if doc.DeletesVolumeClaims() {
		return fmt.Sprintf("%s could lose its volumes while it is deleted. Set its persistentVolumeClaimRetentionPolicy to Retain, or %s.", doc.Ref, adviceToKeepLabel(v, doc)), nil
	}
	finalizers := doc.Finalizers()
	if len(finalizers) > 0 {
		return fmt.Sprintf("%s has the finalizer %s, which could keep it terminating. Have that removed, or %s.", doc.Ref, finalizers[0], adviceToKeepLabel(v, doc)), nil
	}
	owned, err := dependents()
	name := owned[doc.UID]
	if name != "" {
		return fmt.Sprintf("%s would no longer own %s. Remove that owner reference, or %s.", doc.Ref, name, adviceToKeepLabel(v, doc)), nil
	}
	return "", err
}

// unsafeToWiden finds the other release that a widened selector would reach. The engine judges the selector as if its
// author had sent it. With allowCrossing, the crossing is noted for the plan and is no harm.
func (p *Ejection) unsafeToWiden(v index.View, doc *object.Document) (string, error) {
	widened, err := p.cluster.Edit(doc, p.removeSelectorLabel)
	if err != nil {
		return "", err
	}
	decision, err := engine.Admit(v, object.Write{New: widened, Stored: doc, Stage: object.Validating}, p.cluster.Policy.In(validate.ModeValidate))
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(decision.Findings, crosses)
	if i < 0 {
		return "", nil
	}
	f := decision.Findings[i]
	if p.allowCrossing {
		p.crossings[doc.Ref] = fmt.Sprintf(": it crosses to the pods of %s (release %s)", f.Detail.Pods, f.Pods.Release)
		return "", nil
	}
	p.wouldCross = true
	return fmt.Sprintf("%s would cross to the pods of %s (release %s).", doc.Ref, f.Detail.Pods, f.Pods.Release), nil
}

// unsafeToUnpin finds what would go wrong with a workload's pods if its selector lost the label.
func unsafeToUnpin(v index.View, doc *object.Document) string {
	key := v.LabelKey()
	if doc.Added.Has(object.Stamp) && sentByTool(doc, doc.Kind.PodPath("metadata.labels"), key) {
		return fmt.Sprintf("The manifest of %s now has the label %s, and berth cannot tell whether its selector does. If so, remove its annotation %s. "+
			"If not, set that annotation to %s.", doc.Ref, key, object.AddedAnnotation, object.Pin)
	}
	if !doc.Kind.FixedSelector {
		return ""
	}
	if doc.RollingOut {
		return fmt.Sprintf("%s is in a rollout, or paused, and would lose track of it. Let it finish.", doc.Ref)
	}
	return unwantedAdoption(v, doc)
}

// unwantedAdoption finds an orphan that would go to the wrong workload when a pinned workload is deleted and created again.
// Kubernetes gives an orphan to the first controller whose selector matches, and that controller then scales it away.
func unwantedAdoption(v index.View, doc *object.Document) string {
	key := v.LabelKey()
	for _, other := range v.All().Sorted(func(e *index.Entry) bool { return e.Ref != doc.Ref && e.Active() }) {
		if competesForPods(other, doc, key) {
			return fmt.Sprintf("%s would take the pods of %s while that is deleted. Give them selectors that do not overlap, or %s.", other.Ref, doc.Ref, adviceToKeepLabel(v, doc))
		}
		if doc.MayAdopt(&other.Object) && matchesOnlyUnpinned(doc, other.PodLabels, key) {
			return fmt.Sprintf("%s would take over %s. Delete that, or %s.", doc.Ref, other.Ref, adviceToKeepLabel(v, doc))
		}
	}
	return ""
}

// competesForPods reports whether another workload controls the same kind of object as a workload does, and selects its pods.
func competesForPods(other *index.Entry, workload *object.Document, labelKey string) bool {
	if other.Selector == nil || other.Kind.Adopts != workload.Kind.Adopts {
		return false
	}
	return other.AuthorsSelector(labelKey).Matches(workload.PodLabels)
}

// matchesOnlyUnpinned reports whether nothing but the pin keeps a workload's selector from matching these labels.
func matchesOnlyUnpinned(workload *object.Document, podLabels object.Labels, labelKey string) bool {
	return workload.AuthorsSelector(labelKey).Matches(podLabels) && !workload.Selector.Matches(podLabels)
}

// adviceToKeepLabel is the fix that makes berth's label the author's own, so that nothing needs ejecting.
func adviceToKeepLabel(v index.View, doc *object.Document) string {
	value, _ := doc.Selector.Labels.Get(v.LabelKey())
	return fmt.Sprintf("write %s=%s into the selector and pod labels of the manifests, deploy, and remove the annotation %s from %s",
		v.LabelKey(), value, object.AddedAnnotation, doc.Ref)
}

// objectWaits returns a finding for each workload whose pods need berth's verdict to start.
func objectWaits(v index.View, inv *inventory.Inventory, p validate.Policy) []validate.Finding {
	found := validate.Audit(v, validate.Scope{Document: inv.Document, MaxPerObject: 1}, p).Findings
	return slices.DeleteFunc(found, func(f validate.Finding) bool { return f.Rule != validate.RuleObjectWait })
}
