//go:build integration

package twin_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fault is one way to break a promise. Shrinking keeps to the fault that it began with.
type fault string

const (
	newCrossing       fault = "isolated: a Service reaches another release's pods"
	unreported        fault = "isolated: a Service reaches pods that are not its own, and nothing says so"
	lostPod           fault = "harmless: a Service lacks a pod of its own release"
	lostAlone         fault = "harmless: a Service that reaches no other release lacks a pod"
	emptied           fault = "harmless: a selector has no pod, and berth does not say so"
	extraReplacement  fault = "harmless: more pods are replaced"
	failedWrite       fault = "harmless: a write fails only with berth"
	groundlessRefusal fault = "harmless: a refusal names no collision that the write brings"
	noisyRepeat       fault = "quiet: the same manifests change an object"
	blockedRepair     fault = "never in the way: a collision that exists blocks a write"
	lostWhileAbsent   fault = "not needed: a Service misses a pod of its own release while berth is away"
	neededBerth       fault = "not needed: a write that needs nothing from berth fails while it is down"
)

// breach is a broken promise.
type breach struct {
	fault  fault
	detail string
}

func (b *breach) Error() string { return fmt.Sprintf("BROKEN %s\n  %s", b.fault, b.detail) }

func newBreach(f fault, format string, args ...any) error {
	return &breach{f, fmt.Sprintf(format, args...)}
}

// serviceRecord is what the promises remember of one Service with berth.
type serviceRecord struct {
	// servedOnlyByOthers is set from when only other releases' pods serve it, until one of
	// its own does or it is no longer written for theirs.
	servedOnlyByOthers bool
	// labelled is set once its selector has had berth's label.
	labelled bool
}

func (g *game) serviceRecord(service ref) *serviceRecord {
	if g.serviceRecords[service] == nil {
		g.serviceRecords[service] = &serviceRecord{}
	}
	return g.serviceRecords[service]
}

// checkPromises judges the twins once a step has run its course. berth's
// controller acts in its own time, so a breach counts only if it lasts.
func (g *game) checkPromises(s step) error {
	start := time.Now()
	holding := false
	for ; ; time.Sleep(200 * time.Millisecond) {
		if !holding && time.Since(start) > breachDelay {
			defer g.holdMemory()()
			holding = true
			g.holdBerth()() // Another history's outage may outlast breachDelay.
		}
		if err := g.settle(); err != nil {
			return err
		}
		with, without := g.with.state(), g.without.state()
		err := g.checkState(s, with, without)
		if err == nil {
			g.record(with, without)
			return nil
		}
		hasLasted := min(time.Since(start), g.quietFor(), watcher.undisturbedFor()) > breachDelay
		if hasLasted || time.Since(start) > time.Minute {
			return err
		}
	}
}

