//go:build integration

package twin_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// absence is a way in which berth is away for some steps.
type absence struct {
	how string
	// steps is how many are still to be played without berth.
	steps int
}

const (
	killed          = "killed"
	switchedOff     = "off"
	webhooksDeleted = "webhooks deleted"
)

// The histories share one cluster, so the webhooks are deleted for one namespace only: they pass over one with this label.
const noWebhooksLabel = "twin.test/no-webhooks"

// withoutVerdicts holds the namespaces whose berth is killed. A pod there does not wait its two minutes.
var withoutVerdicts sync.Map

func (g *game) isAbsent() bool { return g.absence.how != "" }

func (g *game) leave(a absence) error {
	g.absence = a
	switch a.how {
	case killed:
		g.say("kill berth")
		holdWrites()
		withoutVerdicts.Store(g.with.namespace, true)
		watcher.disturb()
		berth.Kill()
		return nil
	case switchedOff:
		g.say("kubectl label namespace berth.dev/mode=off")
		defer g.holdBerth()()
		return cluster.SetMode(g.ctx, g.with.namespace, "off")
	default:
		g.say("delete berth's webhooks")
		return g.setWebhooks(false)
	}
}

// comeBack ends an absence, if there is one.
func (g *game) comeBack() error {
	how := g.absence.how
	g.absence = absence{}
	switch how {
	case killed:
		g.say("start berth")
		defer berthUp.Unlock()
		defer watcher.disturb()
		withoutVerdicts.Clear()
		return g.startBerth()
	case switchedOff:
		return g.setMode(g.mode)
	case webhooksDeleted:
		g.say("register berth's webhooks again")
		return g.setWebhooks(true)
	}
	return nil
}

// setWebhooks returns once a dry run shows that the API server acts on the change.
func (g *game) setWebhooks(registered bool) error {
	defer g.holdBerth()()
	value := `"true"`
	if registered {
		value = "null"
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, noWebhooksLabel, value)
	core := cluster.Client.CoreV1()
	if _, err := core.Namespaces().Patch(g.ctx, g.with.namespace, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	probe := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "probe", Annotations: map[string]string{"berth.dev/release": "probe"}},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{"probe": "true"}},
	}
	return g.await("the webhooks", func() bool {
		answer, err := core.Services(g.with.namespace).Create(g.ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: "berth-adopt"})
		return err == nil && (answer.Spec.Selector[labelKey] != "") == registered
	})
}

// holdBerth keeps other histories from killing berth. Call what it returns afterwards.
func (g *game) holdBerth() (done func()) {
	if g.absence.how == killed {
		return func() {}
	}
	berthUp.RLock()
	return berthUp.RUnlock
}

// holdMemory keeps other histories from wiping what berth remembers. Call what it returns afterwards.
func (g *game) holdMemory() (done func()) {
	if g.absence.how == killed {
		return func() {}
	}
	berthMemory.RLock()
	return berthMemory.RUnlock
}

// send makes a write in one twin. If the keeper refuses it, send runs the command that the keeper prints.
// A write that rightly needs berth is made again once berth is back.
func (g *game) send(w write, s *side, force bool) (*unstructured.Unstructured, error) {
	attempt := func() (*unstructured.Unstructured, error) {
		defer g.holdBerth()()
		return w.send(s, force)
	}
	if s != g.with || !g.isAbsent() {
		return attempt()
	}
	before, dropsBerthsParts := g.with.state(), g.dropsBerthsParts(w)
	written, err := attempt()
	// A write may meet both the keeper's policy for pods and that for waits.
	for range 2 {
		command := testcluster.KeepersCommand(fmt.Sprint(err))
		if command == "" || failsClosed(err) {
			break
		}
		if err := g.followKeeper(w, command, err); err != nil {
			return nil, err
		}
		written, err = attempt()
	}
	// Neither a restore, which has no intended template, nor a scale may replace pods.
	mayReplacePods := err == nil && w.object.template != nil && written.GetKind() != "Scale"
	if mayReplacePods {
		after, err := manifest{ref: w.object.ref, object: written}.intent()
		if dropsBerthsParts || before.losesEarlierPods(after) {
			g.diverge(w.object.owner)
		}
		return written, err
	}
	if !failsClosed(err) && !g.lacksPin(w, err) {
		return written, err
	}
	if !g.mayNeedBerth(w) {
		return nil, newBreach(neededBerth, "%s: %v", w.object.ref, err)
	}
	if err := g.comeBack(); err != nil {
		return nil, err
	}
	return g.send(w, s, force)
}

