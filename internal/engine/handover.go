package engine

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// Enforced returns an update as berth would patch it in mode enforce. In the other modes the
// webhook adds nothing, but keeps what a client sends in this form, if the rules allow it.
func Enforced(v index.View, sent, stored *index.Document, p Policy) (*index.Document, Verdict, error) {
	verdict, err := Admit(v, Write{New: sent, Stored: stored, Stage: Mutating}, p.In(validate.ModeEnforce))
	if err != nil {
		return nil, verdict, err
	}
	doc, err := patched(sent, verdict.Patch, p)
	return doc, verdict, err
}

// ManagesSelector reports whether a field manager has a claim on the object's selector.
func ManagesSelector(doc *index.Document, name string) bool {
	return slices.ContainsFunc(managers(doc), func(m manager) bool { return m.name() == name && m.claims() })
}

// HandBack returns the object's managedFields with every parked claim in force again, and without
// the entries of the manager that is leaving.
func HandBack(doc *index.Document, leaving string) json.RawMessage {
	var entries []string
	for _, m := range managers(doc) {
		if m.name() != leaving {
			entries = append(entries, strings.Replace(m.Raw, `"`+parkedClaim+`"`, `"`+claim+`"`, 1))
		}
	}
	if len(entries) == 0 {
		return json.RawMessage("[{}]") // To the API server, an empty list means no change.
	}
	return json.RawMessage("[" + strings.Join(entries, ",") + "]")
}
