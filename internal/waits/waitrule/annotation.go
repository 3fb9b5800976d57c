package waitrule

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/waits/inject"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// annotations refuses the faults that a write brings, and warns where valid annotations do not do
// what their author may think.
func (j *judge) annotations(doc *index.Document, asked inject.Request, stored *index.Document) {
	waiter, before := index.NewEntry(doc.Object), inject.Asked(stored)
	if faults := j.faultsOf(asked); len(faults) > 0 {
		old := j.faultsOf(before)
		added := slices.ContainsFunc(faults, func(fault string) bool { return !slices.Contains(old, fault) })
		j.report(RuleAnnotation, added && doc.Owner == nil, waiter, nil, nil, "cannot wait as it asks. %s.", strings.Join(faults, ". "))
		return
	}
	for _, key := range asked.Overridden {
		j.report(RuleAnnotation, false, waiter, nil, fix("keep one of the two"),
			"has %s on its pod template too, and only that one counts.", key)
	}
	switch {
	case asked.Copied && facts.Of(doc).Compared:
		j.report(RuleAnnotation, false, waiter, nil, fix("put "+wait.ForAnnotation+" on its pod template"),
			"does not wait, because Terraform would undo a change to it.")
	case stored == nil:
	case asked.Copied && !gjson.Get(doc.JSON(doc.Kind.PodPath("metadata.annotations")), gjson.Escape(wait.ForAnnotation)).Exists():
		j.report(RuleAnnotation, false, waiter, nil, nil,
			"does not wait yet, because berth starts no rollout. It will once its pod template or %s changes.", wait.ForAnnotation)
	case before.Copied && len(asked.Values) == 0:
		// Helm 3 leaves no trace of an annotation that moves to where berth's equal copy already is.
		j.report(RuleAnnotation, false, waiter, nil,
			fix("if "+wait.ForAnnotation+" has only moved to its pod template, apply the manifest once more"), "no longer waits.")
	}
}

func (j *judge) faultsOf(asked inject.Request) []string {
	var faults []string
	if _, err := wait.ParseSpec(asked.Values); err != nil {
		faults = strings.Split(err.Error(), "\n")
	}
	if asked.OnWindows(j.cluster) {
		faults = append(faults, "Its pods run on Windows, and berth-wait only on Linux; remove "+wait.ForAnnotation)
	}
	return faults
}

// tooLate warns of a change to the annotations of a stored Job or Pod.
func (j *judge) tooLate(doc *index.Document, asked inject.Request, stored *index.Document) {
	if !maps.Equal(asked.Values, inject.Asked(stored).Values) {
		j.report(RuleAnnotation, false, index.NewEntry(doc.Object), nil, fix("delete it and create it again"),
			"keeps the waits that it was created with, because its containers cannot change.")
	}
}
