package mutate

import (
	"fmt"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"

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
	b := builder{doc: doc}
	result := Result{Warnings: p.warnings, Added: p.places}
	for _, place := range [...]index.Changes{index.Stamp, index.Pin, index.Narrow} {
		path := doc.Kind.MatchLabelsPath()
		if place == index.Stamp {
			path = doc.Kind.PodPath("metadata.labels")
		}
		edit := Edit{Object: doc.Ref, Place: place, Label: index.Label{Key: key, Value: p.value}}
		value, present := labelAt(doc.Object, place, key)
		switch {
		case p.places.Has(place) && (!present || value != p.value):
			if was, ok := labelAt(w.stored(), place, key); ok && was == p.value {
				edit.Action = Restore
			}
			b.set(path, key, p.value)
		case !p.places.Has(place) && doc.Added.Has(place) && !authored(doc.Object, w.stored(), place, key):
			edit.Action, edit.Label.Value = Remove, value
			b.remove(path, key)
		default:
			continue
		}
		result.Edits = append(result.Edits, edit)
	}
	switch p.places {
	case doc.Listed:
	case 0:
		b.remove("metadata.annotations", index.AddedAnnotation)
	default:
		b.set("metadata.annotations", index.AddedAnnotation, p.places.String())
	}
	result.Patch = b.operations
	return result
}

// builder collects operations on string maps. A patch that cannot be applied
// fails the write whatever the failure policy, so it creates missing parents.
type builder struct {
	doc        *index.Document
	operations []jsonpatch.Operation
	created    []string
}

func (b *builder) set(path, key, value string) {
	if b.has(path) {
		b.add(pointer(path)+"/"+escape(key), value)
		return
	}
	for i, c := range path {
		if parent := path[:i]; c == '.' && !b.has(parent) {
			b.add(pointer(parent), map[string]string{})
			b.created = append(b.created, parent)
		}
	}
	b.add(pointer(path), map[string]string{key: value})
}

func (b *builder) has(path string) bool {
	return strings.HasPrefix(b.doc.JSON(path), "{") || slices.Contains(b.created, path)
}

func (b *builder) add(pointer string, value any) {
	b.operations = append(b.operations, jsonpatch.NewOperation("add", pointer, value))
}

func (b *builder) remove(path, key string) {
	b.operations = append(b.operations, jsonpatch.NewOperation("remove", pointer(path)+"/"+escape(key), nil))
}

func pointer(path string) string { return "/" + strings.ReplaceAll(path, ".", "/") }

func escape(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}
