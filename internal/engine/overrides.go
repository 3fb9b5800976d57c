package engine

import (
	"fmt"
	"strings"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// RuleLevels finds a Namespace whose levels cannot be read. It only warns.
const RuleLevels validate.Rule = "levels"

// resolved returns the policy with the levels that count: the namespace's over the cluster's over
// the table's. An annotation with any fault changes nothing, since half of it may not be meant alone.
func (p Policy) resolved() Policy {
	p.Levels = p.Levels.over(tableLevels)
	if strings.TrimSpace(p.Rules) == "" {
		return p
	}
	var own Levels
	p.rulesFault = own.Set(p.Rules)
	if p.rulesFault == nil {
		p.Levels = own.over(p.Levels)
	}
	return p
}

func levelsOfWrite(_ index.View, w Write, p Policy) validate.Report {
	if w.New.Owner != nil {
		return validate.Report{}
	}
	return validate.Report{Findings: faultyLevels(w.New.Namespace, p)}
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
