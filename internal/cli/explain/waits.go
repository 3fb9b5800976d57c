package explain

import (
	"cmp"
	"slices"

	"github.com/berth-project/berth/internal/waits/verdict"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
	"github.com/berth-project/berth/pkg/wait"
)

// pendingTargets returns the targets that a Pod has not been let past, each with the verdict of berth's controller.
// The state is empty if there is no verdict, as is always so for a network target.
func pendingTargets(pod *object.Document) (pending []wait.Result) {
	targets := pod.PendingTargets()
	if len(targets) == 0 {
		return nil
	}
	stored := wait.ParseVerdict(pod.Annotation(wait.StatusAnnotation), pod.UID)
	for _, t := range targets {
		if result, _ := stored.Of(t); result.State != wait.Ready && t.Kind != wait.Sidecar {
			result.Target = t
			pending = append(pending, result)
		}
	}
	return pending
}

func targetNames(pending []wait.Result) (names []string) {
	for _, result := range pending {
		names = append(names, result.Target.String())
	}
	return names
}

// awaitedKey names a target. The namespace is that of the Pod that waits.
type awaitedKey struct {
	namespace string
	target    wait.Target
}

// awaitedTarget is what came of following a target.
type awaitedTarget struct {
	// isDone is false while the target is being followed. To meet it again then is to have gone round a cycle.
	isDone bool
	// cause is what is wrong behind the target, and nil if nothing is.
	cause *Cause
	// state is a clause about a target that has nothing wrong behind it and is not ready, such as "it has not completed".
	state string
	// isReady is true if berth's controller should let a Pod past the target.
	isReady bool
}

// explainWaits follows each target of a waiting Pod. The cause is what is wrong behind a target, or else the wait itself.
func (r *reasoner) explainWaits(ns *namespace, pod *object.Document) (steps []Step, cause *Cause) {
	showLog := ns.command("kubectl", "logs", argumentOf(pod.Ref), "-c", wait.ContainerName)
	var known, guessed *Cause
	for _, pending := range pendingTargets(pod) {
		t := pending.Target
		step, awaited := r.followOnce(ns, t)
		state := cmp.Or(awaited.state, pending.Reason)
		waits := func(next, why string) *Cause {
			return newCause(Wait, pod.Ref, next, "%s waits for %s, %s.", nameOf(pod.Ref), t, why)
		}
		switch {
		case !awaited.isDone:
			cause = moreSevere(cause, behindWait(t, ns.cycleCause(pod, t)))
		case awaited.cause != nil:
			cause = moreSevere(cause, behindWait(t, awaited.cause))
		case awaited.isReady:
			guessed = cmp.Or(guessed, waits(ns.command("berth", "status"), "which is ready. berth's controller has not told the pod so yet, and may be down"))
		case t.IsNetwork():
			guessed = cmp.Or(guessed, waits(showLog, "unless that has answered by now. Only the pod can tell, in its log"))
		case state == "":
			guessed = cmp.Or(guessed, waits(showLog, "and berth's controller has given no verdict on that"))
		default:
			step.State = Problem
			known = cmp.Or(known, waits(ns.targetCommand(t, showLog), "and "+state))
		}
		if step.Text == "" {
			step.Text = printable("%s: %s", t, cmp.Or(state, "only the pod's log says whether it is ready"))
		}
		lacksVerdict := t.IsObject() && pending.State == ""
		hasFaultBehindIt := !awaited.isDone || awaited.cause != nil
		if lacksVerdict && !hasFaultBehindIt {
			step.add(newStep(Warning, "berth's controller has given the pod no verdict on %s, and may be down", t))
		}
		steps = append(steps, step)
	}
	passed := newCause(Starting, pod.Ref, showLog, "%s has been told that its targets are ready, and has not gone on yet.", nameOf(pod.Ref))
	return steps, cmp.Or(moreSevere(cause, known), guessed, passed)
}

// behindWait returns a copy of a cause that has one more wait in front of it.
func behindWait(t wait.Target, cause *Cause) *Cause {
	longer := *cause
	longer.Waits = slices.Concat([]string{printable("%s", t)}, cause.Waits)
	return &longer
}

