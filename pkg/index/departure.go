package index

import "github.com/berth-project/berth/internal/engine/facts"

// remember records what a replacement of a deleted entry inherits: its narrowing, and the
// collisions that it was part of. e may be nil.
func (ns *namespace) remember(e *Entry) {
	if e == nil || e.Owner != nil {
		return
	}
	what := facts.Departed{Collisions: map[facts.Collision]bool{}}
	collide := func(selector, pods, other *Entry) {
		if other.Release.Value != e.Release.Value && !selector.Shares(pods.Release) {
			what.Collisions[facts.Collision{Role: uint8(selector.Kind.Role), Release: other.Release.Value}] = true
		}
	}
	if e.Added.Has(Narrow) {
		what.Mark, what.Written = e.Mark, e.Written(ns.labelKey).String()
	}
	if e.Selector != nil {
		for pods := range ns.view().Matching(*e.Selector) {
			collide(e, pods, pods)
		}
	}
	if e.HasPods {
		for selector := range ns.view().Selecting(e.Pods) {
			collide(selector, e, selector)
		}
	}
	ns.facts.Depart(facts.Name{Kind: e.Kind.Name, Name: e.Name, Release: e.Release.Value}, what)
}
