// Package audit judges an inventory by the webhook's rules, and adds notes on what is worth knowing.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
	"github.com/berth-project/berth/pkg/wait"
)

// Note is the level of a finding that the webhook would neither refuse nor warn about.
const Note validate.Level = "note"

// Finding is a finding and, if it is about a manifest, its place.
type Finding struct {
	validate.Finding
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Run returns every finding, the gravest first, in a stable order.
func Run(inv *inventory.Inventory, clashes []inventory.Clash, levels validate.Levels) []Finding {
	var findings []Finding
	for _, u := range inv.Unreadable {
		findings = append(findings, Finding{Finding: validate.Finding{
			Rule: RuleUnreadable, Level: validate.Warn, Namespace: u.Namespace, Selector: validate.Party{Kind: u.Kind.Name},
			Message: fmt.Sprintf("The audit is incomplete: %s.", u),
		}})
	}
	for _, namespace := range inv.Index.Namespaces() {
		inv.Index.Read(namespace, func(v index.View) {
			for _, f := range slices.Concat(Collisions(v, levels), notes(v, inv)) {
				findings = append(findings, locate(inv, f))
			}
		})
	}
	for _, c := range clashes {
		findings = append(findings, NameClash(c))
	}
	Sort(findings)
	return findings
}

// Collisions applies the webhook's rules. It does so in validate mode, whose fixes work whether or
// not the webhook is installed.
func Collisions(v index.View, levels validate.Levels) []validate.Finding {
	return validate.Audit(v, validate.Policy{Mode: validate.ModeValidate, Levels: levels})
}

// Sort puts the gravest findings first and what depends on berth, which is no fault, last.
// Otherwise it keeps their order.
func Sort(findings []Finding) {
	order := []validate.Level{validate.Enforce, validate.Warn, Note}
	rank := func(f Finding) int {
		if f.Rule == RulePin || f.Rule == RuleObjectWait {
			return len(order)
		}
		return slices.Index(order, f.Level)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(rank(a), rank(b)) })
}

// Refused reports whether the webhook would refuse anything.
func Refused(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == validate.Enforce })
}

// Item returns the object that a party to a finding stands for, or nil.
func Item(inv *inventory.Inventory, namespace string, p validate.Party) *inventory.Item {
	for _, kind := range index.Kinds() {
		if kind.Name == p.Kind {
			return inv.Get(index.Ref{Kind: kind, Namespace: namespace, Name: p.Name})
		}
	}
	return nil
}

// podsField is what a rule objects to in a workload or Pod.
func podsField(item *inventory.Item, rule validate.Rule) []string {
	if rule != RuleObjectWait && !slices.Contains(waitrule.Rules(), rule) {
		return strings.Split(item.Kind.PodPath("metadata.labels"), ".")
	}
	annotations := "metadata.annotations"
	if !gjson.Get(item.JSON(annotations), gjson.Escape(wait.ForAnnotation)).Exists() {
		annotations = item.Kind.PodPath(annotations)
	}
	return append(strings.Split(annotations, "."), wait.ForAnnotation)
}

// locate points a finding at the selector or, if that is not in a manifest, at the pods.
func locate(inv *inventory.Inventory, f validate.Finding) Finding {
	located := Finding{Finding: f}
	if item := Item(inv, f.Namespace, f.Selector); item != nil && item.Manifest != nil {
		located.File, located.Line = item.Manifest.File, item.Manifest.LineOf(strings.Split(item.Kind.Selector, ".")...)
	} else if item := Item(inv, f.Namespace, f.Pods); item != nil && item.Manifest != nil {
		located.File, located.Line = item.Manifest.File, item.Manifest.LineOf(podsField(item, f.Rule)...)
	}
	for _, text := range []*string{&located.Selector.Name, &located.Pods.Name, &located.Message} {
		*text = inv.WrittenName(*text)
	}
	return located
}
