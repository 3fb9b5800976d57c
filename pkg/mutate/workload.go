package mutate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/narrow"
	"github.com/berth-project/berth/pkg/object"
)

// workloadWrite is a write to a workload or a bare Pod, whose stamp and pin are being planned.
type workloadWrite struct {
	object.Write
	// mayAdd allows a new stamp. A new pin needs mayPin too.
	mayAdd, mayPin bool
	view           index.View
	key            string
	// written is the selector as its author wrote it. It is empty if there is none.
	written object.Selector
}

func planWorkload(v index.View, write object.Write, mayAdd, mayPin bool) plan {
	w := workloadWrite{Write: write, mayAdd: mayAdd, mayPin: mayPin, view: v, key: v.LabelKey()}
	if w.New.Selector != nil {
		w.written = *w.New.Selector
	}
	if !w.authorPins() {
		w.written = w.written.Without(w.key)
	}

	p, goesBack := w.planStamp()
	switch {
	case w.Stored != nil:
		if value, keeps := w.keptPin(p.value); keeps {
			p.places, p.value = p.places|object.Pin, value
		}
	case w.adoptsUnlabelledOrphans(p.value):
		// After "kubectl delete --cascade=orphan", the workload is created again over pods that lack the label. With a pin
		// it would not take them back, and with a new stamp it would replace them. If its template is that of an
		// orphaned revision, p has that revision's label already. Otherwise the object stays as it was sent.
		if !goesBack {
			asSent := plan{places: w.New.Added, value: w.New.AddedValue}
			return asSent
		}
	case w.getsPin(p):
		p.places |= object.Pin
	}
	if p.places.Has(object.Stamp) && w.stampMayMisleadPrometheus() {
		p.warnings = []string{fmt.Sprintf("%s is scraped by Prometheus and gets the pod label %s=%s. Where pod labels are "+
			"copied onto series, that replaces the target's address; berth's --label-key chooses another key.", w.New.Ref, w.key, p.value)}
	}
	return p
}

// authorPins reports whether the author has written berth's label into the workload's selector.
// A ReplicationController that leaves its selector out gets a copy of its template's labels, which nobody wrote there.
func (w workloadWrite) authorPins() bool {
	return !w.New.ImpliedSelector && w.New.HasAuthorsLabel(w.StoredObject(), object.Pin, w.key)
}

// adoptsUnlabelledOrphans reports whether a new workload would take over orphans that lack the label with this value.
func (w workloadWrite) adoptsUnlabelledOrphans(value string) bool {
	return value != "" && w.New.Selector != nil && w.view.AdoptsOrphans(w.New.Object, w.written, object.Label{Key: w.key, Value: value})
}

// planStamp plans the label of the pod template. A write that goes back to an earlier revision gets that revision's
// label, or none, because any other label would replace the healthy pods that the rollback is meant to keep.
// If the label is the author's, the plan adds it nowhere, but has its value, so that a pin can use the same.
func (w workloadWrite) planStamp() (_ plan, goesBack bool) {
	revision, goesBack := w.GoesBackTo(w.key)
	sent, _ := w.New.PodLabels.Get(w.key)
	// "kubectl rollout undo" sends an earlier template, with its stamp, and without the annotation that says the stamp is berth's.
	// So the label looks like the author's. The revisions that are read for such a write are only those that berth stamped.
	isRevisionsLabel := goesBack && revision.LabelValue == sent
	isNewToTemplate := w.Stored != nil && !w.Stored.PodLabels.Has(object.Label{Key: w.key, Value: sent})
	undoBringsStamp := isRevisionsLabel && isNewToTemplate
	if w.New.HasAuthorsLabel(w.StoredObject(), object.Stamp, w.key) && !undoBringsStamp {
		return plan{value: sent}, false
	}
	if goesBack {
		return stampWith(revision.LabelValue), true
	}
	return w.planOwnStamp(), false
}

// stampWith returns the plan that stamps a pod template with a value. For "" it returns the plan that adds nothing.
func stampWith(value string) plan {
	if value == "" {
		return plan{}
	}
	return plan{places: object.Stamp, value: value}
}

// planOwnStamp plans the label of a template for which neither the author nor an earlier revision has chosen one.
// berth never starts a rollout. So a stored template keeps the label that it has, and gets a new one only while it is changing anyway.
func (w workloadWrite) planOwnStamp() plan {
	doc := w.New
	if !doc.HasPods {
		return plan{}
	}
	if value, keeps := w.storedStamp(); keeps {
		return stampWith(value)
	}
	if !doc.Claimed.Known() || doc.ManagedByTerraform || w.selectorRulesOutStamp() {
		return plan{}
	}
	if w.Stored != nil && !w.changesTemplateAnyway() {
		return plan{}
	}
	// A narrowed Service would miss pods that lack the label. Those get it in every mode, even without mayAdd.
	if value, isRequired := narrow.RequiredValue(w.view, doc.PodLabels, doc.Claimed.Value); isRequired {
		return stampWith(value)
	}
	if doc.Added.Has(object.Stamp) {
		return stampWith(doc.Claimed.Value) // The manifest came stamped.
	}
	if !w.mayAdd {
		return plan{}
	}
	if other := w.selectorThatStampWouldCross(); other != nil {
		return plan{warnings: []string{fmt.Sprintf("%s does not get the pod label %s=%s, because %s (release %s) would then select its pods. "+
			"That release was renamed, and keeps this label. Choose another release name.", doc.Ref, w.key, doc.Claimed.Value, other.Ref, other.Release)}}
	}
	return stampWith(doc.Claimed.Value)
}

