package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// RuleLeftOut is the name of the rule in this file.
const RuleLeftOut Rule = "left-out"

// A canary is often a second release that has no Service, and counts on the first release's. Narrowed, that Service leaves it out.
var leftOutRule = definition{
	name:        RuleLeftOut,
	description: "A workload has no Service of its own, and berth's label keeps it out of another release's Service.",
	remedy:      "If the workload is meant to get that Service's traffic, as a canary is, annotate the Service with berth.dev/share-with. Otherwise give the release a Service of its own.",
	level:       Warn,
	checkWrite: func(c writeCheck) []problem {
		if c.changesNothingRead() {
			return nil
		}
		services := c.servicesThatLeaveOut()
		if len(services) == 0 || c.ownServiceMayFollow(services[0]) {
			return nil
		}
		return c.leftOut(services)
	},
	checkState: func(c stateCheck) []problem {
		// If such a Service has no pods at all, the rule cut-off says so.
		return c.leftOut(slices.DeleteFunc(c.servicesThatLeaveOut(), func(service *index.Entry) bool { return !c.matching(*service.Selector).Any(nil) }))
	},
}

// servicesThatLeaveOut returns the Services of other releases that would select the subject's pods if berth had not narrowed them.
// It returns none if any Service does select those pods, or if one of their own release is meant to.
func (s subject) servicesThatLeaveOut() []*index.Entry {
	e := s.entry
	isLastingWorkload := e.Kind.Template != "" && e.HasPods && !e.Temporary && e.Owner == nil && !e.Inactive
	if !isLastingWorkload || !e.Release.Known() {
		return nil
	}
	isService := func(selector *index.Entry) bool { return selector.Kind == object.Service }
	if s.view.Selecting(e.PodLabels).Any(isService) {
		return nil
	}
	services := s.view.SelectingAsWritten(e.PodLabels).Sorted(func(selector *index.Entry) bool { return isService(selector) && s.isLatest(selector) })
	if slices.ContainsFunc(services, func(service *index.Entry) bool { return service.BelongsWith(e, s.view.LabelKey()) }) {
		return nil
	}
	return services
}

// ownServiceMayFollow reports whether a new workload is likely a second copy of an application, whose Service comes later in the
// same "kubectl apply". Its pods then have the very labels of the first copy's. Helm and Argo CD send Services first.
func (c writeCheck) ownServiceMayFollow(theirs *index.Entry) bool {
	e, key := c.entry, c.view.LabelKey()
	if c.write.Stored != nil || e.Source == release.FromHelm || e.Source == release.FromArgoCD {
		return false
	}
	return c.view.Matching(*theirs.Selector).Any(func(pods *index.Entry) bool {
		return slices.Equal(pods.PodLabels.Without(key), e.PodLabels.Without(key))
	})
}

func (s subject) leftOut(services []*index.Entry) []problem {
	if len(services) == 0 {
		return nil
	}
	e := s.entry
	// A canary's name usually begins with that of the release which it is for.
	service := services[max(0, slices.IndexFunc(services, func(service *index.Entry) bool { return strings.HasPrefix(e.Release.Value, service.Release.Value) }))]
	cause := fmt.Sprintf("%s (release %s) gets no traffic: no Service of its own selects its pods, and berth has narrowed %s (release %s) to %s, which leaves them out.",
		e.Ref, e.Release, service.Ref, service.Release, s.berthsLabel(service.AddedValue))
	fixes := shareWith("if it is meant to get that traffic, as a canary is, annotate "+service.String(), service, e)
	if third := s.thirdRelease(service); third != nil {
		cause += fmt.Sprintf(" The Service cannot share with it alone, because as written it also selects %s (release %s).", third.Ref, third.Release)
		// Where a chart has several releases already, this one may be just another copy.
		cause += fmt.Sprintf(" If the install of release %s has failed before its own Service was made, repeat that install.", e.Release)
		fixes = joinRelease(e, service.Release)
	}
	return []problem{{selector: service, pods: e, words: saying(cause, fixes...)}}
}

// joinRelease returns the fix that makes a canary part of another release. To annotate the stored workload would not do,
// because a workload that changes its release keeps its label's value. Only a Deployment is safe to delete on such advice.
func joinRelease(canary *index.Entry, stable release.Release) []Fix {
	if canary.Kind != object.Deployment {
		return nil
	}
	annotation := object.Label{Key: release.Annotation, Value: stable.Value}
	text := fmt.Sprintf("if it is a canary for release %s, make it part of that release: delete %s, and deploy it again with the annotation %s", stable, canary.Ref, annotation)
	return []Fix{{text, []Step{{DeployAgainWith, canary.Ref, annotation}}}}
}

// thirdRelease returns a workload that a Service would reach as written, and must not, even if it shared with the subject's release.
// berth would keep such a Service narrowed, so share-with is no fix. It returns nil if there is none.
func (s subject) thirdRelease(service *index.Entry) *index.Entry {
	others := s.view.Roots(s.view.Matching(service.AuthorsSelector(s.view.LabelKey())), func(pods *index.Entry) bool {
		return ofTwoReleases(service, pods) && ofTwoReleases(s.entry, pods) && !service.SharesWith(pods.Release)
	})
	if len(others) == 0 {
		return nil
	}
	return others[0]
}
