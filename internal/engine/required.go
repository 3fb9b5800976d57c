package engine

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

// RuleReleaseRequired finds an uncontrolled workload or Service that names no release. It passes
// over hooks, which Helm does not annotate, bare Pods, which is how people debug, and Services
// without a selector, which never reach the webhook.
const RuleReleaseRequired validate.Rule = "release-required"

// lacksRelease refuses only a create. What is already there must stay open to repair, and
// "kubectl replace" drops Helm's annotation.
func lacksRelease(e *index.Entry, stored *index.Document, p Policy) []validate.Finding {
	if e.Release.Known() || e.Owner != nil || e.Hook != "" || e.Idle {
		return nil
	}
	routes := e.Kind == index.Service && e.Selector != nil
	if !routes && e.Kind.Template == "" {
		return nil
	}
	return []validate.Finding{findingOn(e, RuleReleaseRequired, p.level(RuleReleaseRequired, stored == nil),
		fmt.Sprintf("%s names no release, and this namespace requires one.", e.Ref),
		validate.Fix{Text: "annotate it with " + release.Annotation + "=NAME"},
		validate.Fix{Text: `pipe the manifests through "berth stamp --release NAME"`})}
}

// findingOn returns a finding about one object, which stands for its pods if it has any.
func findingOn(e *index.Entry, rule validate.Rule, level validate.Level, cause string, fixes ...validate.Fix) validate.Finding {
	if e.Kind.HasPods() {
		return validate.NewFinding(rule, level, nil, e, cause, fixes...)
	}
	return validate.NewFinding(rule, level, e, nil, cause, fixes...)
}
