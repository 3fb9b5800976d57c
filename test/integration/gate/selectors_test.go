//go:build integration

package gate_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
)

func apartFrom(o fixture.Object, key, value string) fixture.Object {
	return o.Set("spec.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution",
		json.RawMessage(fmt.Sprintf(`[{"topologyKey":"zone","labelSelector":{"matchLabels":{%q:%q}}}]`, key, value)))
}

func TestTheWebhookWarnsOfTermsAndEnforceRefusesOnlyWhatIsNew(t *testing.T) {
	install(t, "mode=enforce")
	web := fixture.Deployment("red", "app=w").Set("spec.template.spec.containers", json.RawMessage(`[{"name":"app","image":"app:1","ports":[{"containerPort":80}]}]`))
	budget := fixture.New(object.PodDisruptionBudget, "one", "app=w").Of("red")
	for name, c := range map[string]struct {
		rule, says string
		before     []fixture.Object
		write      fixture.Object
	}{
		"another release": {"placement", `Deployment "logs" (release logs) also matches Deployment "traces"`,
			[]fixture.Object{fixture.Deployment("traces", "app=t,role=writer")}, apartFrom(fixture.Deployment("logs", "app=l,role=writer"), "role", "writer")},
		"not its own": {"no-match", "example.com/name=vault in place of app=vault", nil, apartFrom(fixture.Deployment("red", "example.com/name=vault"), "app", "vault")},
		"a CronJob":   {"eviction", `pods of CronJob "nightly"`, []fixture.Object{budget, web}, fixture.New(object.CronJob, "nightly", "app=w").Of("red")},
		"two budgets": {"eviction", "cannot be evicted", []fixture.Object{budget, web}, budget.Named("two")},
		"a worker":    {"mixed-backends", "no container declares it", []fixture.Object{fixture.Service("red", "app=w"), web}, fixture.Deployment("red", "app=w,job=1").Named("worker")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns, write := cluster.Namespace(t), fixture.Manifests(c.write)
			if c.before != nil {
				ns.Apply(fixture.Manifests(c.before...))
			}
			level := func(level string, status int) {
				ns.Kubectl("annotate", "--overwrite", "namespace", ns.Name, object.RulesAnnotation+"="+c.rule+"="+level).Must(t)
				testcluster.Eventually(t, func() error {
					if r := apply(ns, write, "--server-side", "--dry-run=server").Run(t.Context()); r.ExitCode != status || !strings.Contains(r.Stderr, c.says) {
						return fmt.Errorf("at %s, status %d: %s", level, r.ExitCode, r.Stderr)
					}
					return nil
				})
			}
			level("enforce", 1)
			level("warn", 0)
			want(t, apply(ns, write, "--server-side"), 0, c.says)
			want(t, cluster.Command(program, "audit", "-n", ns.Name), 0, "warn    "+c.rule)
			level("enforce", 0)
			want(t, cluster.Command(program, "audit", "-n", ns.Name), 1, "refuse  "+c.rule)
		})
	}
}

const monitors = `---
# The kind
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: servicemonitors.monitoring.coreos.com},
  spec: {group: monitoring.coreos.com, scope: Namespaced, names: {kind: ServiceMonitor, plural: servicemonitors},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func TestReportsHaveWhatTheWebhookCannotSee(t *testing.T) {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/openreports/reports-api").Output()
	check(t, err)
	cluster.Kubectl("create", "-f", strings.TrimSpace(string(module))+"/config/crd/openreports.io_reports.yaml", "-f", "-").Stdin(monitors).Must(t)
	cluster.Kubectl("wait", "--for=condition=Established", "crd", "--all").Must(t)
	ns := cluster.Namespace(t)
	ns.Apply(fixture.Manifests(
		fixture.Deployment("red", "app=w"), fixture.Deployment("red", "app=w,part=exporter").Named("exporter"), fixture.Service("red", "app=w,part=server").Labelled("tier=web"),
		fixture.New(object.Autoscaler, "red", "").Set("spec", json.RawMessage(`{"maxReplicas":2,"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"red"}}`)),
		fixture.New(object.ServiceMonitor, "red", "tier=web").Set("spec.endpoints", json.RawMessage(`[{"port":"metrics"}]`))))
	install(t, "mode=validate", "--mode=validate")
	says := []string{`by the load of Deployment "exporter"`, "part=exporter in place of part=server", `names the port "metrics"`}
	testcluster.Eventually(t, func() error { return ns.Kubectl("get", "reports.openreports.io/berth").Run(t.Context()).Err })
	want(t, ns.Kubectl("get", "reports.openreports.io/berth", "-o", "jsonpath={..message}"), 0, says...)
	want(t, cluster.Command(program, "audit", "-n", ns.Name), 0, says...)
	want(t, ns.Kubectl("annotate", "service/red", "a=b", "--dry-run=server"), 0, says[1])
}
