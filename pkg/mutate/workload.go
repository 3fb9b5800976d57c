package mutate

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/engine/facts"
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
		w.written = *doc.Selector
	}
	if doc.ImpliedSelector || !authored(doc.Object, w.stored(), index.Pin, w.key) {
		w.written = w.written.Without(w.key)
	}

	p, running := w.planStamp()
	switch {
	case w.Stored != nil:
		if value, ok := w.keptPin(p.value); ok {
			p.places, p.value = p.places|index.Pin, value
		}
	case p.value != "" && doc.Selector != nil && v.Adopts(doc.Object, w.written, index.Label{Key: w.key, Value: p.value}):
		// Pinned it would not take its orphans back, and stamped it would replace them.
		if !running {
			return plan{places: doc.Added, value: doc.Mark}
		}
	case w.pins(p):
		p.places |= index.Pin
	}
	_, had := labelAt(w.stored(), index.Stamp, w.key)
	if p.places.Has(index.Stamp) && !had && w.key == index.DefaultLabelKey && w.scraped() {
		p.warnings = []string{fmt.Sprintf("%s is scraped by Prometheus and gets the pod label %s=%s. Where pod labels are "+
			"copied onto series, that replaces the target's address; berth's --label-key chooses another key.", doc.Ref, w.key, p.value)}
	}
	return p
}

// planStamp also reports whether the template is that of a revision whose pods run.
func (w workload) planStamp() (p plan, running bool) {
	if authored(w.New.Object, w.stored(), index.Stamp, w.key) {
		p.value, _ = w.New.Pods.Get(w.key)
		return p, false
	}
	p.value, running = w.revisionsStamp()
	if !running {
		p.value = w.stamp()
	}
	if p.value != "" {
		p.places = index.Stamp
	}
	return p, running
}

// revisionsStamp returns the label's value in the running revision that the write goes back to.
// With any other, a rollback would replace the healthy pods that it is meant to keep.
func (w workload) revisionsStamp() (value string, found bool) {
	for _, template := range w.Revisions {
		if !podtemplate.Differ(w.New.JSON(w.New.Kind.Template), template, w.key, facts.DeploymentHash, facts.RolloutHash) {
			return gjson.Get(template, "metadata.labels."+gjson.Escape(w.key)).Str, true
		}
	}
	return "", false
}

// stamp returns the value to stamp the template with, or "". A stored template
// keeps the label that it has, and gets a new one only while it is changing
// anyway, so that berth never starts a rollout.
func (w workload) stamp() string {
	doc := w.New
	if !doc.HasPods {
		return ""
	}
	had, labelled := labelAt(w.stored(), index.Stamp, w.key)
	if authors := labelled && w.Stored.Added == 0 && had != doc.Claimed.Value; labelled && !authors {
		return had
	}
	excluded := w.written.Mentions(w.key) && !w.written.Matches(doc.Pods.With(index.Label{Key: w.key, Value: doc.Claimed.Value}))
	if !doc.Claimed.Known() || excluded || facts.Of(doc).Compared {
		return ""
	}
	if changing := w.Stored != nil && !doc.Kind.FixedTemplate && w.templateChanges(); w.Stored != nil && !changing {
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

// pins reports whether a new workload's selector gets the label. That cannot be undone, so it is
// never done on a guess.
func (w workload) pins(p plan) bool {
	doc := w.New
	if doc.Kind.Batch || doc.ImpliedSelector || w.written.Empty() || w.written.Mentions(w.key) {
		return false
	}
	labelled := p.places.Has(index.Stamp) || p.value == doc.Claimed.Value
	if p.value == "" || !labelled || namesOwn(w.view, doc.Object, w.written) {
		return false
	}
	mayPin := w.Add && w.Pin && !facts.Of(doc).Guessed && !facts.Of(doc).Compared
	return mayPin || doc.Added.Has(index.Pin)
}

// keptPin returns the pin that the stored selector has. One that berth has no
// record of is kept too where the write would fail without it.
func (w workload) keptPin(stamp string) (string, bool) {
	value, ok := labelAt(w.stored(), index.Pin, w.key)
	if !ok || w.New.Selector == nil || w.New.ImpliedSelector || authored(w.New.Object, w.stored(), index.Pin, w.key) {
		return "", false
	}
	bound := w.New.Kind.FixedSelector || w.New.Added.Has(index.Pin)
	needed := bound && value == stamp
	return value, needed || w.Stored.Added.Has(index.Pin)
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
