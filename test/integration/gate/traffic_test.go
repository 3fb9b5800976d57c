//go:build integration

package gate_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
)

var histories = flag.Uint64("histories", 8, "how many histories of random releases to plan and deploy")

func pick[T any](r *rand.Rand, all ...T) T { return all[r.IntN(len(all))] }

// randomRelease has up to two workloads and two Services. A workload keeps its selector from version to version.
func randomRelease(r *rand.Rand, name string) string {
	var all []fixture.Object
	for _, part := range []string{"a", "b"} {
		if own := name + "-" + part; r.IntN(4) > 0 {
			kind := map[string]*object.Kind{"a": object.Deployment, "b": object.StatefulSet}[part]
			all = append(all, fixture.New(kind, own, "own="+own).Pods("own="+own+pick(r, ",app=w", ",app=w,tier=x", ",app=w,tier=y", ",app=v")).Replicas(pick(r, 0, 1, 1, 1, 2)))
		}
		if r.IntN(4) > 0 || all == nil {
			all = append(all, fixture.New(object.Service, name+"-"+part, pick(r, "app=w", "app=w", "app=w,tier=x", "app=v", "own="+name+"-a")))
		}
	}
	return fixture.Manifests(all...)
}

// routes returns "SERVICE>WORKLOAD" for each endpoint, once every workload has rolled out.
func routes(t *testing.T, ns *testcluster.Namespace) (sets.Set[string], error) {
	all, pods := sets.New[string](), 0
	for line := range strings.Lines(ns.Kubectl("get", "deployments,statefulsets", "-o",
		`jsonpath={range .items[*]}{.spec.replicas} {.metadata.generation}={.status.observedGeneration} 0{.status.updatedReplicas} 0{.status.readyReplicas}{"\n"}{end}`).Must(t).Stdout) {
		var replicas, generation, observed, updated, ready int
		if _, err := fmt.Sscanf(line, "%d %d=%d %d %d", &replicas, &generation, &observed, &updated, &ready); err != nil || generation != observed || updated != replicas || ready != replicas {
			return nil, fmt.Errorf("a workload is at %q", line)
		}
		pods += replicas
	}
	running, err := cluster.Client.CoreV1().Pods(ns.Name).List(t.Context(), metav1.ListOptions{})
	check(t, err)
	if len(running.Items) != pods {
		return nil, fmt.Errorf("there are %d pods, and should be %d", len(running.Items), pods)
	}
	services, err := cluster.Client.CoreV1().Services(ns.Name).List(t.Context(), metav1.ListOptions{})
	check(t, err)
	for _, service := range services.Items {
		for _, pod := range ns.Endpoints(service.Name) {
			all.Insert(service.Name + ">" + strings.Join(strings.Split(pod, "-")[:2], "-"))
		}
	}
	return all, nil
}

func TestGainsAndLossesAreThoseOfTheEndpointSlices(t *testing.T) {
	install(t, "mode=enforce")
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r, ns, expected := rand.New(rand.NewPCG(seed, 0)), cluster.NamespaceBeforeBerth(t), sets.New[string]()
			for step := range 6 {
				if step == int(seed%3) { //nolint:gosec // It is small.
					ns.SetMode(pick(r, "enforce", "enforce", "warn"))
				}
				name := pick(r, "red", "blue")
				manifests := randomRelease(r, name)
				result := cluster.Command(program, "plan", "--release="+name, "-n", ns.Name, "-f", "-", "-o", "json").Stdin(manifests).Run(t.Context())
				var plan judge.Plan
				if err := json.Unmarshal([]byte(result.Stdout), &plan); err != nil {
					t.Fatal(result.Err)
				} else if plan.Refused() {
					continue
				}
				served := slices.Collect(maps.Keys(expected))
				for _, change := range plan.Traffic {
					for _, gained := range change.Gains {
						expected.Insert(change.Selector.Name + ">" + gained.Name)
					}
					for _, lost := range change.Loses {
						expected.Delete(change.Selector.Name + ">" + lost.Name)
					}
				}
				for _, route := range served {
					service, _, _ := strings.Cut(route, ">")
					stays := !slices.ContainsFunc(plan.Steps, func(s judge.Step) bool { return s.Action == "delete" && s.Kind == "Service" && s.Name == service })
					if stays && result.ExitCode != 1 && !strings.Contains(fmt.Sprint(sets.List(expected)), service+">") {
						t.Errorf("step %d empties %s, and the plan passes", step, service)
					}
				}
				t.Logf("step %d, %s:\n%s%+v", step, name, manifests, plan.Traffic)
				ns.Helm(4, "upgrade", "--install", name, chartOf(t, manifests)).Must(t)
				testcluster.Eventually(t, func() error {
					got, err := routes(t, ns)
					if err == nil && !got.Equal(expected) {
						err = fmt.Errorf("the endpoints are %v, and the plans say %v", sets.List(got), sets.List(expected))
					}
					return err
				})
			}
		})
	}
}

func TestAPlanFailsOnHarmThatTheWebhookAdmits(t *testing.T) {
	install(t, "mode=enforce")
	ns := cluster.Namespace(t)
	service, web := fixture.New(object.Service, "web", "app=w"), fixture.New(object.Deployment, "web", "app=w")
	ns.Helm(4, "install", "red", chartOf(t, fixture.Manifests(service, web)), "--wait").Must(t)
	plan := func(name string, objects ...fixture.Object) testcluster.Command {
		return cluster.Command(program, "plan", "--release="+name, "-n", ns.Name, "-f", "-").Stdin(fixture.Manifests(objects...))
	}
	waits := func(target string) fixture.Object { return web.Annotated("berth.dev/wait-for", target) }
	hook := func(event string) fixture.Object {
		return fixture.New(object.Job, "migrate", "job=1").Annotated(object.HelmHookAnnotation, event)
	}
	want(t, plan("red", service, web.Image("app:2")), 0, "!gains", "!loses")
	want(t, plan("red", service.Selecting("app=w,part=server"), web), 1, "loses   Deployment/web (red)\n  and is left with no pods", "no label part=server")
	want(t, plan("red", service), 1, "delete Deployment/web", "left with no pods")
	want(t, plan("red", service, web.Named("next")), 0, "gains   Deployment/next", "loses   Deployment/web")
	want(t, plan("red", service.Set("spec.selector", nil).Set("spec.type", "ExternalName"), web), 0)
	want(t, plan("edge", service.Named("edge")), 1, "cut-off")
	want(t, plan("red", service, waits("job/migrate"), hook("post-upgrade")), 1, "stall ", "a post-upgrade hook")
	want(t, plan("red", service, waits("job/migrate"), hook("pre-install")), 1, "this deploy does not run")
	want(t, plan("red", service, waits("job/migrate"), hook("pre-upgrade")), 0, "!stall")
	want(t, plan("red", service, waits("service/db")), 0, "warn ", "neither the cluster nor the manifests have")

	ns.Kubectl("scale", "deployment/web", "--replicas=0").Must(t)
	want(t, plan("red", service, web), 0, "!gains")
}
