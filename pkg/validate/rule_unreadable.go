package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleUnreadable is the name of the rule in this file.
const RuleUnreadable Rule = "unreadable"

var unreadableRule = definition{
	name:        RuleUnreadable,
	description: "The audit is incomplete, because you may not list one of the kinds that it reads.",
	remedy:      `Run berth as a user who may list that kind. The role "view" is enough.`,
	level:       Warn,
	checkInput:  checkUnreadable,
}

// UnreadableKind is a kind that the user may not list in a namespace, or in all namespaces for "".
type UnreadableKind struct {
	Kind      *object.Kind
	Namespace string
	// Reason is a clause that says so.
	Reason string
}

func checkUnreadable(in Input) (problems []problem) {
	for _, u := range in.Unreadable {
		kind := index.NewEntry(&object.Object{Ref: object.Ref{Kind: u.Kind, Namespace: u.Namespace}})
		problems = append(problems, problem{selector: kind, words: saying(fmt.Sprintf("The audit is incomplete: %s.", u.Reason))})
	}
	return problems
}