// selectorThatStampWouldCross returns another release's selector that would newly reach the pods if they were stamped, or nil.
func (w workloadWrite) selectorThatStampWouldCross() *index.Entry {
	doc := w.New
	for _, other := range narrow.OthersNarrowedTo(w.view, doc.Claimed, doc.PodLabels) {
		// A workload that is replaced half-way through a rename had the label, and must stay behind its Service.
		selectedPredecessor := w.Stored == nil && w.view.Predecessor(doc.Ref, doc.Claimed.Value).Collided(other.Kind.Role, other.Release.Value)
		if !selectedPredecessor {
			return other
		}
	}
	return nil
}

// storedStamp returns the label value of the stored template, if the write is to keep it. A value is not kept if
// the author wrote it and it does not name the release, because the author is then free to take it away.
func (w workloadWrite) storedStamp() (value string, keeps bool) {
	value, hadLabel := w.StoredObject().LabelAt(object.Stamp, w.key)
	if !hadLabel {
		return "", false
	}
	isBerths := w.Stored.Added != 0 // A pin alone counts too, since a pinned workload must keep the label in its template.
	return value, isBerths || value == w.New.Claimed.Value
}

// selectorRulesOutStamp reports whether the workload's own selector would not match its pods once they are stamped.
func (w workloadWrite) selectorRulesOutStamp() bool {
	return w.written.Mentions(w.key) && !w.written.Matches(w.New.PodLabels.With(object.Label{Key: w.key, Value: w.New.Claimed.Value}))
}

// changesTemplateAnyway reports whether an update changes the pod template, or a Pod's labels, even without a stamp.
func (w workloadWrite) changesTemplateAnyway() bool {
	if w.New.Kind.FixedTemplate {
		return false
	}
	// storedStamp has passed over any label that the stored template has, so that label is the author's, and this write takes it away.
	// That does not follow for a file that "berth stamp" is given, which may be merged into the stored object.
	if _, hadAuthorsLabel := w.Stored.PodLabels.Get(w.key); hadAuthorsLabel && !w.FromManifest {
		return true
	}
	if w.New.Kind == object.Pod {
		return !slices.Equal(w.New.PodLabels.Without(w.key), w.Stored.PodLabels)
	}
	return w.ChangesTemplate(w.Stored.TemplateJSON(), w.key)
}

// getsPin reports whether a new workload's selector gets the label. A pin cannot be undone, so it is never added on a guess.
func (w workloadWrite) getsPin(p plan) bool {
	doc := w.New
	if doc.Kind.Batch || doc.ImpliedSelector || w.written.Empty() {
		return false
	}
	if w.written.Mentions(w.key) || narrow.NamesOwnRelease(w.view, doc.Object, w.written) {
		return false
	}
	podsHaveLabel := p.places.Has(object.Stamp) || p.value == doc.Claimed.Value
	if p.value == "" || !podsHaveLabel {
		return false
	}
	if doc.Added.Has(object.Pin) {
		return true // The manifest came pinned.
	}
	return w.mayAdd && w.mayPin && !doc.Guessed && !doc.ManagedByTerraform
}

// keptPin returns the pin of the stored selector, if an update is to keep it. stampValue is what the pod template is to have.
func (w workloadWrite) keptPin(stampValue string) (value string, keeps bool) {
	value, wasPinned := w.Stored.LabelAt(object.Pin, w.key)
	if !wasPinned || w.New.Selector == nil || w.New.ImpliedSelector || w.authorPins() {
		return "", false
	}
	if w.Stored.Added.Has(object.Pin) {
		return value, true
	}
	// The stored object has a pin, and no annotation that says it is berth's. A write while berth was absent may have dropped that.
	if value != stampValue {
		return "", false // With this pin, the selector would not match the template.
	}
	if w.New.Added.Has(object.Pin) {
		return value, true // The write brings the annotation back.
	}
	return value, w.New.Kind.FixedSelector // Without the pin, the API server would refuse the changed selector.
}

// stampMayMisleadPrometheus reports whether a scraped template is about to get its first stamp, under the key that Prometheus uses itself.
func (w workloadWrite) stampMayMisleadPrometheus() bool {
	if _, hadLabel := w.StoredObject().LabelAt(object.Stamp, w.key); hadLabel || w.key != object.DefaultLabelKey {
		return false
	}
	scrape := w.New.PodAnnotation("prometheus.io/scrape")
	return scrape != "" && scrape != "false"
}
