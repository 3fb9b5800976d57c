package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// podGroup is some or all of the pods of one workload, or a bare Pod.
type podGroup struct {
	// root is the workload. For the pods of an operator it is one of them, and kind and name are those of their owner.
	root       *index.Entry
	kind, name string
	pods       []*object.Document
}

func (g podGroup) String() string { return withRelease(g.kind+"/"+g.name, g.root.Release) }

// groupPods returns, by kind and name, a group for each workload that has some of the pods or is among the roots.
func (ns *namespace) groupPods(pods []*object.Document, roots []*index.Entry) (groups []podGroup) {
	positions := map[[2]string]int{}
	groupOf := func(root *index.Entry) *podGroup {
		key := [2]string{root.Kind.Name, root.Name}
		if root.Kind == object.Pod && root.Owner != nil {
			key = [2]string{root.Owner.Kind, root.Owner.Name}
		}
		if _, exists := positions[key]; !exists {
			positions[key] = len(groups)
			groups = append(groups, podGroup{root: root, kind: key[0], name: key[1]})
		}
		return &groups[positions[key]]
	}
	for _, root := range roots {
		groupOf(root)
	}
	for _, pod := range pods {
		group := groupOf(ns.view.Root(ns.entryOf(pod)))
		group.pods = append(group.pods, pod)
	}
	slices.SortFunc(groups, func(a, b podGroup) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
	return groups
}

// groupOf returns the pods of one workload. The finished pods of a Job count only if it has no others, since they then say how it ended.
func (ns *namespace) groupOf(workload *object.Document) podGroup {
	pods := ns.podsOf(workload)
	running := slices.DeleteFunc(slices.Clone(pods), hasFinished)
	mayFinish := workload.Kind == object.Job || workload.Kind == object.Pod
	if len(running) > 0 || !mayFinish {
		pods = running
	}
	root := *ns.entryOf(workload)
	root.Ref = workload.Ref // A Pod's entry may have the name of a sibling.
	return podGroup{root: &root, kind: workload.Kind.Name, name: workload.Name, pods: pods}
}

func isReady(pod *object.Document) bool { return pod.Ready && !pod.Inactive }

func countReady(pods []*object.Document) (n int) {
	for _, pod := range pods {
		if isReady(pod) {
			n++
		}
	}
	return n
}

// explainPods returns the lines about a group. The cause is nil only if the group has pods, and all are ready.
func (r *reasoner) explainPods(ns *namespace, group podGroup) (Step, *Cause) {
	ready := countReady(group.pods)
	isScaledDown := group.root.ScaledToZero && ready == 0
	if len(group.pods) == 0 || isScaledDown {
		state, cause := ns.whyNoPods(group)
		return newStep(Problem, "%s: %s", group, state), cause
	}
	step := newStep(OK, "%s: %d of %s ready", group, ready, report.Count(len(group.pods), "pod"))
	if ready == 0 {
		step.State = Problem
	} else if ready < len(group.pods) {
		step.State = Warning
	}
	var cause *Cause
	for _, alike := range ns.diagnoseAll(group.pods) {
		podStep, podCause := r.explainUnreadyPods(ns, alike)
		podStep.State = step.State
		step.add(podStep)
		cause = moreSevere(cause, podCause)
	}
	step.Steps = shorten(step.Steps, "problem")
	return step, cause
}

// whyNoPods explains a workload that has none of the pods in question. The state is a few words for the tree.
func (ns *namespace) whyNoPods(group podGroup) (state string, _ *Cause) {
	ref := group.root.Ref
	doc, name, describe := ns.get(ref.Kind, ref.Name), nameOf(ref), ns.describeCommand(ref)
	progress := doc.Progress()
	switch {
	case progress.ScaledToZero && ref.Kind == object.DaemonSet:
		return "no node is meant to run it", newCause(NoReplicas, ref, describe, "%s has no pods, because no node fits its node selector, affinity and tolerations.", name)
	case progress.ScaledToZero && doc.Owner != nil:
		return "scaled to zero", newCause(NoReplicas, ref, describe, "%s is scaled to zero by its owner, %s/%s.", name, doc.Owner.Kind, doc.Owner.Name)
	case progress.ScaledToZero:
		return "scaled to zero", newCause(NoReplicas, ref, ns.command("kubectl", "scale", argumentOf(ref), "--replicas=1"), "%s is scaled to zero.", name)
	case doc.Field("spec.suspend").Bool():
		return "suspended", newCause(NoReplicas, ref, describe, "%s is suspended.", name)
	}
	if refusal := ns.creationFailure(doc); refusal != "" {
		return "its pods cannot be created", newCause(PodsNotCreated, ref, describe, "The pods of %s cannot be created%s.", name, inParentheses(refusal))
	}
	if progress.Pods > 0 && progress.Updated < progress.Pods {
		return "only its template is selected", newCause(LabelDiffers, ref, describe,
			"The template of %s has the selected labels, but its pods are from an earlier template%s.", name, whyNotRolling(progress))
	}
	return "no pods", newCause(PodsNotCreated, ref, describe, "%s has no pods yet%s.", name, whyNotRolling(progress))
}

// creationFailure returns the API server's reason for refusing a workload's pods, or "".
func (ns *namespace) creationFailure(workload *object.Document) string {
	if failing, _ := workload.Condition("ReplicaFailure"); failing {
		return workload.Field(`status.conditions.#(type=="ReplicaFailure").message`).Str
	}
	return ns.lastWarning(workload.UID, "FailedCreate")
}

func whyNotRolling(progress object.Progress) string {
	switch {
	case progress.Paused:
		return ", and its rollout is paused"
	case progress.Partition > 0:
		return fmt.Sprintf(", and its rollout stops at partition %d", progress.Partition)
	case progress.OnDelete:
		return ", and its strategy is OnDelete"
	}
	return ""
}

// explainOwnPods is explainPods for all the pods of a workload. It also knows how a Job has ended.
func (r *reasoner) explainOwnPods(ns *namespace, workload *object.Document) (Step, *Cause) {
	group := ns.groupOf(workload)
	if completed, _ := workload.Condition("Complete"); completed && workload.Kind == object.Job {
		return newStep(OK, "%s: completed", group), nil
	}
	if workload.Kind == object.CronJob && len(group.pods) == 0 {
		return newStep(Neutral, "%s: no Job is running", group), nil
	}
	step, cause := r.explainPods(ns, group)
	failed, why := workload.Condition("Failed")
	if !failed || workload.Kind != object.Job {
		return step, cause
	}
	step.Text = printable("%s: failed%s", group, inParentheses(why))
	next := ns.describeCommand(workload.Ref)
	if len(group.pods) > 0 {
		next = ns.command("kubectl", "logs", argumentOf(workload.Ref), "--all-containers")
	}
	return step, newCause(JobFailed, workload.Ref, next, "%s has failed%s.", nameOf(workload.Ref), inParentheses(why))
}

// servicesOf returns the Services that select a workload's pods or its template, and those that would but for berth's label.
func (ns *namespace) servicesOf(workload *object.Document) (selecting, leavingOut []*object.Document) {
	labelSets := []object.Labels{workload.PodLabels}
	for _, pod := range ns.podsOf(workload) {
		labelSets = append(labelSets, pod.PodLabels)
	}
	hasSelector := func(service *object.Document) bool { return service.Selector != nil && externalName(service) == "" }
	for _, service := range ns.find(object.Service, hasSelector) {
		if slices.ContainsFunc(labelSets, service.Selector.Matches) {
			selecting = append(selecting, service)
		} else if slices.ContainsFunc(labelSets, service.AuthorsSelector(ns.labelKey()).Matches) {
			leavingOut = append(leavingOut, service)
		}
	}
	return selecting, leavingOut
}

// explainWorkload says whether a workload or a Pod gets traffic. A Job needs none, and is only at fault if it gets some wrongly.
func (r *reasoner) explainWorkload(ns *namespace, workload *object.Document) result {
	pods, name := ns.groupOf(workload).pods, nameOf(workload.Ref)
	var res result
	var unready *Cause
	res.step, unready = r.explainOwnPods(ns, workload)
	if countReady(pods) == 0 {
		res.cause = unready
	}
	selecting, leavingOut := ns.servicesOf(workload)
	var steps []Step
	var senders []string
	for _, doc := range selecting {
		service := r.explainService(ns, doc.Name, object.ServicePort{})
		served := len(slices.DeleteFunc(slices.Clone(pods), func(pod *object.Document) bool { return !service.endpoints.Has(pod.Name) }))
		step := newStep(Neutral, "%s selects it, and has %s here", service.step.Text, report.Count(served, "ready endpoint"))
		if served > 0 {
			step.State, senders = OK, append(senders, nameOf(doc.Ref))
		}
		isAffected := served > 0 || !ns.entryOf(workload).Temporary
		if res.cause == nil && service.cause != nil && isAffected {
			step, res.cause = service.step, service.cause
		}
		steps = append(steps, step)
	}
	for _, doc := range leavingOut {
		steps = append(steps, newStep(Neutral, "%s leaves it out: berth narrowed the selector %s to %s=%s",
			withRelease(nameOf(doc.Ref), ns.entryOf(doc).Release), doc.AuthorsSelector(ns.labelKey()), ns.labelKey(), doc.AddedValue))
	}
	res.step.add(shorten(steps, "Service")...)
	switch {
	case res.cause != nil:
	case len(senders) > 0:
		res.summary = printable("%s gets traffic from %s.", name, listOf(senders))
	case ns.entryOf(workload).Temporary:
		res.summary = printable("%s runs to completion, and no Service sends it traffic.", name)
	default:
		res.cause = ns.whyNoTraffic(workload, selecting, leavingOut)
		if res.cause.Reason == NoService && unready != nil {
			res.cause = unready // A worker needs no Service, so its stuck rollout is the likelier question.
		}
	}
	return res
}

// whyNoTraffic explains a workload that has ready pods, none of which is an endpoint.
func (ns *namespace) whyNoTraffic(workload *object.Document, selecting, leavingOut []*object.Document) *Cause {
	name, root := nameOf(workload.Ref), ns.view.Root(ns.entryOf(workload))
	explain := func(service *object.Document) string { return ns.command("berth", "explain", argumentOf(service.Ref)) }
	if len(selecting) > 0 {
		return newCause(NoService, workload.Ref, explain(selecting[0]),
			"%s sends its traffic to other pods: no ready pod of %s has both its labels and one of its ports.", nameOf(selecting[0].Ref), name)
	}
	for _, doc := range leavingOut {
		if ns.entryOf(doc).Release == root.Release {
			return newService(ns, doc, object.ServicePort{}).narrowedCause()
		}
	}
	isOwn := func(doc *object.Document) bool { return doc.Selector != nil && ns.entryOf(doc).Release == root.Release }
	for _, doc := range ns.find(object.Service, isOwn) {
		if ns.auditFindings(doc.Ref).first(validate.RuleNoMatch) == nil {
			continue
		}
		if s := newService(ns, doc, object.ServicePort{}); s.wasWrittenFor(root) {
			return s.labelDiffersCause()
		}
	}
	if len(leavingOut) > 0 {
		if f := ns.leftOutFinding(root); f != nil {
			return newCause(Narrowed, f.Detail.Selector, ns.command("berth", "explain", argumentOf(f.Detail.Selector)), "%s", f.Message)
		}
		service := leavingOut[0]
		return newCause(Narrowed, service.Ref, explain(service),
			"%s gets no traffic: %s would select its pods as written, but berth narrowed that selector to %s=%s.",
			withRelease(name, root.Release), nameOf(service.Ref), ns.labelKey(), service.AddedValue)
	}
	return newCause(NoService, workload.Ref, ns.command("kubectl", "get", "services", "-o", "wide"), "No Service selects the pods of %s.", name)
}

// wasWrittenFor reports whether a selector that matches nothing is blamed on the labels of this workload.
func (s *service) wasWrittenFor(workload *index.Entry) bool {
	if len(s.selected) > 0 || s.labelDiffersCause() == nil {
		return false
	}
	if f := s.findings.nearMiss(); f != nil {
		return f.Detail.Nearest == workload.Ref
	}
	return s.likelyWorkload() == workload
}