// targetCommand shows a workload that is awaited, or the others of its kind if it does not exist.
func (ns *namespace) targetCommand(t wait.Target, otherwise string) string {
	kind := object.TargetKind(t)
	switch {
	case kind == nil:
		return otherwise
	case ns.get(kind, t.Name) == nil:
		return ns.command("kubectl", "get", kind.Resource)
	default:
		return ns.describeCommand(ns.ref(kind, t.Name))
	}
}

// cycleCause is for a Pod whose target leads back to that Pod. It uses the engine's words if the engine has found the cycle.
// The engine looks at one namespace and at templates, so it misses a cycle across namespaces or among earlier revisions.
func (ns *namespace) cycleCause(pod *object.Document, t wait.Target) *Cause {
	workload := pod.Ref
	if root := ns.view.Root(ns.entryOf(pod)); root.Kind != object.Pod {
		workload = root.Ref
	}
	if f := ns.auditFindings(workload).first(validate.RuleWaitCycle); f != nil {
		return newCause(WaitCycle, workload, ns.describeCommand(workload), "%s", f.Message)
	}
	return newCause(WaitCycle, workload, ns.describeCommand(workload), "%s waits for %s, which in the end waits for %[1]s.", nameOf(workload), t)
}

// followOnce follows a target, unless that has been done. The step has no text if berth does not follow such targets.
func (r *reasoner) followOnce(ns *namespace, t wait.Target) (step Step, _ *awaitedTarget) {
	key := awaitedKey{ns.name, t}
	if awaited := r.awaited[key]; awaited != nil {
		return newStep(Neutral, "%s: see above", t), awaited
	}
	awaited := &awaitedTarget{}
	r.awaited[key] = awaited
	switch kind := object.TargetKind(t); {
	case kind != nil:
		step, *awaited = r.awaitedWorkload(ns, ns.ref(kind, t.Name), t)
	case t.Kind == wait.Service:
		step, *awaited = r.awaitedService(r.namespaces[cmp.Or(t.Namespace, ns.name)], t.Name)
	case t.Kind == wait.Release:
		step, *awaited = r.awaitedRelease(ns, t)
	}
	awaited.isDone = true
	return step, awaited
}

func (r *reasoner) awaitedService(ns *namespace, name string) (Step, awaitedTarget) {
	if slices.ContainsFunc(ns.endpointSlices[name], func(slice *endpointSlice) bool { return slice.endsWait }) {
		return newStep(OK, "%s has a ready endpoint", nameOf(ns.ref(object.Service, name))), awaitedTarget{isReady: true}
	}
	service := r.explainService(ns, name, object.ServicePort{})
	// With publishNotReadyAddresses a Service has endpoints although no pod is ready, and that ends no wait.
	return service.step, awaitedTarget{cause: cmp.Or(service.cause, service.podsCause)}
}

func (r *reasoner) awaitedWorkload(ns *namespace, ref object.Ref, t wait.Target) (Step, awaitedTarget) {
	doc := ns.get(ref.Kind, ref.Name)
	switch {
	case doc == nil && ns.forbidden[ref.Kind]:
		return Step{}, awaitedTarget{}
	case doc == nil:
		return Step{}, awaitedTarget{state: "it does not exist"}
	}
	now := verdict.OfWorkload(doc, t)
	if now.State == wait.Ready {
		return newStep(OK, "%s is ready", nameOf(ref)), awaitedTarget{isReady: true}
	}
	step, cause := r.explainOwnPods(ns, doc)
	if cause == nil {
		step.Text = printable("%s, but %s", step.Text, now.Reason)
	}
	return step, awaitedTarget{cause: cause, state: now.Reason}
}

// awaitedRelease passes over workloads that are scaled to zero, as the wait does.
func (r *reasoner) awaitedRelease(ns *namespace, t wait.Target) (Step, awaitedTarget) {
	step, release := newStep(Neutral, "%s", t), awaitedTarget{isReady: true}
	for _, member := range validate.Members(ns.view, t.Name) {
		if member.ScaledToZero {
			continue
		}
		memberStep, awaited := r.awaitedWorkload(ns, member.Ref, wait.Target{Name: member.Name})
		step.add(memberStep)
		if release.isReady && !awaited.isReady {
			release.isReady, release.state = false, nameOf(member.Ref)+" is not available"
		}
		release.cause = moreSevere(release.cause, awaited.cause)
	}
	if len(step.Steps) == 0 {
		return Step{}, awaitedTarget{state: "it has no workload that runs"}
	}
	step.Steps = shorten(step.Steps, "workload")
	return step, release
}
