package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// RuleNameClash is the name of the rule in this file.
const RuleNameClash Rule = "name-clash"

var nameClashRule = definition{
	name:        RuleNameClash,
	description: "Two releases have an object of the same name.",
	remedy:      "Put the release's name into the object's name.",
	level:       Note,
	checkInput:  checkNameClashes,
}

// NameClash is a name that two releases give to an object. The kind may be one that no index holds.
type NameClash struct {
	object.Ref
	First, Second release.Release
}

func checkNameClashes(in Input) (problems []problem) {
	for _, c := range in.NameClashes {
		problems = append(problems, problem{
			selector: index.NewEntry(&object.Object{Ref: c.Ref, Claimed: c.First}),
			pods:     index.NewEntry(&object.Object{Ref: c.Ref, Claimed: c.Second}),
			words: saying(fmt.Sprintf("Releases %s and %s both have %s named %q. Helm refuses the second, and kubectl overwrites the first.",
				c.First, c.Second, object.WithArticle(c.Kind.Name), c.Name)),
		})
	}
	return problems
}
