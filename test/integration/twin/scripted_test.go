//go:build integration

package twin_test

import "testing"

// Seeds once found these. A new kind of step changes what a seed gives, so they are written out.
func TestScriptedHistories(t *testing.T) {
	app := func(id, name string, with tool, whose identity, v values) release {
		v.image, v.replicas = "app:1", max(v.replicas, 1)
		return release{id: id, name: name, tool: with, identity: whose, values: v}
	}
	on := func(release int, step string, choice int) move {
		return move{step: step, release: release, choice: choice}
	}
	withoutWebhooks := func(m move) move {
		m.absence = absence{webhooksDeleted, 1}
		return m
	}
	arrive := move{step: "berth arrives"}
	red := app("a", "red", argoCD, declared, values{kind: deployments, budget: true, sharedSelector: true})
	for name, h := range map[string]history{
		"an undo after the workload was created again": {
			[]release{red, app("b", "blue", kubectlReplace, guessed, values{kind: statefulSets, replicas: 2})},
			[]move{arrive, on(1, "install", 0), on(1, "upgrade", 0), on(1, "orphan", 0), on(1, "undo", 0)},
		},
		"a pod that outlives an uninstall": {
			[]release{red, app("b", "blue", kubectlApply, unowned, values{kind: deployments, recreate: true, sharedSelector: true})},
			[]move{arrive, on(0, "install", 0), on(1, "install", 0), on(1, "stop slowly", 0), on(0, "evict", 0), on(1, "hand over", 1), on(1, "uninstall", 0), on(1, "install", 0)},
		},
		"a renamed release's pod that outlives an uninstall": {
			[]release{red, app("b", "blue", argoCD, declared, values{kind: deployments})},
			[]move{arrive, on(1, "install", 0), on(1, "rename the release", 0), on(1, "stop slowly", 0), on(1, "uninstall", 0), on(1, "restart berth", 1), on(1, "install", 0)},
		},
		"a refused cut-over, sent again under a new name": {
			[]release{red, app("b", "blue", argoCD, declared, values{kind: deployments})},
			[]move{arrive, on(0, "install", 0), on(1, "install", 0), on(1, "change a selector", 0), on(1, "rename the release", 0)},
		},
		"a restore of a waiting StatefulSet that is half-way": {
			[]release{red, app("b", "blue", argoCD, declared, values{kind: statefulSets, replicas: 2})},
			[]move{arrive, on(1, "install", 0), on(1, "partition", 0), on(1, "restart", 0), on(1, "restore", 0)},
		},
		"an adoption of a workload whose Job is gone": {
			[]release{red, app("b", "blue", helm4, declared, values{kind: daemonSets})},
			[]move{arrive, on(0, "install", 0), on(0, "change the mode", 0), on(1, "install", 0), on(1, "adopt", 0)},
		},
		"a waiting workload that takes its orphans back in mode warn": {
			[]release{red, app("b", "blue", helm4, declared, values{kind: deployments})},
			[]move{arrive, on(1, "install", 0), on(1, "change the mode", 0), on(1, "bring or remove a stray", 1), on(1, "orphan", 0)},
		},
		"a renamed release behind a wide Service takes its orphans back": {
			[]release{app("a", "red", helm3, declared, values{kind: daemonSets})},
			// A new DaemonSet takes any pod of a first template for its own, hence the upgrade.
			[]move{arrive, on(0, "install", 0), on(0, "upgrade", 0), on(0, "bring or remove a stray", 1), on(0, "rename the release", 0), on(0, "orphan", 0)},
		},
		"a copy of the last object that has Helm's annotation": {
			[]release{app("a", "red", helm4, declared, values{kind: deployments})},
			[]move{arrive, on(0, "install", 0), on(0, "hand over", 1), on(0, "replace by force", 1), on(0, "copy", 0)},
		},
		"a selector that changes to a leader who is not ready": {
			[]release{app("a", "red", helm4, declared, values{kind: statefulSets}), app("b", "blue", helm3, declared, values{kind: statefulSets})},
			[]move{arrive, on(0, "install", 0), on(1, "install", 0), on(1, "fail a probe", 0), on(0, "elect", 0), on(1, "elect", 0)},
		},
		"a restore of a pod whose template's number came round again": {
			[]release{red, app("b", "blue", helm4, declared, values{kind: daemonSets})},
			[]move{arrive, on(1, "install", 0), on(1, "upgrade", 0), on(1, "orphan", 0), on(1, "upgrade", 0), on(1, "restore", 0)},
		},
		"a restore beside a Service that is cut off": {
			[]release{app("a", "red", helm3, declared, values{kind: statefulSets}), app("b", "blue", argoCD, declared, values{kind: deployments})},
			[]move{on(1, "install", 0), arrive, on(0, "install", 0), on(0, "restore", 0)},
		},
		"a rollback to a stopping pod, after a restart": {
			[]release{app("a", "red", kubectlApply, declared, values{kind: deployments, recreate: true})},
			[]move{on(0, "install", 0), arrive, on(0, "stop slowly", 0), on(0, "upgrade", 0), on(0, "restart berth", 1), on(0, "rollback", 0)},
		},
		"a rollback beside a newcomer that took the old name, and already crosses": {
			[]release{app("a", "red", kubectlApply, declared, values{kind: deployments}), app("c", "green", kubectlServerSide, guessed, values{kind: deployments})},
			[]move{arrive, on(0, "install", 0), on(0, "change labels and selector", 0), on(0, "rename the release", 0), on(1, "install", 0), on(0, "rollback", 0)},
		},
		"a workload that is created again over an orphan whose pods are stopping": {
			[]release{app("a", "red", argoCD, declared, values{kind: deployments, recreate: true})},
			[]move{on(0, "install", 0), arrive, on(0, "stop slowly", 0), on(0, "scale", 0), on(0, "orphan", 0)},
		},
		"a Service alone under a given-up name, in mode warn": {
			[]release{app("a", "red", helm4, declared, values{kind: deployments}), app("c", "green", helm4, declared, values{kind: deployments, withoutWorkload: true, tiered: true})},
			[]move{arrive, on(0, "install", 0), on(0, "rename the release", 0), on(1, "install", 0), on(0, "change the mode", 0), on(1, "change labels and selector", 0)},
		},
		"a rollback to a stopping pod that berth has labelled": {
			[]release{app("b", "blue", helm3, declared, values{kind: deployments, recreate: true}), app("a", "red", helm3, declared, values{kind: daemonSets, serves: "a"})},
			[]move{on(0, "install", 0), arrive, on(0, "stop slowly", 0), on(0, "change labels and selector", 0), on(0, "rename the release", 0), on(0, "rollback", 0)},
		},
		"a new workload of a renamed release whose Service was refused": {
			[]release{app("a", "red", kubectlReplace, declared, values{kind: deployments}), app("b", "blue", kubectlServerSide, declared, values{kind: deployments})},
			[]move{arrive, on(1, "install", 0), on(0, "install", 0), on(1, "change a selector", 0), on(1, "rename the release", 0), on(1, "rename an object", 1)},
		},
		"an heir's Service for a leader that is stopping": {
			[]release{red, app("b", "blue", helm3, declared, values{kind: statefulSets, replicas: 2, budget: true})},
			[]move{arrive, on(1, "install", 0), on(1, "elect", 1), on(1, "stop slowly", 0), on(1, "upgrade", 0), on(1, "take over what was kept", 0)},
		},
		"Argo CD sends again a budget that Helm made": {
			[]release{red, app("b", "blue", helm3, declared, values{kind: deployments, budget: true})},
			[]move{on(1, "install", 0), on(1, "hand over", 1), arrive, on(1, "adopt", 0), on(1, "repeat", 0)},
		},
		"a rollback after an undo has brought berth's label back": {
			[]release{app("a", "red", kubectlApply, declared, values{kind: statefulSets, replicas: 2})},
			[]move{
				on(0, "install", 0), arrive, on(0, "partition", 0), on(0, "upgrade", 0), on(0, "undo", 0), on(0, "undo", 0), on(0, "rollback", 0), on(0, "partition", 0),
			},
		},
		"a refused budget under a given-up name, created by Argo CD": {
			[]release{app("a", "red", helm4, declared, values{kind: deployments, serves: "a"}), app("c", "green", helm4, declared, values{kind: deployments, serves: "c", budget: true})},
			[]move{arrive, on(0, "install", 0), on(0, "rename the release", 0), on(1, "install", 0), on(1, "hand over", 1)},
		},
		"a renamed release comes back within a minute, after a newcomer has taken its old name": {
			[]release{app("a", "red", kubectlApply, declared, values{kind: daemonSets}), app("c", "green", helm3, declared, values{kind: daemonSets})},
			[]move{arrive, on(0, "install", 0), on(0, "rename the release", 0), on(0, "uninstall", 0), on(1, "install", 0), on(0, "install", 0)},
		},
		"a waiting workload takes its orphans back after an upgrade of berth": {
			[]release{red, app("b", "blue", helm4, declared, values{kind: statefulSets, replicas: 2})},
			[]move{arrive, on(1, "install", 0), on(1, "restart berth", 1), on(1, "orphan", 0)},
		},
		"a waiting workload is rolled back after an upgrade of berth": {
			[]release{red, app("b", "blue", helm3, declared, values{kind: deployments})},
			[]move{arrive, on(1, "install", 0), on(1, "restart berth", 1), on(1, "failed upgrade", 0), on(1, "rollback", 0)},
		},
		"a wide Service that a refused rename left behind": {
			[]release{app("a", "red", kubectlApply, guessed, values{kind: deployments}), app("b", "blue", kubectlApply, declared, values{kind: deployments})},
			[]move{
				on(0, "install", 0), arrive, on(1, "install", 0), on(1, "add or drop a Service", 0),
				on(0, "repeat", 0), // It waits until the controller has widened blue's Services.
				on(1, "add or drop a Service", 0), on(1, "rename the release", 0), on(1, "adopt", 0), on(1, "upgrade", 0),
			},
		},
		"a newcomer takes a given-up name while berth is absent, and is then replaced": {
			[]release{app("a", "red", kubectlApply, declared, values{kind: deployments}), app("c", "green", kubectlApply, guessed, values{kind: daemonSets})},
			[]move{arrive, on(0, "install", 0), on(0, "rename the release", 0), withoutWebhooks(on(1, "install", 0)), on(1, "replace by force", 0), on(1, "replace by force", 1)},
		},
		"a newcomer takes a given-up name while berth is absent, and is then upgraded": {
			[]release{app("a", "red", helm3, declared, values{kind: deployments, budget: true}), app("c", "green", helm4, declared, values{kind: deployments})},
			[]move{
				arrive, on(0, "install", 0), on(0, "rename the release", 0), withoutWebhooks(on(1, "install", 0)),
				on(1, "upgrade", 0), on(1, "rename an object", 1), on(1, "orphan", 0), on(1, "adopt", 0),
			},
		},
		"an heir's Service for a pod that a rollback has left with another value": {
			[]release{app("a", "red", helm4, declared, values{kind: statefulSets, replicas: 2}), app("b", "blue", helm4, declared, values{kind: daemonSets, serves: "b"})},
			[]move{
				on(0, "install", 0), on(1, "install", 0), arrive, on(0, "failed upgrade", 0), on(0, "rollback", 0), on(0, "take over what was kept", 0),
			},
		},
		"a repeated deploy after one that dropped the label while berth was absent": {
			[]release{app("a", "red", helm3, declared, values{kind: deployments, budget: true})},
			[]move{arrive, on(0, "install", 0), withoutWebhooks(on(0, "failed upgrade", 0)), on(0, "repeat", 0)},
		},
		"a repeated replace of a renamed release": {
			[]release{red, app("b", "blue", kubectlReplace, declared, values{kind: daemonSets, serves: "b"})},
			[]move{arrive, on(1, "install", 0), on(1, "upgrade", 0), on(1, "rename the release", 0), on(1, "stop slowly", 0), on(1, "rollback", 0), on(1, "upgrade", 0), on(1, "repeat", 0)},
		},
		"a repeated replace beside a release that changes hands": {
			[]release{
				app("a", "red", kubectlApply, guessedPerObject, values{kind: daemonSets, sharedSelector: true}),
				app("b", "blue", kubectlReplace, guessed, values{kind: daemonSets, sharedSelector: true}),
			},
			[]move{
				on(0, "install", 0), on(1, "install", 0), on(0, "hand over", 0), on(0, "restart", 0), on(0, "repeat", 0), on(0, "fail a probe", 0),
				on(0, "repeat", 0), on(0, "rename an object", 0), on(0, "pass the probes", 0), on(0, "hand over", 1), on(0, "hand over", 1), on(1, "repeat", 0),
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if result := play(t.Context(), h); result.err != nil || len(result.played.moves) != len(h.moves) {
				t.Errorf("after %d of %d steps:\n%s", len(result.played.moves), len(h.moves), result)
			}
		})
	}
}