func (g *game) followKeeper(w write, command string, refusal error) error {
	g.say("  # the keeper refuses %s: %s", w.object.ref, command)
	isAboutWait := strings.Contains(refusal.Error(), "init container")
	if cluster.HasMutatingPolicies() && !isAboutWait && !g.hasOtherValue(w) {
		return newBreach(neededBerth, "the keeper does not repair %s: %v", w.object.ref, refusal)
	}
	if isAboutWait {
		g.diverge(w.object.owner) // The command says that it restarts the pods.
	}
	defer g.holdBerth()()
	if err := cluster.Shell(command).Run(g.ctx).Err; err != nil {
		return newBreach(failedCommand, "%v", err)
	}
	time.Sleep(shortQuiet) // The keeper's parameters lag by a few milliseconds.
	return nil
}

// hasOtherValue reports whether a workload's template and a Service of its release have different values of berth's label.
// The keeper changes no value.
func (g *game) hasOtherValue(w write) bool {
	now := g.with.state()
	was, _ := now.find(w.object.ref)
	value := cmp.Or(w.object.template[labelKey], was.template[labelKey])
	return value != "" && slices.ContainsFunc(now.services(), func(o object) bool {
		return o.owner == w.object.owner && o.selector.Has(labelKey) && o.selector[labelKey] != value
	})
}

// losesEarlierPods reports whether a written workload has gone back to the revision of running pods or orphans, and its
// template's stamp or wait image differs from theirs. Only berth reads a revision, so without berth those pods are replaced.
func (s state) losesEarlierPods(written object) bool {
	was, _ := s.find(written.ref)
	return was.templateID != written.templateID && slices.ContainsFunc(s.pods, func(pod *corev1.Pod) bool {
		isOfThatRevision := ownerOf(pod) == written.owner && templateID(pod.ObjectMeta, pod.Spec) == written.templateID
		differs := pod.Labels[labelKey] != written.template[labelKey] || waitImage(pod.Spec) != written.waitImage
		return isOfThatRevision && differs
	})
}

// dropsBerthsParts reports whether a write replaces a template whole, and so takes out berth's container, or
// a stamp that no mutating policy puts back. That is a rollout.
func (g *game) dropsBerthsParts(w write) bool {
	was, exists := g.with.state().find(w.object.ref)
	dropsStamp := was.template.Has(labelKey) && !cluster.HasMutatingPolicies()
	if !exists || !slices.Contains(w.replaces, templateField) {
		return false
	}
	return dropsStamp || g.release(was.owner).waits
}

// diverge notes that a release's pods may rightly differ between the twins from here on.
func (g *game) diverge(id string) { g.diverged.Insert(id) }

// startOver uninstalls the releases that have diverged, so that the twins can be compared again.
func (g *game) startOver() error {
	for id := range g.diverged {
		g.pastCollisions = g.pastCollisions.Union(g.with.state().collisions())
		r := g.release(id)
		if err := g.uninstall(r, 0); err != nil {
			return err
		}
		for _, s := range []*side{g.with, g.without} {
			var err error
			gone := func() bool {
				left := where(s.state().pods, ownedBy(id))
				for _, pod := range where(left, stopsSlowly) {
					done := g.holdBerth()
					err = cmp.Or(err, g.annotate(`"`+slowKey+`":null`)(s, pod))
					done()
				}
				return len(left) == 0
			}
			if err := cmp.Or(g.await("the pods to go", gone), err); err != nil {
				return err
			}
			s.replaced[id] = 0
			s.before.pods = where(s.before.pods, func(pod *corev1.Pod) bool { return ownerOf(pod) != id })
		}
	}
	g.diverged.Clear()
	return nil
}

