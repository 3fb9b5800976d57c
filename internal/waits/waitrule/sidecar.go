package waitrule

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// sidecars refuses a new Pod that lacks a container named by a sidecar/ target. Validation comes after
// every injector, and nothing can add the container later.
func (j *judge) sidecars(pod *index.Document) {
	names := slices.Concat(
		gjson.Get(pod.JSON("spec.containers"), "#.name").Array(),
		gjson.Get(pod.JSON("spec.initContainers"), "#.name").Array(),
	)
	for _, t := range targetsOf(pod.Object) {
		if t.Kind == wait.Sidecar && !slices.ContainsFunc(names, func(name gjson.Result) bool { return name.Str == t.Name }) {
			retry := "create it again once the injector is up"
			if pod.Owner != nil {
				retry = "its controller will try again"
			}
			j.report(RuleSidecar, true, index.NewEntry(pod.Object), nil, fix(retry),
				"waits for %s, but has no such container: the injector is not up yet, or does not cover this Pod.", t)
		}
	}
}
