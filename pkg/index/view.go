package index

import (
	"iter"
	"math"
	"slices"

	"github.com/berth-project/berth/internal/engine/facts"
)

// View answers questions about one namespace. The order in which it yields
// entries is arbitrary.
type View struct {
	ns         *namespace
	storedOnly bool
	viewFacts
}

type viewFacts = facts.ViewSlot

func (ns *namespace) view() View { return View{ns: ns, viewFacts: facts.SlotFor(&ns.facts)} }

// LabelKey returns the key of berth's label.
func (v View) LabelKey() string { return v.ns.labelKey }

// Stored returns the view without the writes that may yet fail.
func (v View) Stored() View {
	v.storedOnly = true
	return v
}

func (v View) sees(e *Entry) bool { return !v.storedOnly || !e.Pending() }

// Get returns the latest state of an object, or nil.
func (v View) Get(kind *Kind, name string) *Entry {
	k := key{kind, name}
	if pending := v.ns.pending[k]; len(pending) > 0 && !v.storedOnly {
		return pending[len(pending)-1]
	}
	return v.ns.slots[k].entry
}

// All yields every stored entry, idle ones too. A ReplicaSet that its owner has
// emptied has none.
func (v View) All() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for k, s := range v.ns.slots {
			if s.entry != nil && s.entry.Name == k.name && !yield(s.entry) {
				return
			}
		}
	}
}

// HasRelease reports whether the release with this label value has an
// uncontrolled object in the namespace.
func (v View) HasRelease(value string) bool { return v.ns.releases[value] > 0 }

// Root returns the topmost of e's owners that the index knows, or e.
func (v View) Root(e *Entry) *Entry {
	for range maxOwners {
		if e.Owner == nil || v.ns.byUID[e.Owner.UID] == nil {
			break
		}
		e = v.ns.byUID[e.Owner.UID]
	}
	return e
}

// Witness returns what Index.Correct needs to replace an entry.
func (v View) Witness(e *Entry) Witness {
	return Witness{e.Ref, v.ns.slots[key{e.Kind, e.Name}].tick, e.expires}
}

// Selecting yields the active entries whose selector matches labels.
func (v View) Selecting(labels Labels) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for e := range v.ns.selectors.candidates(labels) {
			if v.sees(e) && e.Selector.Matches(labels) && !yield(e) {
				return
			}
		}
	}
}

// Matching yields the active pods and pod templates that s matches.
func (v View) Matching(s Selector) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		lists, size := v.candidates(s)
		if size == math.MaxInt {
			for _, entries := range v.ns.podsOf {
				lists = append(lists, entries)
			}
		}
		v.filter(lists, s, yield)
	}
}

// MatchingIn is Matching within the release that has this label value, or
// among unowned pods for "". With an empty s it yields all of them.
func (v View) MatchingIn(s Selector, value string) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		own := v.ns.podsOf.get(value)
		if len(own) == 0 {
			return
		}
		lists, size := v.candidates(s)
		if len(own) <= size {
			lists = [][]*Entry{own}
		}
		v.filter(lists, s, func(e *Entry) bool { return e.Release.Value != value || yield(e) })
	}
}

func (v View) filter(lists [][]*Entry, s Selector, yield func(*Entry) bool) {
	for _, list := range lists {
		for _, e := range list {
			if v.sees(e) && s.Matches(e.Pods) && !yield(e) {
				return
			}
		}
	}
}

// candidates returns disjoint lists that hold every match of s, by the demand
// that the fewest pods meet. The size is math.MaxInt if s demands no value.
func (v View) candidates(s Selector) (lists [][]*Entry, size int) {
	size = math.MaxInt
	for _, l := range s.Labels {
		if list := v.ns.podsWith(l); len(list) < size {
			lists, size = append(lists[:0], list), len(list)
		}
	}
	for _, e := range s.Expressions {
		if e.Operator != In {
			continue
		}
		var union [][]*Entry
		n := 0
		for _, value := range slices.Compact(slices.Sorted(slices.Values(e.Values))) {
			list := v.ns.podsWith(Label{e.Key, value})
			union, n = append(union, list), n+len(list)
		}
		if n < size {
			lists, size = union, n
		}
	}
	return lists, size
}
