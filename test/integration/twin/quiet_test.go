//go:build integration

package twin_test

import (
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// repeat sends a release's manifests again. What that leaves unchanged without berth must stay unchanged with it.
func (g *game) repeat(r *release, _ int) error {
	if !r.isDeployed() {
		return errNotApplicable
	}
	g.say("%s %s  # unchanged", r.tool.command, r.name)
	// A change that berth's controller still owes is not the repeat's doing.
	if err := g.await("berth's controller", func() bool { return g.quietFor() > longQuiet }); err != nil {
		return err
	}
	if !g.isAbsent() && g.owesRelabelling() { // Other histories may keep killing berth before it gets to that.
		berthMemory.RLock()
		err := g.await("a selector's change", func() bool { time.Sleep(shortQuiet); return !g.owesRelabelling() })
		berthMemory.RUnlock()
		if err != nil {
			return err
		}
	}

	var noise error
	for _, m := range r.manifests() {
		was, err := g.contents(m)
		if err != nil {
			return err
		}
		forcedConflicts := g.forcedConflicts
		if _, err := g.apply(r, m, nil); err != nil {
			return err
		}
		now, err := g.contents(m)
		if err != nil {
			return err
		}
		if !cmp.Equal(was[g.without], now[g.without]) {
			return nil // It undoes an edit by hand, and what follows from that is no repeat.
		}
		patchesBudget := m.kind == budgets && !m.tool.appliesOnServer()
		wasForced := g.forcedConflicts > forcedConflicts
		if m.tool == kubectlReplace || patchesBudget || wasForced {
			// The first replace after a pin or a narrowing takes over that field, as does a forced apply, and a three-way patch
			// replaces a budget's selector. The API server records this before it calls any webhook.
			now[g.with].SetManagedFields(was[g.with].GetManagedFields())
		}
		if diff := cmp.Diff(was[g.with], now[g.with]); diff != "" && noise == nil {
			noise = newBreach(noisyRepeat, "%s:\n%s", m.ref, diff)
		}
	}
	if g.berthWasAway && !cluster.HasMutatingPolicies() {
		return nil // Nothing puts back a label that the tool leaves out.
	}
	return noise
}

// owesRelabelling reports whether the empty patch would add, change or remove berth's label in a selector, or the annotation that lists it.
func (g *game) owesRelabelling() bool {
	return slices.ContainsFunc(g.with.state().servicesAndBudgets(), func(o object) bool {
		after, _, err := g.dryRun(o.ref)
		if err != nil {
			return false
		}
		wanted, err := manifest{ref: o.ref, object: after}.intent()
		now := stored(g.with.namespace, o.ref)
		if err != nil || now == nil {
			return false
		}
		const added = "berth.dev/added"
		return wanted.selector[labelKey] != o.selector[labelKey] || after.GetAnnotations()[added] != now.GetAnnotations()[added]
	})
}

// contents reads an object in both twins. It leaves out the status, and with it the
// resourceVersion, since controllers write that at any time.
func (g *game) contents(m manifest) (map[*side]*unstructured.Unstructured, error) {
	both := map[*side]*unstructured.Unstructured{}
	for _, s := range []*side{g.with, g.without} {
		o, err := s.api(m.kind).Get(g.ctx, m.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		delete(o.Object, "status")
		o.SetResourceVersion("")
		o.SetManagedFields(managers(o))
		both[s] = o
	}
	return both, nil
}

// managers returns who manages which of an object's fields, without since when, and so in another order than by that.
func managers(o *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	return testcluster.Undated(where(o.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource != "status" }))
}
