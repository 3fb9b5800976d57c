package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleFixedName is the name of the rule in this file.
const RuleFixedName Rule = "fixed-name"

// This is what a rename leaves behind if it misses a reference. Unlike the rule reference, it has two installs to go by.
var fixedNameRule = definition{
	name:        RuleFixedName,
	description: "A chart names an object after the release, and refers to that object by a fixed name.",
	remedy:      "Write the reference with the same expression as the object's name.",
	level:       Enforce,
	checkInput:  checkFixedNames,
}

func checkFixedNames(in Input) []problem {
	if in.FirstInstall == nil {
		return nil
	}
	first, second := NewDeploy(in.FirstInstall, nil), NewDeploy(in.SecondInstall, nil)
	return first.eachReference(func(from *object.Document, r object.Reference) []problem {
		isDangling := first.byID[r.To] == nil && second.byID[r.To] == nil && !first.mayBeMade(r.To)
		if !isDangling || !second.isNamed[r.To] || mayBeAbsent(r) || slices.Contains(in.TestValues, r.To.Name) {
			return nil
		}
		siblings := first.siblings(from, r.To)
		i := slices.IndexFunc(siblings, func(own *object.Document) bool { return slices.Contains(fixedNamesOf(own, in.Chart), r.To.Name) })
		if i < 0 {
			return nil
		}
		own := siblings[i]
		// A chart that does use its own Secret or claim may also read another from elsewhere.
		holdsData := r.To.Kind == object.SecretKind || r.To.Kind == object.ClaimKind
		cause := fmt.Sprintf("%s names %s in every release, but the chart makes no such object. It makes %s.", from.Ref, r.To, own.Ref)
		return []problem{{
			pods: index.NewEntry(own.Object), refusal: refuseIf(!holdsData || !first.isNamed[own.ID()]),
			words: saying(cause, Fix{Text: fmt.Sprintf("write %s with the same expression as the name of %s", r.Path, own.Ref)}),
		}}
	})
}

// mayBeAbsent reports whether a reference is right although no manifest has its object.
func mayBeAbsent(r object.Reference) bool {
	return r.Need == object.Optional || r.IsDefinedByAnnotation() || isMadeByKubernetes(r.To)
}

// fixedNamesOf returns the names that an author may have written out for an object that is named after its release:
// the name without the release's, and the names that the object has in a release that is named as the chart.
func fixedNamesOf(doc *object.Document, chart string) []string {
	rest, ok := strings.CutPrefix(doc.Name, doc.Claimed.Name)
	if !ok {
		return nil
	}
	names := []string{strings.TrimPrefix(rest, "-"), chart + rest}
	// The fix for an object that has no namespace puts the release's namespace behind its name.
	if object.IsClusterScoped(doc.Kind.Name) {
		names = append(names, strings.TrimSuffix(names[0], "-"+doc.Namespace))
	}
	return names
}
