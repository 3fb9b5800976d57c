package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleNamespaceClash is the name of the rule in this file.
const RuleNamespaceClash Rule = "namespace-clash"

// A name that two releases in one namespace have too is left to the rule name-clash.
var namespaceClashRule = definition{
	name:        RuleNamespaceClash,
	description: "Two releases of the same name, in different namespaces, would both create one object, such as a ClusterRole.",
	remedy:      "Put the release's namespace into the object's name.",
	level:       Warn,
	checkInput:  checkNamespaceClashes,
}

func checkNamespaceClashes(in Input) (problems []problem) {
	elsewhere, second := byID(in.OtherNamespace), byID(in.SecondInstall)
	for _, doc := range in.FirstInstall {
		id := doc.ID()
		if elsewhere[id] == nil || second[id] != nil || id.Name == "" {
			continue
		}
		if doc.Hook != "" || slices.Contains(in.TestValues, id.Name) {
			continue // Helm replaces the other release's copy of a hook, and refuses nothing.
		}
		if slices.Contains(in.TestValues, id.Namespace) {
			continue
		}
		cause := fmt.Sprintf("Two releases named %s, in two namespaces, both have %s named %.253q. Helm refuses the second.", doc.Claimed, object.WithArticle(id.Kind), id.Name)
		// A chart that puts an object into a namespace of its own choice may be meant to be installed once.
		problems = append(problems, problem{selector: index.NewEntry(doc.Object), field: "metadata.name", minor: id.Namespace != "", words: saying(cause)})
	}
	return problems
}

func byID(documents []*object.Document) map[object.ID]*object.Document {
	all := make(map[object.ID]*object.Document, len(documents))
	for _, doc := range documents {
		all[doc.ID()] = doc
	}
	return all
}
