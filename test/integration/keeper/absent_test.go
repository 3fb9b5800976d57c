//go:build integration

package keeper

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/index"
)

func TestRoutineDeploysGoOnWhileBerthIsKilled(t *testing.T) {
	s := newShop(t)
	helms := map[string]int{"three": 3, "four": 4}
	for release, helm := range helms {
		s.Helm(helm, "install", release, app).Must(t)
	}
	killBerth(t)

	for release, helm := range helms {
		const image = "{.spec.template.spec.containers[0].image}"
		first := s.get("deployment/"+release, image)
		s.Helm(helm, "upgrade", release, app, "--set=image=app:2").Must(t)
		s.has("deployment/"+release, image+" "+stamp, "app:2 "+release)
		s.has("service/"+release, narrowing, release)
		s.Helm(helm, "rollback", release).Must(t)
		s.has("deployment/"+release, image+" "+stamp, first+" "+release)
	}
	s.isolated("three", "four")

	before := s.get("service/four", "{.metadata.resourceVersion}") + s.get("deployment/four", "{.metadata.generation}")
	s.Helm(4, "upgrade", "four", app).Must(t)
	if after := s.get("service/four", "{.metadata.resourceVersion}") + s.get("deployment/four", "{.metadata.generation}"); after != before {
		t.Errorf("the same manifests again took the versions from %s to %s", before, after)
	}

	rendered := s.Helm(4, "template", "four", app, "--set=image=app:3").Must(t).Stdout
	s.Kubectl("replace", "--filename=-").Stdin(rendered).Must(t)
	s.has("deployment/four", added, "stamp,pin")
	s.Kubectl("rollout", "restart", "deployment/three").Must(t)
	s.isolated("three", "four")
}

func TestOnlyWarnFailsOpen(t *testing.T) {
	enforce, warn := newShop(t), newShop(t)
	for _, s := range []shop{enforce, warn} {
		s.Helm(4, "install", "red", app).Must(t)
	}
	warn.SetMode("warn")
	killBerth(t)

	warn.Helm(4, "install", "blue", app).Must(t)
	warn.Kubectl("run", "bare", "--image=app:1").Must(t)
	warn.Helm(4, "upgrade", "red", app, "--set=image=app:2").Must(t)
	warn.isolated("red")

	enforce.failsClosed(enforce.send("create", fixture.Service("blue", "app=web")))
	enforce.failsClosed(enforce.Kubectl("run", "bare", "--image=app:1"))
	enforce.failsClosed(enforce.Kubectl("set", "selector", "service/red", "app=other"))
}

func TestReleasesStayIsolatedWithNoWebhook(t *testing.T) {
	for name, switchOff := range map[string]func(*testing.T, ...shop){
		"off": func(_ *testing.T, shops ...shop) {
			for _, s := range shops {
				s.SetMode("off")
			}
		},
		"deleted": func(t *testing.T, _ ...shop) {
			cluster.Kubectl("delete", "mutatingwebhookconfiguration,validatingwebhookconfiguration", "--selector=app.kubernetes.io/name=berth").Must(t)
			check(t, cluster.SyncWebhooks(t.Context()))
			t.Cleanup(func() {
				_, err := cluster.RegisterBerth(context.Background(), berth.Addr)
				check(t, err)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			pinned, old := newShop(t), adopted(t)
			pinned.Helm(4, "install", "red", app).Must(t)
			pinned.Helm(4, "install", "blue", app).Must(t)
			switchOff(t, pinned, old)

			pinned.Helm(4, "upgrade", "red", app, "--set=image=app:2").Must(t)
			pinned.has("deployment/red", pin, "red")
			pinned.isolated("red", "blue")

			old.Kubectl("rollout", "undo", "deployment/red").Must(t)
			old.has("deployment/red", "{.spec.template.spec.containers[0].image} "+stamp+" "+added, "app:1 red stamp")
			old.isolated("red")

			// The way out of docs/operations.md.
			pinned.Kubectl("annotate", "service/red", "berth.dev/added-").Must(t)
			pinned.Helm(4, "upgrade", "red", app, "--set=image=app:3").Must(t)
			testcluster.Eventually(t, func() error { return pinned.endpointCount("red", 2) })
		})
	}
}

// The keeper stands in for the webhook in leaving a labelled selector without a manager.
func TestTheSameManifestsAreQuietUnderAnyManager(t *testing.T) {
	manifests := []fixture.Object{
		fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w").Replicas(0), fixture.New(index.PodDisruptionBudget, "red", "app=w").Of("red"),
	}
	shops := map[string]shop{"apply": newShop(t), "apply --server-side --field-manager=first": newShop(t), "replace": newShop(t)}
	for verb, s := range shops {
		s.send(strings.Replace(verb, "replace", "create", 1), manifests...).Must(t)
		s.becomes("deployment/red", "{.status.conditions[*].reason}", "MinimumReplicasAvailable NewReplicaSetAvailable")
		s.becomes("poddisruptionbudget/red", "{.status.observedGeneration}", "1")
	}
	killBerth(t)
	nextSecond()
	for first, s := range shops {
		if first == "replace" {
			// It drops the annotation that the Deployment's controller writes, which is a change of its own.
			manifests := []fixture.Object{manifests[0], manifests[2]}
			s.send(first, manifests...).Must(t)
			s.unchangedBy(s.send(first, manifests...))
		} else {
			s.unchangedBy(s.send(first, manifests...))
		}
		s.send("apply --server-side --field-manager=another", manifests...).Must(t)
		s.send("apply --server-side --field-manager=second", manifests...).Must(t)
		s.has("service/red", narrowing, "red")
	}
	nextSecond()
	for _, s := range shops {
		s.unchangedBy(s.send("apply --server-side --field-manager=another", manifests...))
	}
}

// nextSecond gives the next write a later time in managedFields, by which its entries are sorted.
func nextSecond() { time.Sleep(time.Second) }

func (s shop) unchangedBy(cmd testcluster.Command) {
	s.t.Helper()
	const all, versions = "services,deployments,poddisruptionbudgets", "{.items[*].metadata.resourceVersion}"
	before := s.get(all, versions)
	cmd.Must(s.t)
	s.has(all, versions, before)
}
