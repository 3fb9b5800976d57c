package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
)

// fix says how to end a collision, in a way that works in the namespace's mode.
func (j *judge) fix(c collision, pods *index.Entry) string {
	s := c.selector
	switch {
	case c.rule() == RuleUnowned:
		return giveRelease(s, pods)
	case s.Akin(c.pods, j.key):
		return fmt.Sprintf("A release that was renamed keeps its label %s=%s, so that name is taken: choose another release name.", j.key, s.Mark)
	case s.Owner != nil:
		return fmt.Sprintf("Its controller, %s %q, sets that selector: give the pods other labels, or have the controller annotate it with %s.",
			clip(s.Owner.Kind), clip(s.Owner.Name), shareWith(s, c.pods))
	}
	remedy, ok := j.fixes[s]
	if !ok {
		if j.fixes == nil {
			j.fixes = map[*index.Entry]string{}
		}
		remedy = j.remedy(c)
		j.fixes[s] = remedy
	}
	return fmt.Sprintf("%s, or annotate it with %s.", remedy, shareWith(s, c.pods))
}

func shareWith(s, pods *index.Entry) string {
	names := pods.Release.Value
	if s.ShareWith != "" {
		names = clip(s.ShareWith) + "," + names
	}
	return index.ShareWithAnnotation + "=" + names
}

func giveRelease(selector, pods *index.Entry) string {
	unowned, owner := pods, selector.Release
	if !selector.Release.Known() {
		unowned, owner = selector, pods.Release
	}
	who := "annotate"
	if unowned.Owner != nil {
		who = "have its controller annotate"
	}
	return fmt.Sprintf("If %s is part of release %s, %s it with %s=%s.", unowned.Ref, owner, who, release.Annotation, owner.Value)
}

// remedy says how to confine a selector to its own release.
func (j *judge) remedy(c collision) string {
	s := c.selector
	label := index.Label{Key: j.key, Value: s.Release.Value}
	switch {
	case s.Selector.Mentions(j.key) || slices.Contains(slices.Collect(s.Selector.Releases()), s.Release.Value):
		return "Give the other pods labels that name their own release"
	case s.Kind.Role == index.RoleWorkload && (s.UID != "" && c.present || c.other == s):
		return fmt.Sprintf("Create it anew with %s in its selector and pod template", label)
	case s.Kind.Role == index.RoleWorkload:
		return fmt.Sprintf("Add %s to its selector and pod template", label)
	}

	lacking := j.lacking(s, label)
	if i := slices.IndexFunc(lacking, func(e *index.Entry) bool { return e.Owner != nil }); i >= 0 {
		return fmt.Sprintf("It also selects %s, which an operator controls and berth cannot label. "+
			"Add to its selector a label that the other release's pods lack", lacking[i].Ref)
	}
	unowned := slices.DeleteFunc(slices.Clone(lacking), func(e *index.Entry) bool { return e.Release.Known() })
	if len(unowned) > 0 {
		return fmt.Sprintf("It also selects %s, of no known release. Name that release with the annotation %s, or add to the "+
			"selector a label that only its own pods have", names(unowned), release.Annotation)
	}
	narrowable := j.policy.Mode == ModeEnforce && s.Kind.Narrowable() && s.ShareWith == "" &&
		!s.Selector.Empty() && !j.view.NamesRelease(*s.Selector, s.Release.Value)
	if narrowable && len(lacking) > 0 {
		return stampingSteps(lacking, label) + " so that berth can narrow it"
	}
	if len(lacking) == 0 {
		if !j.reaches(*s.Selector, s.Release.Value) {
			return fmt.Sprintf("Add %s to its selector and to its own pods", label)
		}
		return fmt.Sprintf("Add %s to its selector", label)
	}
	return fmt.Sprintf("Add %s to the pods of %s and then to its selector", label, names(lacking))
}

func names(entries []*index.Entry) string {
	all := make([]string, len(entries))
	for i, e := range entries {
		all[i] = e.String()
	}
	return list(all, ", ")
}

// lacking returns the workloads and Pods that s must keep and that, themselves
// or through their pods, lack the label.
func (j *judge) lacking(s *index.Entry, label index.Label) []*index.Entry {
	var roots []*index.Entry
	for e := range j.view.Kept(*s.Selector, s.Release.Value, "") {
		if !e.Pods.Has(label) {
			root := j.view.Root(e)
			if latest := j.view.Get(root.Kind, root.Name); latest != nil {
				root = latest
			}
			roots = append(roots, root)
		}
	}
	slices.SortFunc(roots, byName)
	return slices.Compact(roots)
}

// stampingSteps says how to get the label onto the pods of workloads.
func stampingSteps(workloads []*index.Entry, label index.Label) string {
	var restart, steps []string
	namespace := workloads[0].Namespace
	for _, e := range workloads {
		name := strings.ToLower(e.Kind.Name) + "/" + e.Name
		switch {
		case e.Kind == index.Job:
			steps = append(steps, fmt.Sprintf("let %s finish", e.Ref))
		case e.Pods.Has(label):
			steps = append(steps, fmt.Sprintf("let the old pods of %s be replaced", e.Ref))
		case e.Kind == index.Deployment || e.Kind == index.StatefulSet || e.Kind == index.DaemonSet:
			restart = append(restart, name)
		case e.Kind == index.Pod:
			steps = append(steps, fmt.Sprintf(`run "kubectl label %s -n %s %s"`, name, namespace, label))
		default:
			patch := fmt.Sprintf(`{"labels":{%q:%q}}`, label.Key, label.Value)
			for _, field := range slices.Backward(strings.Split(e.Kind.PodPath("metadata"), ".")) {
				patch = fmt.Sprintf(`{%q:%s}`, field, patch)
			}
			step := fmt.Sprintf("run `kubectl patch %s -n %s --type merge -p '%s'`", name, namespace, patch)
			if e.Kind.Adopts == index.Pod {
				step += " and delete its old pods"
			}
			steps = append(steps, step)
		}
	}
	if len(restart) > 0 {
		steps = slices.Insert(steps, 0, fmt.Sprintf(`run "kubectl rollout restart %s -n %s"`, list(restart, " "), namespace))
	}
	sentence := list(steps, ", and ")
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}
