package validate

import (
	"slices"

	"github.com/berth-project/berth/pkg/index"
)

// Party is an object that a finding is about. An unowned one has no Release.
type Party struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Release string `json:"release"`
}

// PartyOf describes an entry.
func PartyOf(e *index.Entry) Party {
	return Party{Kind: e.Kind.Name, Name: e.Name, Release: e.Release.Name}
}

// Finding is one thing that is wrong.
type Finding struct {
	Rule      Rule   `json:"rule"`
	Level     Level  `json:"level"`
	Namespace string `json:"namespace"`
	// Selector is the selecting object, and Pods the workload or Pod that it
	// reaches. The label rule has no Selector.
	Selector Party `json:"selector"`
	Pods     Party `json:"pods"`
	// Message is one line that names the objects, the cause and the fix.
	Message string `json:"message"`

	// Witness is the cached object that a refusal rests on, which the caller
	// should confirm with the API server. It is nil if there is none.
	Witness *index.Witness `json:"-"`
}

// MaxFindings is the most findings that a Report spells out.
const MaxFindings = 10

// Report is the findings about one object, refusals first, in a stable order.
type Report struct {
	Findings []Finding
	// Omitted counts the findings beyond MaxFindings.
	Omitted int
}

// Refused reports whether any finding refuses the write.
func (r Report) Refused() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Level == Enforce })
}
