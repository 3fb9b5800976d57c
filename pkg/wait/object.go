package wait

import (
	"regexp"
	"slices"
	"strings"
)

// spellings holds the names that kubectl knows each kind by, the canonical one first.
var spellings = [][]string{
	{string(Service), "services", "svc"},
	{string(Job), "jobs", "job.batch", "jobs.batch"},
	{string(Deployment), "deployments", "deploy", "deployment.apps", "deployments.apps"},
	{string(StatefulSet), "statefulsets", "sts", "statefulset.apps", "statefulsets.apps"},
	{string(DaemonSet), "daemonsets", "ds", "daemonset.apps", "daemonsets.apps"},
	{string(ConfigMap), "configmaps", "cm"},
	{string(Release), "releases"},
	{string(Sidecar), "sidecars"},
}

// plainGroups are the only API groups with no dot. The core group, and so a Secret, cannot be written.
var plainGroups = []string{"apps", "autoscaling", "batch", "policy"}

// current is the one condition of a workload.
const current = "Current"

const labelPattern = `[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?`

var (
	label         = regexp.MustCompile(`^` + labelPattern + `$`)
	subdomain     = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
	serviceName   = regexp.MustCompile(`^` + labelPattern + `(\.` + labelPattern + `)?$`)
	releaseName   = regexp.MustCompile(`^[A-Za-z0-9][-A-Za-z0-9_.]*$`)
	conditionType = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9_./]*[A-Za-z0-9])?$`)
)

func kindOf(word string) (Kind, bool) {
	for _, names := range spellings {
		if slices.Contains(names, word) {
			return Kind(names[0]), true
		}
	}
	return "", false
}

// whyNot explains a kind of the core group that no target names, and is empty for any other word.
func whyNot(resource string) string {
	switch resource {
	case "secret", "secrets":
		return "berth never reads Secrets: mount it, and the kubelet waits for it"
	case "pvc", "persistentvolumeclaim", "persistentvolumeclaims", "pv", "persistentvolume", "persistentvolumes":
		return "a pod already waits for the volumes that it mounts"
	case "po", "pod", "pods":
		return "Pods come and go: name their Service or their workload"
	case "ep", "endpoint", "endpoints":
		return "service/NAME already waits for a ready endpoint"
	default:
		return ""
	}
}

func parseObject(text string) (Target, error) {
	word, rest, found := strings.Cut(text, "/")
	if !found {
		return Target{}, bad(text, "is not a target", nearestBare(text))
	}
	word = strings.ToLower(word)
	rest, optional := strings.CutSuffix(rest, "?")
	name, condition, conditional := strings.Cut(rest, "=")
	kind, known := kindOf(word)
	t := Target{Kind: kind, Name: name}

	resource, group, grouped := strings.Cut(word, ".")
	asResource := grouped && conditional // as in deployments.apps/api=Progressing
	isGroup := strings.Contains(group, ".") || slices.Contains(plainGroups, group)
	switch {
	case known && !asResource:
	case label.MatchString(resource) && isName(subdomain, group) && isGroup:
		t.Kind, t.Resource, t.Group = Resource, resource, group
	case whyNot(resource) != "":
		return Target{}, bad(text, "cannot be awaited, because "+whyNot(resource), "")
	default:
		return Target{}, bad(text, "has an unknown kind", nearestKind(word, text[strings.IndexByte(text, '/')+1:]))
	}

	rollsOut := t.Kind == Deployment || t.Kind == StatefulSet || t.Kind == DaemonSet
	switch {
	case !isName(namePattern(t.Kind), name):
		return Target{}, bad(text, "has no valid name", nearestName(t))
	case optional && t.Kind != Job:
		return Target{}, bad(text, `ends in "?", which only a job may`, t.Text())
	case conditional && rollsOut && !strings.EqualFold(condition, current):
		return Target{}, bad(text, "has a condition other than "+current, t.Text()+"="+current)
	case conditional && rollsOut:
		condition = current
	case conditional && t.Kind != Resource:
		return Target{}, bad(text, "has a condition, which its kind does not take", t.Text())
	case conditional && !isName(conditionType, condition):
		nearest, _, _ := strings.Cut(condition, "=")
		if !isName(conditionType, nearest) {
			nearest = "CONDITION"
		}
		return Target{}, bad(text, "has no valid condition", t.Text()+"="+nearest)
	}
	t.Optional, t.Condition = optional, condition
	if t.Kind == Service {
		t.Name, t.Namespace, _ = strings.Cut(name, ".")
	}
	return t, nil
}

func namePattern(kind Kind) *regexp.Regexp {
	switch kind {
	case Service:
		return serviceName
	case Sidecar:
		return label
	case Release:
		return releaseName
	default:
		return subdomain
	}
}

func isName(pattern *regexp.Regexp, name string) bool {
	return len(name) <= 253 && pattern.MatchString(name)
}
