//go:build integration

package twin_test

import (
	"errors"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
)

// outage lasts from berth's death until the deploy is over, or a write has to wait for berth.
type outage struct {
	// routine are the objects whose writes must not wait.
	routine sets.Set[ref]
}

// upgradeOrKillBerth ships a new image, one time in three while berth is killed.
func (g *game) upgradeOrKillBerth(r *release, choice int) error {
	// A workload that waits needs berth for every new image.
	if g.mode == "off" || r.waits || choice%3 != 0 {
		return g.upgrade(r, choice)
	}
	routine := sets.New[ref]()
	for _, m := range r.manifests() {
		is, err := g.isRoutine(m)
		if err != nil {
			return err
		}
		if !is && g.mode == "warn" {
			return g.upgrade(r, choice) // It would go in unjudged, of which berth promises nothing.
		}
		if is && cluster.HasKeeper() {
			routine.Insert(m.ref)
		}
	}
	g.say("kill berth")
	holdWrites()
	g.outage = &outage{routine}
	watcher.disturb()
	berth.Kill()
	return errors.Join(g.upgrade(r, choice), g.endOutage())
}

func (g *game) endOutage() error {
	if g.outage == nil {
		return nil
	}
	g.say("start berth")
	g.outage = nil
	defer berthUp.Unlock()
	defer watcher.disturb()
	return berth.Restart(g.ctx)
}

// send makes a write in one twin. One that fails for want of berth is made again once berth is back.
func (g *game) send(w write, s *side, force bool) (*unstructured.Unstructured, error) {
	if g.outage != nil {
		written, err := w.send(s, force)
		switch {
		case err == nil || !strings.Contains(err.Error(), "failed calling webhook"):
			return written, err
		case g.outage.routine.Has(w.object.ref):
			return nil, broke(neededBerth, "%s: %v", w.object.ref, err)
		}
		if err := g.endOutage(); err != nil {
			return nil, err
		}
	}
	berthUp.RLock()
	defer berthUp.RUnlock()
	return w.send(s, force)
}

// isRoutine reports whether a manifest, with another image, is sure to be a routine update: it
// says of itself what the stored object does, selects and labels the same, and a workload is pinned.
func (g *game) isRoutine(m manifest) (bool, error) {
	was, exists := g.with.before.find(m.ref)
	intent, err := m.intent()
	if err != nil || !exists {
		return false, err
	}
	text, err := m.in(g.with.namespace)
	if err != nil {
		return false, err
	}
	sent, live := &unstructured.Unstructured{}, stored(g.with.namespace, m.ref)
	if err := sent.UnmarshalJSON(text); err != nil {
		return false, err
	}
	const label, declared = "instance", "berth.dev/release"
	same := func(stored, written labels.Set) bool {
		stored = maps.Clone(stored)
		delete(stored, label)
		return maps.Equal(stored, written)
	}
	within := func(part, whole labels.Set) bool { return maps.Equal(labels.Merge(whole, part), whole) }
	named := within(sent.GetLabels(), live.GetLabels()) && within(sent.GetAnnotations(), live.GetAnnotations()) &&
		sent.GetAnnotations()[declared] == live.GetAnnotations()[declared]
	finished := was.template == nil || was.selector.Has(label)
	return named && finished && same(was.selector, intent.selector) && same(was.template, intent.template), nil
}
