package engine

import (
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// judge applies a rule to a write, and then the waivers.
func (r rule) judge(v index.View, w Write, p Policy) (report validate.Report) {
	switch {
	case r.off(p):
	case r.object != nil:
		report.Findings = r.object(w.entry, w.Stored, p)
	case r.write != nil:
		report = r.write(v, w, p)
	}
	// A report that was cut short among its refusals may hide one that nobody waives. Only the
	// object's own waivers are known to cover what is hidden.
	cut := report.Omitted > 0 && len(report.Findings) >= validate.MaxFindings
	if cut && report.Findings[validate.MaxFindings-1].Level == validate.Enforce {
		if rest := r.write(v, w, p.waivedBy(w.New.Object)); rest.Refused() {
			return rest
		}
	}
	waive(v, w.New.Object, report.Findings, p)
	return report
}

// waivedBy returns the policy in which the rules that o waives only warn.
func (p Policy) waivedBy(o *index.Object) Policy {
	lowered := Levels{}
	for _, w := range waiversOf(o, p.Levels) {
		if w.holds(p.Now) {
			lowered[w.rule] = validate.Warn
		}
	}
	p.Levels = lowered.over(p.Levels)
	return p
}

// waive turns into a warning each refusal that either of its two objects waives, so that the
// order in which they are written does not matter. A refusal that stays says why a waiver of its
// rule did not count. written, which may be nil, takes the place of its stored state.
func waive(v index.View, written *index.Object, findings []validate.Finding, p Policy) {
	object := func(ref index.Ref) *index.Object {
		if written != nil && written.Ref == ref {
			return written
		}
		if e := v.Get(ref.Kind, ref.Name); e != nil {
			return &e.Object
		}
		return nil
	}
	for i := range findings {
		f := &findings[i]
		if f.Level != validate.Enforce {
			continue
		}
		var note string
		parties := []index.Ref{f.Detail.Selector, f.Detail.Pods}
		if f.Detail.More > 0 {
			parties = parties[:1] // It stands for other pods too, which may have no waiver.
		}
		for _, ref := range parties {
			for _, w := range waiversOf(object(ref), p.Levels) {
				if w.rule != f.Rule || f.Level != validate.Enforce {
					continue
				}
				note = " " + w.explain(ref, p.Now)
				if w.holds(p.Now) {
					f.Level, f.Witness = validate.Warn, nil
				}
			}
		}
		f.Message += note
		f.Detail.Cause += note
	}
}
