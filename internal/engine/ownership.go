package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"gomodules.xyz/jsonpatch/v2"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
)

// A selector is one field to server-side apply. Once berth has added its label, the stored value
// is not what any manifest says, so a second manager of the same manifest would conflict with the
// first, before any webhook is asked. berth therefore leaves such a selector without a manager.
//
// An applier that drops a Service's selector from its manifest counts on that claim to have it
// removed. So its claim is not struck out but parked, under the name of no field. Its next apply
// wipes the parked claim, and makes a new claim only if it still has a selector.
const (
	claim       = "f:selector"
	parkedClaim = "f:selectorByBerth"
)

// manager is an entry of managedFields.
type manager struct {
	gjson.Result
	pointer string
}

func managers(doc *index.Document) (all []manager) {
	for i, entry := range gjson.Parse(doc.JSON("metadata.managedFields")).Array() {
		all = append(all, manager{entry, fmt.Sprintf("/metadata/managedFields/%d", i)})
	}
	return all
}

func (m manager) name() string        { return m.Get("manager").Str }
func (m manager) applies() bool       { return m.Get("operation").Str == "Apply" }
func (m manager) has(key string) bool { return m.Get("fieldsV1.f:spec." + key).Exists() }
func (m manager) claims() bool        { return m.has(claim) }
func (m manager) parked() bool        { return m.has(parkedClaim) }

func (m manager) rename(from, to string) []jsonpatch.Operation {
	spec := m.pointer + "/fieldsV1/f:spec/"
	return []jsonpatch.Operation{jsonpatch.NewOperation("remove", spec+from, nil), jsonpatch.NewOperation("add", spec+to, struct{}{})}
}

// strike also removes what the claim alone was in, as the API server would at the next write.
func (m manager) strike() jsonpatch.Operation {
	alone := func(path string) bool { return len(m.Get(path).Map()) == 1 }
	switch {
	case !alone("fieldsV1.f:spec"):
		return jsonpatch.NewOperation("remove", m.pointer+"/fieldsV1/f:spec/"+claim, nil)
	case !alone("fieldsV1"):
		return jsonpatch.NewOperation("remove", m.pointer+"/fieldsV1/f:spec", nil)
	default:
		return jsonpatch.NewOperation("remove", m.pointer, nil)
	}
}

// disownSelector returns the operations on managedFields for an object that will have berth's
// label in these places.
func disownSelector(w Write, added index.Changes) (operations []jsonpatch.Operation) {
	const inSelector = index.Pin | index.Narrow
	had := w.Stored != nil && w.Stored.Added.Has(inSelector)
	involved := had || added.Has(inSelector)
	if !involved || w.New.Owner != nil || facts.Of(w.New).Compared {
		return nil
	}
	now := managers(w.New)
	var before []manager
	if had {
		before = managers(w.Stored)
	}
	if selectorDropped(w, before, now) {
		return dropSelector(w, added)
	}
	// A claim that is stored beside the label stays, or sending the same manifest would be a change.
	disown := added.Has(inSelector) && !slices.ContainsFunc(before, manager.claims)
	for _, m := range slices.Backward(now) {
		switch {
		case !added.Has(inSelector) && m.parked():
			operations = append(operations, m.rename(parkedClaim, claim)...)
		case !disown || !m.claims():
		case m.applies() && w.New.Kind.Narrowable():
			operations = append(operations, m.rename(claim, parkedClaim)...)
		default:
			operations = append(operations, m.strike())
		}
	}
	return operations
}

// selectorDropped reports whether the last applier with a parked claim has just applied a
// manifest with no selector.
func selectorDropped(w Write, before, now []manager) bool {
	if w.New.Selector == nil || slices.ContainsFunc(now, manager.claims) || slices.ContainsFunc(now, manager.parked) {
		return false
	}
	return slices.ContainsFunc(before, func(was manager) bool {
		return was.parked() && slices.ContainsFunc(now, func(m manager) bool { return m.applies() && m.name() == was.name() })
	})
}

func dropSelector(w Write, added index.Changes) []jsonpatch.Operation {
	operations := []jsonpatch.Operation{jsonpatch.NewOperation("remove", "/spec/selector", nil)}
	if added != 0 && w.New.Listed != 0 {
		operations = append(operations, jsonpatch.NewOperation("remove", annotationPointer(index.AddedAnnotation), nil))
	}
	return operations
}

func annotationPointer(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

// notePutBack spots a client that reads a narrowed selector and takes berth's label out, as a
// progressive-delivery controller does every few seconds. No deploy tool does: one that sends the
// whole object drops the annotation too, and one that applies has not read it. The first time,
// berth notes who it was. From then on it gives way, where that crosses nothing.
func (verdict *Verdict) notePutBack(w Write, p Policy) {
	doc := w.New
	if w.Stored == nil || !w.Stored.Added.Has(index.Narrow) || !doc.Listed.Has(index.Narrow) {
		return
	}
	if doc.Owner != nil || doc.Selector == nil || !doc.Selector.Equal(w.Stored.Written(p.LabelKey)) {
		return
	}
	all := managers(doc)
	i := slices.IndexFunc(all, manager.claims)
	if i < 0 || all[i].applies() {
		return
	}
	facts.Of(doc).PutBack = true
	if !facts.Of(doc).Contested {
		verdict.Patch = append(verdict.Patch, jsonpatch.NewOperation("add", annotationPointer(facts.PutBackAnnotation), all[i].name()))
		verdict.Warnings = append(verdict.Warnings, fmt.Sprintf("berth has put %s=%s back into the selector of %s. If that label is taken "+
			"out again, the selector stays as written until the annotation %s is removed.", p.LabelKey, w.Stored.Mark, doc.Ref, facts.PutBackAnnotation))
	}
}
