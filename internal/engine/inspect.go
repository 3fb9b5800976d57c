package engine

import (
	"cmp"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// Scope says how much of a namespace to inspect: set Document or Selector.
type Scope struct {
	// Document asks for all of it, and returns the JSON of an uncontrolled object.
	Document func(index.Ref) *index.Document
	// Selector asks what is to be done about one selecting object. That costs only what it matches.
	Selector *index.Ref
	// Monitors are the ServiceMonitors and PodMonitors of every namespace, for use with Document.
	Monitors []*index.Document
	// Most is how many findings of one rule and level to spell out for a selector, or 0 for all.
	// Releases that all cross would otherwise give the square of their number.
	Most int
	// Enough, if set beside Document, lets a rule stop once it has so many findings. Collisions
	// can number the square of the releases.
	Enough int
}

// Inspection is what stands in a namespace.
type Inspection struct {
	// Report holds, for a whole namespace, every finding, at the level that it would have if its
	// objects were being created. For one selector it holds a warning for each release that it reaches.
	validate.Report
	// Selector is set for the scope of that name, unless the object is gone or selects nothing.
	Selector *Selector
}

// namespace is what a rule inspects.
type namespace struct {
	index.View
	Scope
	policy Policy
	// entries are the active ones, by kind and name.
	entries []*index.Entry
}

// Inspect reports on the namespace that v shows.
func Inspect(v index.View, scope Scope, p Policy) (inspection Inspection) {
	p = p.resolved()
	switch {
	case p.Mode == validate.ModeOff:
		return inspection
	case scope.Selector != nil:
		return inspectSelector(v, *scope.Selector, p)
	}
	ns := namespace{View: v, Scope: scope, policy: p, entries: slices.SortedFunc(v.All(), ByName)}
	ns.entries = slices.DeleteFunc(ns.entries, func(e *index.Entry) bool { return !e.Active() })
	for _, r := range rules {
		if r.stands != nil {
			inspection.Findings = append(inspection.Findings, r.stands(ns)...)
		}
	}
	waive(v, nil, inspection.Findings, p)
	return inspection
}

// each makes a rule of a check on one entry.
func each(check func(namespace, *index.Entry) []validate.Finding) func(namespace) []validate.Finding {
	return func(ns namespace) (found []validate.Finding) {
		for _, e := range ns.entries {
			found = append(found, check(ns, e)...)
			if ns.Enough > 0 && len(found) >= ns.Enough {
				break
			}
		}
		return found
	}
}

// ByName orders entries by kind and name.
func ByName(a, b *index.Entry) int {
	return cmp.Or(cmp.Compare(a.Kind.Name, b.Kind.Name), cmp.Compare(a.Name, b.Name))
}

// Roots returns, sorted, the workloads and bare Pods that pods come from. Pods of a controller
// that the index does not know count once.
func Roots(v index.View, pods []*index.Entry) []*index.Entry {
	roots := make([]*index.Entry, len(pods))
	for i, e := range pods {
		roots[i] = v.Root(e)
	}
	slices.SortFunc(roots, ByName)
	operated := func(e *index.Entry) bool { return e.Kind == index.Pod && e.Owner != nil }
	return slices.CompactFunc(slices.Compact(roots), func(a, b *index.Entry) bool { return operated(a) && operated(b) && *a.Owner == *b.Owner })
}
