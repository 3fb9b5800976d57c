package validate

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleImmutable is the name of the rule in this file.
const RuleImmutable Rule = "immutable"

// The API server refuses such an update itself, before it calls the webhook that validates.
var immutableRule = definition{
	name:        RuleImmutable,
	description: "An upgrade changes a field that the API server does not let change.",
	remedy:      "Keep the field as it was, or deploy the workload under a new name.",
	level:       Enforce,
	checkInput:  checkUpgrades,
}

// Upgrade is two versions of one object. Old is the stored object, or an earlier manifest.
type Upgrade struct {
	Old, New *object.Document
	LabelKey string
	// OnlyVersionDiffers is true if both come from the same templates, under two versions of the chart.
	OnlyVersionDiffers bool
	// SharesPods is true if another workload's selector matches the pods of Old, and so might adopt them.
	SharesPods bool
}

func checkUpgrades(in Input) (problems []problem) {
	for _, u := range in.Upgrades {
		if u.New.IsCreatedAnew() {
			continue
		}
		changes := object.ImmutableChanges(u.Old, u.New, u.LabelKey)
		if len(changes) == 0 {
			continue
		}
		problems = append(problems, problem{
			selector: index.NewEntry(u.New.Object), field: changes[0].Path, unsure: u.mayBeAnotherJob(), words: saying(u.cause(changes), u.fixes(changes)...),
		})
	}
	return problems
}

// numberInName matches a name with a revision or a time in it. "helm template" always renders revision 1.
var numberInName = regexp.MustCompile(`-\D?\d+(-|$)`)

// mayBeAnotherJob reports whether a Job that is only a manifest may be gone by the upgrade, or may have another name then.
func (u Upgrade) mayBeAnotherJob() bool {
	if u.Old.Kind != object.Job || u.Old.UID != "" {
		return false
	}
	return u.Old.DeletesItself() || numberInName.MatchString(u.Old.Name)
}

func (u Upgrade) cause(changes []object.ImmutableChange) string {
	var phrases []string
	for _, change := range changes {
		phrase := change.Path
		if change.From != change.To {
			phrase += fmt.Sprintf(" from %.200q to %.200q", change.From, change.To)
		}
		phrases = append(phrases, phrase)
	}
	what := strings.Join(phrases, ", and ")
	if u.OnlyVersionDiffers {
		return fmt.Sprintf("The next upgrade would fail: a new version of the chart changes an immutable field of %s, %s.", u.New.Ref, what)
	}
	return fmt.Sprintf("The API server refuses the upgrade of %s, because an immutable field cannot change: %s.", u.New.Ref, what)
}

// fixes returns the ways through that lose no pod.
func (u Upgrade) fixes(changes []object.ImmutableChange) []Fix {
	kind := u.New.Kind
	switch {
	case kind == object.Job:
		return []Fix{{Text: "make the Job a hook"}, {Text: "give it a new name in each version"}, {Text: "delete it before the upgrade, once it has finished"}}
	case u.OnlyVersionDiffers:
		return []Fix{{Text: "take the version out of that field, and let a value keep the present text for the releases that are running"}}
	}
	fixes := []Fix{{Text: "keep the field as it was"}}
	orphan := fmt.Sprintf(`run "kubectl delete %s %s -n %s --cascade=orphan", which leaves its pods running, and deploy again`,
		strings.ToLower(kind.Name), u.New.Name, u.New.Namespace)
	changesSelector := changes[0].Path == kind.Selector
	switch {
	case u.SharesPods || u.Old.DeletesVolumeClaims():
		// Another workload would take the orphans, or the claims might go with the StatefulSet.
	case !changesSelector || u.New.Selector.Matches(u.Old.PodLabels):
		return append(fixes, Fix{Text: orphan})
	case u.Old.Selector.MatchesIgnoring(u.LabelKey, u.New.PodLabels):
		return append(fixes, Fix{Text: "first deploy the pods' new labels alone, with every selector as it was; once they have rolled out, " + orphan})
	}
	if kind == object.StatefulSet {
		return fixes // A successor under a new name would have none of the volumes.
	}
	return append(fixes, Fix{Text: fmt.Sprintf("add a %s under a new name beside the old one, and only once its pods are ready, change the Services and remove the old one", kind.Name)})
}