func failsClosed(err error) bool {
	text := fmt.Sprint(err)
	return strings.Contains(text, "failed calling webhook") || strings.Contains(text, "berth-fail-closed")
}

// lacksPin reports whether a write fails because it leaves out a pin, and no mutating policy puts that back.
func (g *game) lacksPin(w write, err error) bool {
	was, _ := g.with.state().find(w.object.ref)
	isPinned := was.template != nil && was.selector.Has(labelKey)
	return isPinned && !cluster.HasMutatingPolicies() && strings.Contains(fmt.Sprint(err), "is invalid")
}

// mayNeedBerth reports whether a write is one of those that the manual lets fail while berth is down.
func (g *game) mayNeedBerth(w write) bool {
	now := g.with.state()
	was, exists := now.find(w.object.ref)
	owner := g.release(w.object.owner)
	if w.object.template != nil {
		hasNarrowedService := slices.ContainsFunc(now.services(), func(o object) bool { return o.owner == owner.id && o.selector.Has(labelKey) })
		template := maps.Clone(was.template)
		delete(template, labelKey)
		changesPodLabels := !maps.Equal(template, w.object.template) || !was.template.Has(labelKey)
		if owner.waits && w.replacesWaits {
			return true
		}
		if hasNarrowedService && changesPodLabels {
			return true
		}
	} else if !exists {
		return owner.identity != unowned
	}
	written := maps.Clone(was.selector)
	delete(written, labelKey)
	inSelector := was.selector.Has(labelKey)
	if cluster.HasMutatingPolicies() {
		return inSelector && !maps.Equal(written, w.object.selector)
	}
	if inSelector && !maps.Equal(written, w.object.selector) {
		return true
	}
	dropsFromSelector := inSelector && slices.Contains(w.replaces, selectorField)
	dropsFromTemplate := was.template.Has(labelKey) && slices.Contains(w.replaces, templateField)
	return dropsFromSelector || dropsFromTemplate
}

// checkWithoutBerth is all that is promised while berth is away: no Service misses a pod of its own release
// for want of berth's label, and no more pods are replaced.
func (g *game) checkWithoutBerth(with, without state) error {
	for _, service := range with.services() {
		written, _ := without.find(service.ref)
		missed := where(with.selected(written), func(pod *corev1.Pod) bool {
			return ownerOf(pod) == service.owner && isLive(pod) && !service.selects(pod.Labels) && !g.wasMissed(service, pod)
		})
		if len(missed) > 0 {
			return newBreach(lostWhileAbsent, "%s {%s} misses:%s", service.ref, service.selector, describe(missed))
		}
	}
	return g.checkReplacements(with, without)
}

// wasMissed reports whether a Service missed pods like this one already when berth left. The checks with berth have judged that.
func (g *game) wasMissed(service object, pod *corev1.Pod) bool {
	was, existed := g.beforeAbsence.find(service.ref)
	if !existed {
		return false
	}
	workloadLacked := slices.ContainsFunc(g.beforeAbsence.objects, func(o object) bool {
		return o.owner == service.owner && o.template != nil && o.template[labelKey] != was.selector[labelKey] && o.template[labelKey] == pod.Labels[labelKey]
	})
	return workloadLacked || g.release(service.owner).leftBehind(service.ref)
}

// field is a part of an object that a write may replace whole, berth's label included.
type field int

const (
	selectorField field = iota
	templateField
)

// labelKey is the key of berth's label.
const labelKey = "instance"

// replaces returns the fields that a manifest's tool does not merge. A patch replaces a budget's selector.
func (m manifest) replaces() []field {
	switch {
	case m.tool == kubectlReplace:
		return []field{selectorField, templateField}
	case m.tool == helm4 || m.tool == kubectlServerSide || m.kind == budgets:
		return []field{selectorField}
	default:
		return nil
	}
}
