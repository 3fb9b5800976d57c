package engine

import (
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/narrow"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

// Inspection is a stored object that selects pods, with what is wrong with it and what is to become of it.
type Inspection struct {
	object.Object
	validate.Report
	Cached index.CachedObject
	// Have is the label value that the selector is narrowed to, or "". Want is the value that it should have.
	// If the two differ, the controller sends the empty patch, and the webhook makes the change.
	Have, Want string
	// CanWait is true if the selector is to be widened only because it has no pods of its own. Those may be on their
	// way, since Helm sends Services first.
	CanWait bool
	// WouldCross is true if the selector stays narrowed only because, widened, it would reach another release.
	WouldCross bool
	// PodsToLabel are the selector's own Pods that the controller is to give the label. It labels a Pod where
	// widening the selector would cross, and a terminating Pod, which is not worth a widening.
	PodsToLabel []object.Ref
}

// Inspect returns nil if the object is gone or selects nothing. Pending writes count towards a narrowing, as they do in
// Admit. But no collision with a pending write is reported, since that write may yet fail.
func Inspect(v index.View, ref object.Ref, p validate.Policy) *Inspection {
	e := v.Stored().Latest(ref)
	if e == nil || e.Selector == nil || !e.Active() || p.Mode == validate.ModeOff {
		return nil
	}
	have := e.NarrowedWith()
	found := &Inspection{Object: e.Object, Report: validate.Selector(v, e, p), Cached: v.Cached(e), Have: have, Want: have}
	if e.Owner != nil {
		return found
	}
	decision := narrow.ForStored(v, e, p.Mode == validate.ModeEnforce)
	found.Want, found.WouldCross = decision.Value, decision.WouldCross != nil
	if have == "" {
		return found
	}
	ownPods := narrow.PodsToKeep(v, e.AuthorsSelector(v.LabelKey()), e.Release.Value, have)
	if found.Want != have {
		// An orphan may be anybody's. In a restore, its workload is about to follow.
		found.CanWait = !ownPods.Any(func(pods *index.Entry) bool { return pods.Active() && !v.Root(pods).IsOrphan() })
		return found
	}
	for pod := range ownPods {
		needsLabel := found.WouldCross || !pod.Active()
		if needsLabel && canLabel(v, pod, e.Release) {
			found.PodsToLabel = append(found.PodsToLabel, pod.Ref)
		}
	}
	return found
}

// canLabel reports whether an entry is a Pod of the release that can be given berth's label without harm.
func canLabel(v index.View, pod *index.Entry, own release.Release) bool {
	if pod.Kind != object.Pod || pod.Pending() || pod.ManagedByTerraform {
		return false
	}
	if pod.Release.Known() {
		if hasAuthorsLabel(v, pod) {
			return false
		}
	} else if !outlivesItsWorkload(v, pod, own) {
		return false
	}
	// With another value, the Pod would leave a controller or a Service that selects on the label.
	selectsOnLabel := func(e *index.Entry) bool { return e.Selector != nil && e.Selector.Mentions(v.LabelKey()) }
	return !selectsOnLabel(v.Root(pod)) && !v.Selecting(pod.PodLabels).Any(selectsOnLabel)
}

// hasAuthorsLabel reports whether a Pod has the key of berth's label because its author or an operator wants it to.
// If its workload's template lacks that key, the Pod's label is left from another revision, as after a rollback to before berth.
func hasAuthorsLabel(v index.View, pod *index.Entry) bool {
	if _, hasLabel := pod.PodLabels.Get(v.LabelKey()); !hasLabel || pod.LabelledByBerth {
		return false
	}
	workload := v.Root(pod)
	if workload.Kind.Template == "" || workload.Owner != nil {
		return true
	}
	_, templateHasLabel := workload.PodLabels.Get(v.LabelKey())
	return templateHasLabel
}

// outlivesItsWorkload reports whether a Pod is still terminating after its workload was deleted, and a release has a workload of that name again.
func outlivesItsWorkload(v index.View, pod *index.Entry, r release.Release) bool {
	if pod.Active() || pod.Owner == nil {
		return false
	}
	return slices.ContainsFunc(v.Workloads(r.Value), func(workload *index.Entry) bool { return workload.Name == pod.WorkloadName() })
}
