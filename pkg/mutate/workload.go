package mutate

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/engine/podtemplate"
	"github.com/berth-project/berth/pkg/index"
)

// workload plans the stamp and the pin of a workload or a bare Pod.
type workload struct {
	Write
	Options
	view index.View
	key  string
	// written is the author's selector, empty if there is none.
	written index.Selector
}

func planWorkload(v index.View, write Write, o Options) plan {
	w := workload{Write: write, Options: o, view: v, key: v.LabelKey()}
	doc := w.New
	if doc.Selector != nil {
		if w.written = *doc.Selector; doc.ImpliedSelector || !authored(doc.Object, w.stored(), index.Pin, w.key) {
			w.written = w.written.Without(w.key)
		}
	}

	var p plan
	if authored(doc.Object, w.stored(), index.Stamp, w.key) {
		p.value, _ = doc.Pods.Get(w.key)
	} else if p.value = w.stamp(); p.value != "" {
		p.places = index.Stamp
	}

	if w.Stored != nil {
		if value, ok := w.keptPin(p.value); ok {
			p.places, p.value = p.places|index.Pin, value
		}
		return p
	}
	if p.value != "" && doc.Selector != nil && v.Adopts(doc.Object, w.written, index.Label{Key: w.key, Value: p.value}) {
		return plan{places: doc.Added, value: doc.Mark}
	}
	if w.pins(p) {
		p.places |= index.Pin
	}
	if p.places.Has(index.Stamp) && w.key == index.DefaultLabelKey && w.scraped() {
		p.warnings = []string{fmt.Sprintf("%s is scraped by Prometheus and gets the pod label %s=%s. Where pod labels are "+
			"copied onto series, that replaces the target's address; berth's --label-key chooses another key.", doc.Ref, w.key, p.value)}
	}
	return p
}

// stamp returns the value to stamp the template with, or "". A stored template
// keeps the label that it has, and gets a new one only while it is changing
// anyway, so that berth never starts a rollout.
func (w workload) stamp() string {
	doc := w.New
	if !doc.HasPods {
		return ""
	}
	if value, ok := labelAt(w.stored(), index.Stamp, w.key); ok && (w.Stored.Added != 0 || value == doc.Claimed.Value) {
		return value
	}
	if !doc.Claimed.Known() || w.written.Mentions(w.key) && !w.written.Matches(doc.Pods.With(index.Label{Key: w.key, Value: doc.Claimed.Value})) {
		return ""
	}
	if w.Stored != nil && (doc.Kind.FixedTemplate || !w.templateChanges()) {
		return ""
	}
	if value, ok := w.view.Awaited(doc.Pods, doc.Claimed.Value); ok {
		return value
	}
	if w.Add || doc.Added.Has(index.Stamp) {
		return doc.Claimed.Value
	}
	return ""
}

// pins reports whether a new workload's selector gets the label.
func (w workload) pins(p plan) bool {
	doc := w.New
	if doc.Kind.Batch || doc.ImpliedSelector || w.written.Empty() || w.written.Mentions(w.key) {
		return false
	}
	if p.value == "" || !p.places.Has(index.Stamp) && p.value != doc.Claimed.Value {
		return false
	}
	return (w.Add && w.Pin || doc.Added.Has(index.Pin)) && !slices.Contains(slices.Collect(w.written.Releases()), doc.Claimed.Value)
}

// keptPin returns the pin that the stored selector has. One that berth has no
// record of is kept too where the write would fail without it.
func (w workload) keptPin(stamp string) (string, bool) {
	value, ok := labelAt(w.stored(), index.Pin, w.key)
	if !ok || w.New.Selector == nil || w.New.ImpliedSelector || authored(w.New.Object, w.stored(), index.Pin, w.key) {
		return "", false
	}
	return value, w.Stored.Added.Has(index.Pin) || value == stamp && (w.New.Kind.FixedSelector || w.New.Added.Has(index.Pin))
}

func (w workload) templateChanges() bool {
	if w.TemplateChanges != nil {
		return w.TemplateChanges()
	}
	if _, replaced := w.Stored.Pods.Get(w.key); replaced {
		return true // The author is taking away a value of their own.
	}
	if path := w.New.Kind.Template; path != "" {
		return podtemplate.Differ(w.New.JSON(path), w.Stored.JSON(path), w.key)
	}
	return !slices.Equal(w.New.Pods.Without(w.key), w.Stored.Pods)
}

func (w workload) scraped() bool {
	scrape := gjson.Get(w.New.JSON(w.New.Kind.PodPath("metadata.annotations")), `prometheus\.io/scrape`)
	return scrape.Exists() && scrape.String() != "false"
}
