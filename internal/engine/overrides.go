package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// RuleLevels finds a Namespace whose levels cannot be read. It only warns.
const RuleLevels validate.Rule = "levels"

// Settings is the text of a Namespace's label berth.dev/mode and of its annotation berth.dev/rules.
type Settings struct{ Mode, Rules string }

// With returns the cluster's policy as a namespace's settings vary it. A setting with any fault
// changes nothing, since half of it may not be meant alone.
func (p Policy) With(s Settings) Policy {
	if s.Mode != "" {
		mode, fault := validate.ParseMode(s.Mode)
		p.Mode, p.modeFault = cmp.Or(mode, p.Mode), fault
	}
	var own Levels
	if strings.TrimSpace(s.Rules) != "" {
		p.rulesFault = own.Set(s.Rules)
	}
	if p.rulesFault == nil {
		p.Levels = own.over(p.Levels)
	}
	return p
}

func levelsOfWrite(_ index.View, w Write, p Policy) (report validate.Report) {
	if w.New.Owner == nil {
		report.Findings = faultyLevels(w.New.Namespace, p)
	}
	return report
}

// standingLevels has nothing to say of an empty namespace, whose name a view does not tell.
func standingLevels(ns namespace) []validate.Finding {
	if len(ns.entries) == 0 {
		return nil
	}
	return faultyLevels(ns.entries[0].Namespace, ns.policy)
}

func faultyLevels(namespace string, p Policy) []validate.Finding {
	if p.rulesFault == nil {
		return nil
	}
	f := validate.NewFinding(RuleLevels, validate.Warn, nil, nil,
		fmt.Sprintf("Namespace %q has the cluster's levels, because of its annotation %s: %v.", namespace, facts.RulesAnnotation, p.rulesFault))
	f.Namespace, f.Selector = namespace, validate.Party{Kind: "Namespace", Name: namespace}
	return []validate.Finding{f}
}