func (g *game) checkState(s step, with, without state) error {
	if g.isAbsent() {
		return g.checkWithoutBerth(with, without)
	}
	if err := g.checkReplacements(with, without); err != nil {
		return err
	}
	for _, o := range with.servicesAndBudgets() {
		if g.diverged.Has(o.owner) {
			continue
		}
		written, _ := without.find(o.ref)
		err := cmp.Or(g.checkKept(o, written, with, without), g.checkNotEmptied(o, written, with, without))
		if err == nil && o.kind == services {
			err = g.checkIsolated(o, with, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *game) record(with, without state) {
	g.with.replaced, g.without.replaced = g.with.replacedBy(with), g.without.replacedBy(without)
	for _, service := range with.servicesAndBudgets() {
		written, _ := without.find(service.ref)
		l := g.serviceRecord(service.ref)
		l.labelled = l.labelled || service.selector.Has(labelKey)
		if serving := where(with.serving(service), isLive); len(serving) > 0 {
			l.servedOnlyByOthers = !slices.ContainsFunc(serving, ownedBy(service.owner))
		} else if len(without.reached(written)) == 0 {
			l.servedOnlyByOthers = false
		}
	}
	maps.DeleteFunc(g.serviceRecords, func(service ref, _ *serviceRecord) bool { return stored(g.with.namespace, service) == nil })
}

// replacedBy returns the counts of replaced pods if the step ends in this state.
func (s *side) replacedBy(now state) map[string]int {
	counts := maps.Clone(s.replaced)
	for _, was := range where(s.before.pods, isLive) {
		if !slices.ContainsFunc(now.pods, func(pod *corev1.Pod) bool { return pod.UID == was.UID && isLive(pod) }) {
			counts[ownerOf(was)]++
		}
	}
	return counts
}

func (g *game) checkReplacements(with, without state) error {
	got, allowed := g.with.replacedBy(with), g.without.replacedBy(without)
	for _, r := range g.releases {
		if got[r.id] > allowed[r.id] && !g.diverged.Has(r.id) {
			return newBreach(extraReplacement, "%s has lost %d pods with berth, and %d without", r.name, got[r.id], allowed[r.id])
		}
	}
	return nil
}

func (g *game) checkOwnPods(service, written object, with, without state) error {
	got := where(with.serving(service), ownedBy(service.owner))
	want := where(without.serving(written), ownedBy(service.owner))
	if len(without.reached(written)) > 0 {
		// A selector that must stay narrowed is excused a leftover pod that has no label, or the label of an uninstalled release of another name.
		isExcused := func(pod *corev1.Pod) bool {
			value := pod.Labels[labelKey]
			isUnlabelledOrOfEarlierInstall := value == "" || slices.Contains(g.release(service.owner).uninstalledNames, value)
			return ownerOf(pod) == service.owner && !service.selects(pod.Labels) && isUnlabelledOrOfEarlierInstall && outlivesItsController(pod)
		}
		got = append(got, where(with.serving(written), isExcused)...)
	}
	if len(got) < len(want) || len(where(got, isLive)) < len(where(want, isLive)) {
		return newBreach(lostPod, "%s {%s} is served by %d pods of %s, and without berth by %d. With berth they are:%s",
			service.ref, service.selector, len(got), g.release(service.owner).name, len(want), describe(where(with.pods, ownedBy(service.owner))))
	}
	return nil
}

// checkUnreadyPods is about the pods that a selector will need once they are ready. berth may be away by then.
func checkUnreadyPods(service, written object, with state) error {
	missed := where(missedPods(service, written, with), isLive)
	if len(missed) > 0 && service.kind == services {
		return newBreach(lostPod, "%s {%s} does not select:%s", service.ref, service.selector, describe(missed))
	}
	return nil
}

// missedPods returns the pods of a selector's own release, ready or not, that it would select without berth's label.
func missedPods(service, written object, with state) []*corev1.Pod {
	return where(with.selected(written), func(pod *corev1.Pod) bool { return ownerOf(pod) == service.owner && !service.selects(pod.Labels) })
}

// checkKept lets a selector lose pods only after a rename. If that was refused half-way, the selector is still the old release's:
// it may lack pods that are labelled as the new one's, and with no others must be said to be cut off. If a newcomer has taken
// the old name, no value of the label tells their pods apart, and its selector must be said to stay narrowed.
func (g *game) checkKept(service, written object, with, without state) error {
	lost := cmp.Or(g.checkOwnPods(service, written, with, without), g.checkUncrossedSelector(service, written, with, without), checkUnreadyPods(service, written, with))
	if lost == nil {
		return nil
	}
	r := g.release(service.owner)
	missed := missedPods(service, written, with)
	unlabelled := func(pod *corev1.Pod) bool { return pod.Labels[labelKey] == "" }
	if r.leftBehind(service.ref) && len(with.selected(service)) > 0 && len(missed) > 0 && !slices.ContainsFunc(missed, unlabelled) {
		return nil
	}
	var excuses []string
	for _, name := range r.formerNames {
		excuses = append(excuses, `\(release `+name+`\) is cut off`)
	}
	shared := func(other *corev1.Pod) bool {
		return ownerOf(other) != r.id && !unlabelled(other) && other.Labels[labelKey] == missed[0].Labels[labelKey]
	}
	if len(missed) > 0 && slices.ContainsFunc(with.selected(written), shared) {
		excuses = append(excuses, "stays narrowed")
	}
	for _, excuse := range excuses {
		if reported, err := g.berthReports(service.ref, regexp.MustCompile(excuse), false); reported || err != nil {
			return err
		}
	}
	return lost
}

// outlivesItsController reports whether a pod is stopping, and its controller is gone.
func outlivesItsController(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	if !isStopping(pod) || owner == nil {
		return false
	}
	return !slices.ContainsFunc([]kind{replicaSets, statefulSets, daemonSets}, func(k kind) bool {
		found := stored(pod.Namespace, ref{k, owner.Name})
		return found != nil && found.GetUID() == owner.UID
	})
}

// checkUncrossedSelector is about a selector that, as written, reaches no other release.
func (g *game) checkUncrossedSelector(service, written object, with, without state) error {
	for other := range without.reached(written) {
		if g.release(other).identity != unowned {
			return nil
		}
	}
	lasts := func(pod *corev1.Pod) bool { return isLive(pod) && ownerOf(pod) != oneOffJob }
	got, want := where(with.serving(service), isLive), where(without.serving(written), isLive)
	lacksLastingPods := len(where(got, lasts)) < len(where(want, lasts))
	lacksItsOnlyPods := len(got) == 0 && len(want) > 0 && !without.hasWorkload(written)
	if lacksLastingPods || lacksItsOnlyPods {
		return newBreach(lostAlone, "%s {%s} is served by:%s\n  and without berth by:%s\n  With berth the pods are:%s", service.ref, service.selector, describe(got), describe(want), describe(with.pods))
	}
	return nil
}

// hasWorkload reports whether a selector matches a template of its own release.
func (s state) hasWorkload(o object) bool {
	return slices.ContainsFunc(s.objects, func(w object) bool { return w.owner == o.owner && w.template != nil && o.selects(w.template) })
}

// checkNotEmptied is about a Service that, without berth, only other releases' pods serve.
func (g *game) checkNotEmptied(service, written object, with, without state) error {
	want := where(without.serving(written), isLive)
	if len(with.serving(service)) > 0 || len(want) == 0 {
		return nil
	}
	// A Service that is written for its own workload is empty because that workload is down, and isolation demands
	// just that. The exception is a Service, never a budget, that only other releases' pods have been serving.
	dependsOnOthers := service.kind != budgets && g.serviceRecord(service.ref).servedOnlyByOthers
	if without.hasWorkload(written) && !dependsOnOthers {
		return nil
	}
	// If the author's change of selector is what empties it, the warning must be in the answer to that write.
	was, existed := g.without.before.find(service.ref)
	cutOver := existed && !maps.Equal(was.selector, written.selector) && !g.berthWasAway
	if reported, err := g.berthReports(service.ref, emptiness, cutOver); reported || err != nil {
		return err
	}
	return newBreach(emptied, "%s {%s} is served by nothing, and without berth by:%s", service.ref, service.selector, describe(want))
}

// checkIsolated lets a Service reach another release's pods only if that is
// reported, and then only if berth had no say: the collision existed or the step
// brings one back, the mode refuses nothing, berth was down, a release is not declared, or the step
// changes or creates again a selector that had only other releases' pods, or labels a running pod for a selector that is not narrowed.
func (g *game) checkIsolated(service object, with state, s step) error {
	own := g.release(service.owner)
	foreign := where(with.selected(service), func(pod *corev1.Pod) bool { return isLive(pod) && ownerOf(pod) != own.id })
	if g.mode == "off" || own.identity == unowned || service.shares || len(foreign) == 0 {
		return nil
	}
	existing := g.with.before.collisions()
	if s.revives {
		existing = g.pastCollisions
	}
	was, existed := g.with.before.find(service.ref)
	// A create that follows a deletion within a minute cannot be told from "kubectl replace --force".
	isChangedOrReplaced := !existed || !maps.Equal(was.selector, service.selector)
	staysInFrontOfOthers := g.hadOnlyOthersPods[service.ref] && isChangedOrReplaced
	berthCouldRefuse := g.mode != "warn" && !g.berthWasAway && !staysInFrontOfOthers
	for _, pod := range foreign {
		other := g.release(ownerOf(pod))
		bothDeclared := own.identity == declared && other.identity == declared
		isNew := !existing.Has(collisionOf(service, other.id))
		if berthCouldRefuse && bothDeclared && isNew && !g.isLabelledInto(service.ref, pod) {
			return newBreach(newCrossing, "%s {%s} of %s reaches:%s", service.ref, service.selector, own.name, describe(foreign))
		}
	}
	if reported, err := g.berthReports(service.ref, crossing, false); reported || err != nil {
		return err
	}
	return newBreach(unreported, "%s {%s} of %s reaches:%s", service.ref, service.selector, own.name, describe(foreign))
}

// isLabelledInto reports whether this step gave a running pod the label that a Service selects, and that Service was not narrowed.
func (g *game) isLabelledInto(service ref, pod *corev1.Pod) bool {
	was, existed := g.with.before.find(service)
	if !existed || was.selector.Has(labelKey) || !was.selects(pod.Labels) {
		return false
	}
	return slices.ContainsFunc(g.with.before.pods, func(old *corev1.Pod) bool { return old.UID == pod.UID && !was.selects(old.Labels) })
}

// These patterns are how berth words the two troubles.
var (
	crossing  = regexp.MustCompile(`traffic to`)
	emptiness = regexp.MustCompile(`is cut off|has no endpoints|stays narrowed`)
)

func describe(all []*corev1.Pod) string {
	var text strings.Builder
	for _, pod := range all {
		fmt.Fprintf(&text, "\n    %s %s instance=%q ready=%t stopping=%t", pod.Name, pod.Spec.Containers[0].Image, pod.Labels["instance"], isReady(pod), isStopping(pod))
	}
	return text.String()
}
