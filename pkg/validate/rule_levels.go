package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleLevels is the name of the rule in this file.
const RuleLevels Rule = "levels"

var levelsRule = definition{
	name:        RuleLevels,
	description: "A Namespace's annotation berth.dev/rules is not valid.",
	remedy:      `Write the annotation as a list of "RULE=LEVEL", separated by commas.`,
	level:       Warn,
	checkWrite: func(c writeCheck) []problem {
		if c.entry.Owner != nil {
			return nil // No person reads a controller's warnings.
		}
		return c.invalidLevels()
	},
	checkState:     func(c stateCheck) []problem { return c.invalidLevels() },
	auditedObjects: func(a audit) []*index.Entry { return []*index.Entry{namespaceEntry(a.namespace)} },
}

var namespaceKind = &object.Kind{Version: "v1", Name: "Namespace", Resource: "namespaces"}

// namespaceEntry lets a finding be about a Namespace, which no index holds.
func namespaceEntry(name string) *index.Entry {
	return index.NewEntry(&object.Object{Ref: object.Ref{Kind: namespaceKind, Namespace: name, Name: name}})
}

func (s subject) invalidLevels() []problem {
	if s.policy.rulesError == nil {
		return nil
	}
	cause := fmt.Sprintf("berth ignores the invalid annotation %s on namespace %q, and uses the cluster's levels: %v.", object.RulesAnnotation, s.namespace, s.policy.rulesError)
	return problemWith(namespaceEntry(s.namespace), refuseIfNew, cause)
}
