package live

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// Problem is something that keeps an application from working, and that the state of its selectors does not show.
type Problem struct {
	Namespace string `json:"namespace"`
	// Release is "" for an application of no release.
	Release string `json:"release"`
	Message string `json:"message"`

	// next is the command that says more.
	next string
}

// problemRules are the rules whose findings are Problems.
var problemRules = []validate.Rule{validate.RuleCutOff, validate.RuleStaysNarrowed, validate.RuleLeftOut, validate.RuleAutoscaler, validate.RuleUnownedOverlap}

// problemsOf returns the problems of a namespace, given the findings of its audit.
func problemsOf(v index.View, findings []validate.Finding) (problems []Problem) {
	isExplained := map[object.Ref]bool{}
	for _, f := range findings {
		if f.Level == validate.Note || !slices.Contains(problemRules, f.Rule) {
			continue
		}
		owner := f.Selector.Release
		if f.Rule == validate.RuleLeftOut {
			owner = f.Pods.Release
		} else {
			isExplained[f.Detail.Selector] = true
		}
		problems = append(problems, Problem{Namespace: f.Namespace, Release: owner, Message: f.Message, next: "berth audit -n " + f.Namespace})
	}
	for _, service := range v.All().Sorted(func(e *index.Entry) bool { return e.Release.Known() && !isExplained[e.Ref] && lacksEndpoints(v, e) }) {
		next := fmt.Sprintf("berth explain -n %s service/%s", service.Namespace, service.Name)
		message := fmt.Sprintf(`%s (release %s) has no ready pod. "%s" says why.`, service.Ref, service.Release, next)
		problems = append(problems, Problem{Namespace: service.Namespace, Release: service.Release.Name, Message: message, next: next})
	}
	return problems
}

// lacksEndpoints reports whether an entry is a Service that selects no ready pod. A Service for Jobs alone has none between their runs.
func lacksEndpoints(v index.View, e *index.Entry) bool {
	if e.Kind != object.Service || !hasState(e) {
		return false
	}
	selected := v.Matching(*e.Selector)
	isForJobs := selected.Any(nil) && !selected.Any(func(pods *index.Entry) bool { return !pods.Temporary })
	return !isForJobs && !selected.Any(func(pod *index.Entry) bool { return pod.IsEndpointOf(&e.Object) })
}
