// Package validate finds collisions: selectors of one release that match the
// pods of another. It does no I/O.
package validate

import (
	"cmp"
	"slices"

	"github.com/berth-project/berth/pkg/index"
)

// Write judges a create (stored is nil) or an update, from the side of the
// object's selector and from the side of its pods. Only a collision that the
// write adds is refused; one that exists gives a warning, so that berth is
// never in the way of a repair.
func Write(v index.View, o, stored *index.Object, p Policy) Report {
	if o.Owner != nil || o.Idle || stored != nil && stored.Owner != nil {
		return Report{}
	}
	j := newJudge(v, p)
	e := index.NewEntry(o)
	report := j.report(slices.Concat(j.selectorSide(e, stored), j.podSide(e, stored)))
	if f, ok := Label(v, o, stored, p); ok {
		if f.Level == Enforce {
			report.Findings = slices.Insert(report.Findings, 0, f)
		} else {
			report.Findings = append(report.Findings, f)
		}
	}
	return report
}

// Existing reports, as warnings, the collisions of a selecting entry: one for
// unowned pods, which comes first, and one for each release that it reaches.
func Existing(v index.View, e *index.Entry, p Policy) Report {
	if !e.Active() {
		return Report{}
	}
	j := newJudge(v, p)
	return j.report(j.selectorSide(e, &e.Object))
}

// Audit judges everything in a namespace as if it were being created. It gives
// a finding for each pair of a selecting object and a workload or Pod that it
// must not reach, in a stable order.
func Audit(v index.View, p Policy) []Finding {
	j := newJudge(v, p)
	var findings []Finding
	for _, e := range slices.SortedFunc(v.All(), byName) {
		if !e.Active() {
			continue
		}
		if f, ok := Label(v, &e.Object, nil, p); ok {
			findings = append(findings, f)
		}
		for _, pods := range j.reachedWorkloads(e) {
			c := collision{selector: e, pods: pods, added: true, present: true}
			// A controlled object is never refused, but the other side may be.
			c.lenient = e.Owner != nil && (pods.Owner != nil || e.Kind.Role == index.RoleWorkload)
			if c.level = j.level(c); c.level != Off {
				findings = append(findings, j.finding(c))
			}
		}
	}
	return findings
}

func byName(a, b *index.Entry) int {
	return cmp.Or(cmp.Compare(a.Kind.Name, b.Kind.Name), cmp.Compare(a.Name, b.Name))
}
