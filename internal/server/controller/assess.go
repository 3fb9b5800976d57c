package controller

import (
	"fmt"
	"iter"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/mutate"
	"github.com/berth-project/berth/pkg/validate"
)

// The reasons of the controller's Events.
const (
	reasonNarrowed  = "Narrowed"
	reasonWidened   = "Widened"
	reasonCollision = "Collision"
	reasonNoPods    = "NarrowedToNoPods"
	reasonHeld      = "StaysNarrowed"
)

// problem is something to report once, for as long as it lasts.
type problem struct {
	reason string
	// about tells problems of one reason apart.
	about string
}

// assessment is what the index says about one selecting object.
type assessment struct {
	object  index.Object
	witness index.Witness
	// want is the value that the selector should be narrowed with, or "".
	want       string
	problems   map[problem]string
	collisions map[validate.Rule]int
}

func narrowedWith(o *index.Object) string {
	if o.Added.Has(index.Narrow) {
		return o.Mark
	}
	return ""
}

// assess returns the zero assessment for an object that is gone or selects
// nothing. Writes that may yet fail count toward a narrowing, as they do in the
// webhook, but are not reported.
func assess(v index.View, ref index.Ref, policy validate.Policy) assessment {
	e := v.Stored().Get(ref.Kind, ref.Name)
	if e == nil || e.Selector == nil || !e.Active() || policy.Mode == validate.ModeOff {
		return assessment{}
	}
	a := assessment{object: e.Object, witness: v.Witness(e), want: narrowedWith(&e.Object)}
	if e.Kind.Narrowable() && e.Owner == nil {
		n := mutate.Narrow(v, &e.Object, &e.Object, mutate.Options{Add: policy.Mode == validate.ModeEnforce})
		a.want = n.Value
		a.assessNarrowing(v, e, n)
	}

	report := validate.Existing(v.Stored(), e, policy)
	for i, f := range report.Findings {
		if a.collisions == nil {
			a.collisions = map[validate.Rule]int{}
		}
		a.collisions[f.Rule]++
		if i == len(report.Findings)-1 && report.Omitted > 0 {
			a.collisions[f.Rule] += report.Omitted
			f.Message += fmt.Sprintf(" It reaches %d more releases.", report.Omitted)
		}
		a.add(problem{reasonCollision, f.Pods.Release}, f.Message)
	}
	return a
}

func (a *assessment) assessNarrowing(v index.View, e *index.Entry, n mutate.Narrowing) {
	if n.Value == "" || n.Value != narrowedWith(&e.Object) {
		return
	}
	written := e.Written(v.LabelKey())
	switch {
	case n.Warning != "":
		a.add(problem{reason: reasonHeld}, n.Warning)
		if e.Kind == index.Service && !hasPod(v.Matching(*e.Selector)) {
			a.add(problem{reason: reasonNoPods}, noPods(e, v.LabelKey(), written))
		}
	case e.Kind == index.Service && !hasAny(v.Matching(*e.Selector)) && hasAny(v.Matching(written)):
		a.add(problem{reason: reasonNoPods}, noPods(e, v.LabelKey(), written))
	}
}

func noPods(e *index.Entry, key string, written index.Selector) string {
	return fmt.Sprintf("%s (release %s) has no pods: berth narrowed it to %s=%s, and the pods that match %.200s lack that label. "+
		"If it is meant to select another release's pods, annotate it with %s=RELEASE.",
		e.Ref, e.Release, key, e.Mark, written, index.ShareWithAnnotation)
}

func (a *assessment) add(p problem, message string) {
	if a.problems == nil {
		a.problems = map[problem]string{}
	}
	a.problems[p] = message
}

func hasAny(entries iter.Seq[*index.Entry]) bool {
	for range entries {
		return true
	}
	return false
}

func hasPod(entries iter.Seq[*index.Entry]) bool {
	for e := range entries {
		if e.Kind == index.Pod {
			return true
		}
	}
	return false
}
