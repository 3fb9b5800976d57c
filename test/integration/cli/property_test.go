//go:build integration

package cli_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// randomObjects draws on few names and labels, so that collisions and cycles are common.
func randomObjects(r *rand.Rand) (objects []fixture.Object) {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	kinds := []*object.Kind{object.Service, object.Service, object.Deployment, object.Deployment, object.StatefulSet, object.CronJob, object.PodDisruptionBudget, object.NetworkPolicy}
	for range 3 + r.IntN(4) {
		kind, labels := kinds[r.IntN(len(kinds))], pick("app=v", "app=w", "app=w", "app=w,tier=a", "tier=a")
		o := fixture.New(kind, pick("a", "b", "c"), labels)
		switch release := pick("red", "blue"); r.IntN(6) {
		case 0:
		case 1:
			o = o.Labelled("app.kubernetes.io/instance=" + release)
		default:
			o = o.Of(release)
		}
		switch odd := r.IntN(12); {
		case !kind.HasPods():
			if odd == 0 {
				o = o.Annotated(object.ShareWithAnnotation, pick("red", "blue", "*"))
			}
		case odd < 2:
			o = o.Pods(labels + ",instance=" + pick("red", "blue"))
		case odd < 6:
			o = o.Annotated("berth.dev/wait-for", pick("service/", "service/", "deployment/", "deployment/", "servce/")+pick("a", "b", "c"))
		}
		if kind.Adopts != nil {
			o = o.Replicas(0)
		}
		if !slices.ContainsFunc(objects, func(other fixture.Object) bool { return other.UID() == o.UID() }) {
			objects = append(objects, o)
		}
	}
	return objects
}

// rulesOf tells the rules of a refusal by their words, as a user would.
func rulesOf(refusal string) (rules []validate.Rule) {
	for words, rule := range map[string]validate.Rule{
		"send traffic to": validate.RuleService, "govern the eviction": validate.RuleDisruptionBudget, "count as its own": validate.RuleWorkload,
		"labels its pods": validate.RuleLabel, "cannot wait as it asks": "wait", "could never start": "wait-cycle", "no pod could start": "wait-cycle",
	} {
		if strings.Contains(refusal, words) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func TestAnAuditRefusesWhatApplyingWould(t *testing.T) {
	t.Parallel()
	const rules = "workload=enforce" // By default it only warns.
	seen, passed := sets.New[validate.Rule](), 0
	for seed := range uint64(60) {
		objects := randomObjects(rand.New(rand.NewPCG(seed, 0)))
		ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: testcluster.UniqueName("random"), Labels: map[string]string{object.ModeLabel: "validate"}, Annotations: map[string]string{"berth.dev/rules": rules},
		}}
		if err := cluster.Objects.Create(t.Context(), ns); err != nil {
			t.Fatal(err)
		}
		refused := sets.New[validate.Rule]()
		for _, o := range objects {
			var u unstructured.Unstructured
			err := u.UnmarshalJSON(o.In(ns.Name).JSON)
			if err == nil {
				err = cluster.Objects.Create(t.Context(), &u)
			}
			rules := rulesOf(fmt.Sprint(err))
			if err != nil && rules == nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			refused.Insert(rules...)
		}
		findings, _ := audit(t, berth("audit", "-o", "json", "--rule", rules, "-f", "-").Stdin(fixture.Manifests(objects...)))
		named := sets.New[validate.Rule]()
		for _, f := range findings {
			if f.Level == validate.Enforce {
				named.Insert(f.Rule)
			}
		}
		if !named.Equal(refused) {
			t.Errorf("seed %d: the webhook refuses under %v, and the audit under %v:\n%s", seed, sets.List(refused), sets.List(named), fixture.Manifests(objects...))
		}
		seen = seen.Union(refused)
		if len(refused) == 0 {
			passed++
		}
	}
	if len(seen) < 6 || passed < 10 {
		t.Errorf("the sets are too tame or too wild: %d passed, and only %v refused", passed, sets.List(seen))
	}
}
