package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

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
	return slices.CompactFunc(roots, func(a, b *index.Entry) bool {
		return a == b || a.Kind == index.Pod && b.Kind == index.Pod && a.Owner != nil && b.Owner != nil && *a.Owner == *b.Owner
	})
}

func notes(v index.View, inv *inventory.Inventory) []validate.Finding {
	var found []validate.Finding
	entries := slices.SortedFunc(v.All(), ByName)
	for _, e := range entries {
		if e.Active() && e.Selector != nil {
			found = append(found, slices.Concat(noMatch(v, e), jobPods(v, e), pin(v, e))...)
		}
		if from := inv.Get(e.Ref).TakenFrom; from.Known() {
			found = append(found, nameClash(e.Namespace, e.Kind.Name, e.Name, from, e.Release))
		}
	}
	return append(found, waits(v, inv, entries)...)
}

func note(rule validate.Rule, e *index.Entry, format string, args ...any) validate.Finding {
	return validate.Finding{Rule: rule, Level: Note, Namespace: e.Namespace, Selector: validate.PartyOf(e), Message: fmt.Sprintf(format, args...)}
}

func noMatch(v index.View, e *index.Entry) []validate.Finding {
	if e.Kind.Role == index.RoleWorkload || e.Selector.Empty() {
		return nil
	}
	for range v.Matching(*e.Selector) {
		return nil
	}
	return []validate.Finding{note(RuleNoMatch, e, "%s selects nothing: no pod or pod template here matches %s. "+
		"That is a mistake unless its pods are made later, as by an operator.", e.Ref, e.Selector)}
}

// jobPods passes over a Service that selects only Jobs, which is how their pods find each other.
func jobPods(v index.View, e *index.Entry) []validate.Finding {
	if e.Kind != index.Service {
		return nil
	}
	own := slices.Collect(v.MatchingIn(*e.Selector, e.Release.Value))
	if !slices.ContainsFunc(own, func(pods *index.Entry) bool { return !pods.Transient }) {
		return nil
	}
	var found []validate.Finding
	for _, job := range Roots(v, slices.DeleteFunc(own, func(pods *index.Entry) bool { return !v.Root(pods).Kind.Batch })) {
		f := note(RuleJobPods, e, "%s also sends traffic to the pods of %s while they run: its selector %s matches them. "+
			"Give those pods other labels.", e.Ref, job.Ref, e.Selector)
		f.Pods = validate.PartyOf(job)
		found = append(found, f)
	}
	return found
}

func pin(v index.View, e *index.Entry) []validate.Finding {
	if e.Owner != nil || !e.Added.Has(index.Pin) || !e.Kind.FixedSelector {
		return nil
	}
	return []validate.Finding{note(RulePin, e, "%s depends on berth, which pinned its selector with %s=%s. A selector cannot change, so "+
		"before you stop using berth, write that label into its selector and pod template.", e.Ref, v.LabelKey(), e.Mark)}
}

// NameClash describes a name that two releases use.
func NameClash(c inventory.Clash) Finding {
	return Finding{
		Finding: nameClash(c.Namespace, c.First.Kind, c.First.Name, c.First.Release, c.Second.Release),
		File:    c.Second.File, Line: c.Second.LineOf("metadata", "name"),
	}
}

func nameClash(namespace, kind, name string, first, second release.Release) validate.Finding {
	return validate.Finding{
		Rule: RuleNameClash, Level: Note, Namespace: namespace,
		Selector: validate.Party{Kind: kind, Name: name, Release: first.Name},
		Pods:     validate.Party{Kind: kind, Name: name, Release: second.Name},
		Message: fmt.Sprintf("Releases %s and %s both have a %s named %q. Helm refuses the second, and kubectl overwrites the first.",
			first, second, kind, name),
	}
}
