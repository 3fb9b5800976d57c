package engine

import (
	"github.com/berth-project/berth/internal/engine/query"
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
	p.Levels = p.Levels.over(tableLevels)
	switch {
	case p.Mode == validate.ModeOff:
		return inspection
	case scope.Selector != nil:
		return inspectSelector(v, *scope.Selector, p)
	}
	ns := namespace{View: v, Scope: scope, policy: p, entries: query.Sorted(v.All(), (*index.Entry).Active)}
	for _, r := range rules {
		if r.object != nil {
			r.stands = each(func(_ namespace, e *index.Entry) []validate.Finding { return r.object(e, nil, p) })
		}
		if r.stands != nil && !r.off(p) {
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
