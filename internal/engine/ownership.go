package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/patch"
	"github.com/berth-project/berth/internal/engine/query"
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
	for i, entry := range query.Field(doc, "metadata.managedFields").Array() {
		all = append(all, manager{entry, fmt.Sprintf("/metadata/managedFields/%d", i)})
	}
	return all
}

func (m manager) name() string  { return m.Get("manager").Str }
func (m manager) applies() bool { return m.Get("operation").Str == "Apply" }
func (m manager) claims() bool  { return m.has(claim) }
func (m manager) parked() bool  { return m.has(parkedClaim) }

func (m manager) has(key string) bool {
	return strings.Contains(m.Raw, key) && m.Get("fieldsV1.f:spec."+key).Exists()
}

func (m manager) is(other manager) bool {
	return m.name() == other.name() && m.applies() == other.applies() && m.Get("subresource").Str == other.Get("subresource").Str
}

func (m manager) rename(from, to string) []patch.Op {
	spec := m.pointer + "/fieldsV1/f:spec/"
	return []patch.Op{patch.Remove(spec + from), patch.Add(spec+to, struct{}{})}
}

// strike also removes what the claim alone was in, as the API server would at the next write.
func (m manager) strike() patch.Op {
	alone := func(path string) bool { return len(m.Get(path).Map()) == 1 }
	switch {
	case !alone("fieldsV1.f:spec"):
		return patch.Remove(m.pointer + "/fieldsV1/f:spec/" + claim)
	case !alone("fieldsV1"):
		return patch.Remove(m.pointer + "/fieldsV1/f:spec")
	default:
		return patch.Remove(m.pointer)
	}
}

// disownSelector returns the operations on managedFields for an object that will have berth's
// label in these places, once it has the other operations.
func disownSelector(w Write, added index.Changes, ops []patch.Op, p Policy) (operations []patch.Op) {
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
		b := patch.Builder{Doc: w.New}
		b.Unset("spec", "selector")
		if added != 0 && w.New.Listed != 0 {
			b.Unset("metadata.annotations", index.AddedAnnotation)
		}
		return b.Ops
	}
	if had && onlyReorders(w, before, now, ops, p) {
		return []patch.Op{patch.Add("/metadata/managedFields", json.RawMessage(w.Stored.JSON("metadata.managedFields")))}
	}
	// A claim that is stored beside the label stays, or sending the same manifest would be a change.
	disown := added.Has(inSelector) && !slices.ContainsFunc(before, manager.claims)
	for _, m := range slices.Backward(now) {
		switch {
		case !added.Has(inSelector) && m.parked():
			operations = append(operations, m.rename(parkedClaim, claim)...)
		case !disown || !m.claims():
		case m.applies():
			operations = append(operations, m.rename(claim, parkedClaim)...)
		default:
			operations = append(operations, m.strike())
		}
	}
	return operations
}

// onlyReorders reports whether a write that changes nothing would still be stored. Without berth's
// label its selector looked like a change, so its manager got a new time, or a new entry. The API
// server overlooks the time, but not that it has sorted the entries by it.
func onlyReorders(w Write, before, now []manager, ops []patch.Op, p Policy) bool {
	if slices.EqualFunc(before, now, manager.is) || !slices.ContainsFunc(now, manager.claims) {
		return false
	}
	for _, m := range now {
		sameFields := func(was manager) bool {
			return was.is(m) && patch.Same(strings.Replace(was.Get("fieldsV1").Raw, parkedClaim, claim, 1), m.Get("fieldsV1").Raw)
		}
		if m.applies() && m.claims() && !slices.ContainsFunc(before, sameFields) {
			return false
		}
	}
	after, err := patched(w.New, ops, p)
	if err != nil {
		return false
	}
	for _, path := range []string{"spec", "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences"} {
		if !patch.Same(after.JSON(path), w.Stored.JSON(path)) {
			return false
		}
	}
	return true
}

// selectorDropped reports whether the last applier with a parked claim has just applied a
// manifest with no selector.
func selectorDropped(w Write, before, now []manager) bool {
	if !w.New.Kind.Narrowable() || w.New.Selector == nil || slices.ContainsFunc(now, manager.claims) || slices.ContainsFunc(now, manager.parked) {
		return false
	}
	return slices.ContainsFunc(before, func(was manager) bool {
		return was.parked() && slices.ContainsFunc(now, func(m manager) bool { return m.applies() && m.name() == was.name() })
	})
}
