package engine

import (
	"fmt"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// RuleShareWith finds a list of releases to share with that is too long to read at every write.
const RuleShareWith validate.Rule = "share-with"

// oversharing refuses a list that grows past the limit. One that is stored already only gets a
// warning, so that it is never in the way of a repair. A controller would send its own again for ever.
func oversharing(e *index.Entry, stored *index.Document, p Policy) []validate.Finding {
	if len(e.ShareWith) <= facts.MaxShareWith || e.Owner != nil {
		return nil
	}
	grows := stored == nil || len(e.ShareWith) > len(stored.ShareWith)
	cause := fmt.Sprintf("%s has %d bytes in its annotation %s, and the limit is %d.", e.Ref, len(e.ShareWith), index.ShareWithAnnotation, facts.MaxShareWith)
	return []validate.Finding{validate.NewFinding(RuleShareWith, p.level(RuleShareWith, grows), e, nil, cause,
		validate.Fix{Text: "list fewer releases"},
		validate.Fix{Text: `set it to "*" to share with all`, Annotation: index.Label{Key: index.ShareWithAnnotation, Value: "*"}})}
}
