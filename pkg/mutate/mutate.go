// Package mutate decides where a write gets berth's label, and returns the
// JSON patch that puts it there. It does no I/O.
//
// The decision never depends on whether the request already carries what berth
// added: a client may send it back, or leave it out, and the object comes out
// the same. So mutating twice equals mutating once.
package mutate

import (
	"fmt"

	"gomodules.xyz/jsonpatch/v2"

	"github.com/berth-project/berth/pkg/index"
)

// Write is a create or an update.
type Write struct {
	New *index.Document
	// Stored is nil on create.
	Stored *index.Document
	// TemplateChanges, if set, says whether the write changes the pod template
	// apart from berth's label. It is for callers whose New lacks the API
	// server's defaults; otherwise the two templates are compared exactly.
	TemplateChanges func() bool
	// Revisions holds, as JSON, earlier templates of the workload whose pods still run. A write that
	// goes back to one of them gets that one's label, or none, so that those pods can stay.
	Revisions []string
}

// Options say what berth may newly add. What an object already has is kept
// either way, and pods that a narrowed selector needs are always stamped.
type Options struct {
	// Add allows new stamps and narrowings and, with Pin, new pins.
	Add, Pin bool
}

// Result is the outcome of a mutation.
type Result struct {
	// Patch applies to Write.New.Raw. It is empty if there is nothing to change.
	Patch []jsonpatch.Operation
	// Edits says what the patch does to labels.
	Edits    []Edit
	Warnings []string
	// Added is where the object has a label of berth's after the patch.
	Added index.Changes
}

// plan is where the object is to have berth's label, and with which value.
type plan struct {
	places   index.Changes
	value    string
	warnings []string
}

// Mutate returns what berth does to a write. It leaves alone controlled
// objects, whose controller would undo or retry a change for ever.
func Mutate(v index.View, w Write, o Options) Result {
	wasControlled, leaving := w.Stored != nil && w.Stored.Owner != nil, w.Stored != nil && w.Stored.Deleting
	if w.New.Owner != nil || wasControlled || leaving {
		return Result{}
	}
	var p plan
	switch kind := w.New.Kind; {
	case kind.Narrowable():
		if n := Narrow(v, w.New.Object, w.stored(), o); n.Value != "" {
			p = plan{places: index.Narrow, value: n.Value}
			if n.Warning != "" {
				p.warnings = []string{n.Warning}
			}
		}
	case kind.HasPods():
		p = planWorkload(v, w, o)
	default:
		return Result{}
	}
	if from, to := w.stored(), w.New.Claimed; from != nil && from.Claimed.Known() && to.Known() && from.Claimed.Value != to.Value {
		warning := fmt.Sprintf("%s moves from release %s to release %s.", w.New.Ref, from.Claimed, to)
		if p.places != 0 && p.value != to.Value {
			warning += fmt.Sprintf(" Its label %s=%s keeps that value, so that nothing restarts or is cut off.", v.LabelKey(), p.value)
		}
		p.warnings = append(p.warnings, warning)
	}
	return p.apply(w, v.LabelKey())
}

func (w Write) stored() *index.Object {
	if w.Stored == nil {
		return nil
	}
	return w.Stored.Object
}
