package validate

import (
	"fmt"
	"regexp"

	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// RuleShareWith is the name of the rule in this file.
const RuleShareWith Rule = "share-with"

var shareWithRule = definition{
	name:        RuleShareWith,
	description: "The annotation berth.dev/share-with is too long, or has an entry that cannot be a release's name.",
	remedy:      `Separate the names by commas. To cover many releases, end a name with "*".`,
	level:       Enforce,
	checkWrite: func(c writeCheck) []problem {
		// A long list that is stored already may stay, so that it is never in the way of a repair.
		grows := c.write.Stored == nil || len(c.entry.ShareWith) > len(c.write.Stored.ShareWith)
		return c.invalidShareWith(refuseIf(grows))
	},
	checkState: func(c stateCheck) []problem { return c.invalidShareWith(refuse) },
}

// releaseNamePattern matches what Helm and Argo CD can call a release, and the start of such a name with a star.
var releaseNamePattern = regexp.MustCompile(`^([a-zA-Z0-9][-a-zA-Z0-9._/]*)?\*?$`)

// invalidShareWith refuses only a list that is too long. An entry that no release is likely to be called gets a warning.
func (s subject) invalidShareWith(ifTooLong refusal) []problem {
	e := s.entry
	if e.Owner != nil {
		return nil // Its controller would send it again for ever.
	}
	if len(e.ShareWith) > object.MaxShareWith {
		cause := fmt.Sprintf("%s has %d bytes in its annotation %s, and the limit is %d.", e.Ref, len(e.ShareWith), object.ShareWithAnnotation, object.MaxShareWith)
		return problemWith(e, ifTooLong, cause, Fix{Text: "list fewer releases"}, Fix{Text: "end a name with * to cover all that begin so"})
	}
	for _, name := range e.SharedWith() {
		if !releaseNamePattern.MatchString(name) && !s.view.HasRelease(release.Named(name).Value) {
			return problemWith(e, neverRefuse, fmt.Sprintf("%s has %.63q in its annotation %s, which names no release: separate names by commas, and put * only at the end of one.",
				e.Ref, name, object.ShareWithAnnotation))
		}
	}
	return nil
}
