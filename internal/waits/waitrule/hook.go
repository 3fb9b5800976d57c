package waitrule

import (
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/index"
)

// hooks warns of a wait that runs against the order in which Helm or Argo CD creates a release. Only an
// audit of manifests can see it: the object that is awaited never reaches the cluster.
func (j *judge) hooks(waiter *index.Entry) {
	g := graph{view: j.view}
	for _, t := range targetsOf(&waiter.Object) {
		awaited := g.service(waiter.Namespace, t)
		if kind := WorkloadKind(t); kind != nil {
			awaited = g.get(kind, t.Name)
		}
		if t.Optional || awaited == nil || ofTwoReleases(waiter, awaited) {
			continue
		}
		before, waiterHook := phaseOf(waiter)
		after, awaitedHook := phaseOf(awaited)
		switch {
		case before == preInstall && after != preInstall && after != other:
			j.report(RuleHook, false, waiter, nil, fix("make the hook run after the install", "make it an ordinary object"),
				"is a %s hook and waits for %s, which is not created until that hook "+
					"has finished: a deadlock on install.", waiterHook, t)
		case before == install && after == postInstall && !waiter.Kind.Batch:
			j.report(RuleHook, false, waiter, nil, fix("make it an ordinary object, or a hook that runs before the install"),
				`waits for %s, a %s hook, which "helm --wait", Flux and Argo CD do not create `+
					"until these pods are ready: a deadlock on install.", t, awaitedHook)
		}
	}
}

func ofTwoReleases(a, b *index.Entry) bool {
	return a.Release.Known() && b.Release.Known() && a.Release.Value != b.Release.Value
}

// RunsFirst reports whether a Job with this hook annotation has always finished before its deploy writes a workload.
func RunsFirst(hook string) bool {
	hook = strings.ToLower(hook)
	return strings.Contains(hook, "pre") && !strings.Contains(hook, "post")
}

// phase is when, during a first install, an object is created.
type phase uint8

const (
	other phase = iota
	preInstall
	install
	postInstall
)

var hookPhases = []struct {
	names []string
	phase phase
}{
	{[]string{"pre-install", "PreSync"}, preInstall},
	{[]string{"Sync"}, install},
	{[]string{"post-install", "PostSync"}, postInstall},
}

// phaseOf also returns the name of the hook that decides it.
func phaseOf(e *index.Entry) (phase, string) {
	if e.Hook == "" {
		return install, ""
	}
	for _, row := range hookPhases {
		for name := range strings.SplitSeq(e.Hook, ",") {
			if name := strings.TrimSpace(name); slices.Contains(row.names, name) {
				return row.phase, name
			}
		}
	}
	return other, ""
}
