//go:build integration

// Package advice_test carries out each fix that berth prints, in each mode, on a real control plane.
// The finding must end, and no Service may lose a pod that it is meant to have.
package advice_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

var (
	cluster *testcluster.Cluster
	program string
)

const monitors = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: podmonitors.monitoring.coreos.com},
  spec: {group: monitoring.coreos.com, scope: Namespaced, names: {kind: PodMonitor, plural: podmonitors},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func TestMain(m *testing.M) {
	testcluster.Main(m, func(ctx context.Context, c *testcluster.Cluster) (err error) {
		cluster = c
		program, err = testcluster.Build(ctx, "cmd/berth")
		if err != nil {
			return err
		}
		if err := c.Kubectl("apply", "-f", "-").Stdin("---\n# The kind\n" + monitors).Run(ctx).Err; err != nil {
			return err
		}
		_, err = c.InstallBerth(ctx)
		return err
	})
}

// trial is one situation in one namespace.
type trial struct {
	*testing.T
	situation
	ns *testcluster.Namespace
}

func TestEveryFixEndsItsFinding(t *testing.T) {
	for name, s := range situations() {
		for _, mode := range []string{"enforce", "validate", "warn"} {
			for i := range max(s.fixes, 1) {
				mendsItself := mode == "enforce" && s.enforceMends
				hasNoFixToTry := mode != "enforce" && s.fixes == 0
				if mendsItself || hasNoFixToTry {
					continue
				}
				t.Run(fmt.Sprint(name, "/", mode, "/", i), func(t *testing.T) {
					// Each fix is always tried in one mode: enforce or, where berth would mend the situation there, validate.
					isFirstMode := mode == "enforce"
					if s.enforceMends {
						isFirstMode = mode == "validate"
					}
					if !isFirstMode {
						testcluster.Long(t)
					}
					t.Parallel()
					trial := &trial{T: t, situation: s, ns: cluster.NamespaceBeforeBerth(t)}
					trial.write = slices.Clone(s.write)
					trial.run(mode, i)
				})
			}
		}
	}
}

// rulesWithoutSteps give their advice only as text, so this suite has nothing to carry out.
var rulesWithoutSteps = []validate.Rule{
	validate.RuleStaysNarrowed, validate.RuleNoPods, validate.RuleJobPods, validate.RuleVersionInSelector, validate.RulePin,
	validate.RuleShareWith, validate.RuleWaiver, validate.RuleLevels,
	validate.RuleWait, validate.RuleWaitCycle, validate.RuleWaitSidecar, validate.RuleWaitFinished, validate.RuleWaitHook, validate.RuleObjectWait,
}

func TestEveryRuleHasASituation(t *testing.T) {
	tried := map[validate.Rule]bool{}
	for _, s := range situations() {
		tried[s.rule] = true
	}
	for _, rule := range validate.Rules() {
		needsOne := !rule.IsAboutInput() && !slices.Contains(rulesWithoutSteps, rule)
		if needsOne && !tried[rule] {
			t.Errorf("no situation is about the rule %s", rule)
		}
	}
}

func (t *trial) run(mode string, fix int) {
	t.deploy(t.before...)
	if len(t.under) > 0 {
		t.ns.SetMode("enforce")
		for _, o := range t.under {
			t.deploy(o)
		}
	}
	t.ns.SetMode(mode)
	if t.level != "" {
		t.ns.Kubectl("annotate", "namespace", t.ns.Name, object.RulesAnnotation+"="+string(t.rule)+"="+t.level).Must(t)
	}
	found := t.finding()
	if len(found.Detail.Fixes) != t.fixes {
		t.Fatalf("want %d fixes: %s", t.fixes, found.Message)
	}
	if t.fixes == 0 {
		return
	}
	defer t.watchEndpoints()()
	isOutage := func(f validate.Finding) bool { return f.Rule.IsOutage() }
	hadOutage := slices.ContainsFunc(t.audit(), isOutage)
	t.follow(found.Detail.Fixes[fix])
	t.deploy(t.write...)
	testcluster.Eventually(t, func() error {
		all := t.audit()
		if i := slices.IndexFunc(all, func(f validate.Finding) bool { return f.Rule == t.rule && f.Selector.Name == found.Selector.Name }); i >= 0 {
			return fmt.Errorf("after %q, the audit has: %s", found.Detail.Fixes[fix].Text, all[i].Message)
		}
		if i := slices.IndexFunc(all, isOutage); i >= 0 && !hadOutage {
			return fmt.Errorf("after %q, the audit has: %s", found.Detail.Fixes[fix].Text, all[i].Message)
		}
		for service, prefixes := range t.keeps {
			for _, prefix := range prefixes {
				if pods := t.ns.Endpoints(service); !slices.ContainsFunc(pods, func(pod string) bool { return strings.HasPrefix(pod, prefix) }) {
					return fmt.Errorf("after %q, %s has the pods %v, and none of %s", found.Detail.Fixes[fix].Text, service, pods, prefix)
				}
			}
		}
		return nil
	})
}

func (t *trial) read() (*inventory.Inventory, validate.Policy) {
	client, err := kube.NewClient(cluster.Config)
	inv := inventory.New(object.DefaultLabelKey)
	if err == nil {
		err = inv.AddCluster(t.Context(), client, append(object.Kinds(), object.PodMonitor, object.Autoscaler), []string{t.ns.Name}, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return inv, validate.Policy{Mode: validate.ModeEnforce, LabelKey: object.DefaultLabelKey, Now: time.Now()}
}

func (t *trial) audit() (all []validate.Finding) {
	inv, policy := t.read()
	for _, f := range judge.Audit(inv, nil, policy, nil) {
		all = append(all, f.Finding)
	}
	return all
}

// finding returns the situation's as data, once it is sure that the webhook or the audit prints the same.
func (t *trial) finding() (found validate.Finding) {
	testcluster.Eventually(t, func() error {
		var findings []validate.Finding
		var printed testcluster.Result
		if len(t.write) == 0 {
			findings, printed = t.audit(), cluster.Command(program, "audit", "-n", t.ns.Name).Run(t.Context())
		} else {
			inv, policy := t.read()
			last := t.write[len(t.write)-1].In(t.ns.Name)
			w := object.Write{New: last.Doc(), DryRun: true}
			verdict, _ := engine.AdmitTo(inv.Index, w, policy.With(inv.Namespaces[t.ns.Name].Settings), nil)
			findings, printed = verdict.Findings, t.ns.Kubectl("apply", "--dry-run=server", "-f", "-").Stdin(fixture.Manifests(last)).Run(t.Context())
		}
		for _, found = range findings {
			if found.Rule == t.rule && strings.Contains(printed.Stdout+printed.Stderr, found.Message) {
				return nil
			}
		}
		return fmt.Errorf("no finding of %v is printed:\n%s%s", findings, printed.Stdout, printed.Stderr)
	})
	return found
}
