package mutate

import (
	"fmt"

	"github.com/berth-project/berth/internal/engine/patch"
	"github.com/berth-project/berth/pkg/index"
)

// Action is what an edit does to a label.
type Action uint8

// The actions.
const (
	Add     Action = iota // the stored object, if any, lacks the label
	Restore               // the stored object has it, and the request left it out
	Remove                // the request has it, and must not
)

// Edit is one change to berth's label.
type Edit struct {
	Object index.Ref
	Action Action
	Place  index.Changes
	Label  index.Label
}

func (e Edit) String() string {
	place := "the selector"
	if e.Place == index.Stamp {
		place = "the pod template"
	}
	if e.Object.Kind == index.Pod {
		place = "the labels"
	}
	verb := [...]string{Add: "adds %s to", Restore: "keeps %s in", Remove: "removes %s from"}[e.Action]
	return fmt.Sprintf("berth "+verb+" %s of %s (%s).", e.Label, place, e.Object, e.Place)
}

// apply turns the plan into the few operations that the request needs.
func (p plan) apply(w Write, key string) Result {
	doc := w.New
	b := patch.Builder{Doc: doc}
	result := Result{Warnings: p.warnings, Added: p.places}
	for _, place := range [...]index.Changes{index.Stamp, index.Pin, index.Narrow} {
		path := doc.Kind.MatchLabelsPath()
		if place == index.Stamp {
			path = doc.Kind.PodPath("metadata.labels")
		}
		edit := Edit{Object: doc.Ref, Place: place, Label: index.Label{Key: key, Value: p.value}}
		value, present := labelAt(doc.Object, place, key)
		switch asPlanned := present && value == p.value; {
		case p.places.Has(place) && !asPlanned:
			if was, ok := labelAt(w.stored(), place, key); ok && was == p.value {
				edit.Action = Restore
			}
			b.Set(path, key, p.value)
		case !p.places.Has(place) && doc.Added.Has(place) && !authored(doc.Object, w.stored(), place, key):
			edit.Action, edit.Label.Value = Remove, value
			b.Unset(path, key)
		default:
			continue
		}
		result.Edits = append(result.Edits, edit)
	}
	switch p.places {
	case doc.Listed:
	case 0:
		b.Unset("metadata.annotations", index.AddedAnnotation)
	default:
		b.Set("metadata.annotations", index.AddedAnnotation, p.places.String())
	}
	result.Patch = b.Ops
	return result
}
