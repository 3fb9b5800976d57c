package live

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/narrow"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// next returns what to do about a selector that is not isolated. It names the release by its label value, which needs no quotes in a shell.
func (s *Status) next(v index.View, namespace labels.Set, state State, e *index.Entry, p validate.Policy) string {
	if command := shareWithCommand(v, e, p); command != "" {
		return command
	}
	if state == Broken {
		return nextForBroken(v, e)
	}
	if s.Webhook == Absent || s.mode(namespace) == string(validate.ModeOff) {
		return s.nextWithoutBerth(v, namespace, state, e)
	}
	if state == Unstamped && narrow.MovedWorkload(v, e) != nil {
		return "berth audit -n " + e.Namespace // No restart helps.
	}
	return fmt.Sprintf("berth adopt -n %s %s", e.Namespace, e.Release.Value)
}

// nextForBroken is for a narrowed selector that has no pods.
func nextForBroken(v index.View, e *index.Entry) string {
	switch {
	case v.MatchingIn(e.AuthorsSelector(v.LabelKey()), e.Release.Value).Any(nil):
		return labelItsPods(v, e)
	case e.Kind == object.Service:
		return fmt.Sprintf("berth explain -n %s service/%s", e.Namespace, e.Name)
	default:
		return "berth audit -n " + e.Namespace
	}
}

// nextWithoutBerth is for a namespace that the webhook is not called for.
func (s *Status) nextWithoutBerth(v index.View, namespace labels.Set, state State, e *index.Entry) string {
	isExempt := s.Webhook != Absent && s.exempts(namespace)
	isSwitchedOff := namespace[object.ModeLabel] == string(validate.ModeOff) && !isExempt
	switch {
	case state == Unstamped:
		return labelItsPods(v, e)
	case state == Exposed && isSwitchedOff:
		return "" // Nothing is wrong today, and someone has switched berth off here on purpose.
	case s.Webhook == Absent && s.Published != nil:
		return "switch berth on again, by an upgrade of its chart"
	case s.Webhook == Absent:
		return "install berth"
	case isExempt:
		return "have berth serve the namespace: see the chart's exemptNamespaces and namespaces"
	default:
		return fmt.Sprintf("kubectl label namespace %s %s=warn --overwrite", e.Namespace, object.ModeLabel)
	}
}

func labelItsPods(v index.View, selector *index.Entry) string {
	return fmt.Sprintf("give the pods of %s the label %s=%s", selector.Ref, v.LabelKey(), selector.AddedValue)
}
