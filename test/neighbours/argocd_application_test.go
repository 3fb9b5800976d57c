//go:build neighbours

package neighbours_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

const (
	applications      = "/apis/argoproj.io/v1alpha1/namespaces/" + argoNamespace + "/applications/"
	compareAnnotation = "argocd.argoproj.io/compare-options"
	refreshAnnotation = "argocd.argoproj.io/refresh"
)

// settings are what a user chooses on an Application.
type settings struct {
	// compare is the value of compareAnnotation.
	compare         string
	serverSideApply bool
	// helmRelease is the name that a chart is rendered under. It defaults to the Application's.
	helmRelease string
}

// application is an Argo CD Application with a Git repository of its own.
type application struct {
	t                    *testing.T
	name, repo, revision string
	settings             settings
}

// applicationState is what the tests read of an Application.
type applicationState struct {
	Metadata  metav1.ObjectMeta
	Operation *struct{}
	Status    struct {
		Conditions     []struct{ Type, Message string }
		Sync           struct{ Status, Revision string }
		Resources      []struct{ Kind, Name, Status string }
		OperationState struct{ Phase, Message, StartedAt string }
	}
}

// newApplication creates an Application that syncs only when told to. Its name
// is prefix and a unique suffix, since all share one namespace.
func newApplication(t *testing.T, ns *testcluster.Namespace, prefix string, s settings) *application {
	t.Helper()
	a := &application{t: t, name: testcluster.UniqueName(prefix), repo: t.TempDir(), settings: s}
	a.git("init", "--initial-branch=main")
	a.commit()
	helm := ""
	if s.helmRelease != "" {
		helm = fmt.Sprintf(", helm: {releaseName: %s}", s.helmRelease)
	}
	cluster.Kubectl("create", "--filename=-").Stdin(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: %s
  namespace: %s
  annotations: {%s: %q}
spec:
  project: default
  source: {repoURL: "file://%s", targetRevision: main, path: .%s}
  destination: {server: %q, namespace: %s}
  syncPolicy: {syncOptions: [%s]}
`, a.name, argoNamespace, compareAnnotation, s.compare, a.repo, helm, cluster.Config.Host, ns.Name, a.syncOption())).Must(t)
	// Before the repository goes, or the controller would go on looking for it.
	t.Cleanup(func() { cluster.Kubectl("delete", "application", a.name, "--namespace="+argoNamespace).Must(t) })
	return a
}

func (a *application) syncOption() string {
	return fmt.Sprintf("ServerSideApply=%t", a.settings.serverSideApply)
}

func (a *application) git(args ...string) string {
	a.t.Helper()
	args = append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)
	return strings.TrimSpace(testcluster.NewCommand(a.repo, "/usr/bin/env", args...).Dir(a.repo).Must(a.t).Stdout)
}

// commit makes these objects all that the repository has: as a chart if the
// settings name a Helm release, and else as plain manifests.
func (a *application) commit(objects ...fixture.Object) {
	a.t.Helper()
	if a.settings.helmRelease != "" {
		writeChart(a.t, a.repo, objects...)
	} else {
		write(a.t, filepath.Join(a.repo, "all.yaml"), fixture.Manifests(objects...))
	}
	a.git("add", ".")
	a.git("commit", "--allow-empty", "--message=Deploy")
	a.revision = a.git("rev-parse", "HEAD")
}

func (a *application) patch(mergePatch string) {
	a.t.Helper()
	err := cluster.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(applications, a.name).Body([]byte(mergePatch)).Do(a.t.Context()).Error()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *application) state() (state applicationState) {
	a.t.Helper()
	raw, err := cluster.Client.Discovery().RESTClient().Get().AbsPath(applications, a.name).DoRaw(a.t.Context())
	if err == nil {
		err = json.Unmarshal(raw, &state)
	}
	if err != nil {
		a.t.Fatal(err)
	}
	return state
}

// trySync does what "argocd app sync --prune" does, and returns the reason if the sync fails.
func (a *application) trySync() error {
	a.t.Helper()
	a.patch(fmt.Sprintf(`{"operation": {"sync": {"revision": %q, "prune": true, "syncOptions": [%q]}}, "status": {"operationState": null}}`, a.revision, a.syncOption()))
	a.finishes()
	if result := a.state().Status.OperationState; result.Phase != "Succeeded" {
		return errors.New(result.Message)
	}
	return nil
}

// finishes waits until no sync is under way.
func (a *application) finishes() {
	a.t.Helper()
	soon(a.t, func() error {
		if state := a.state(); state.Operation != nil {
			return fmt.Errorf("%s is still syncing: %+v", a.name, state.Status)
		}
		return nil
	})
}

func (a *application) sync() {
	a.t.Helper()
	if err := a.trySync(); err != nil {
		a.t.Fatalf("syncing %s: %v", a.name, err)
	}
}

// automate turns on automated sync with self-healing.
func (a *application) automate() {
	a.t.Helper()
	a.patch(`{"spec": {"syncPolicy": {"automated": {"selfHeal": true, "prune": true}}}}`)
}

// lastSync returns when the last sync started, in whole seconds. Repeated self-healing leaves a second between syncs.
func (a *application) lastSync() string {
	a.t.Helper()
	return a.state().Status.OperationState.StartedAt
}

// syncsAfter waits until Argo CD, by itself, has started a later sync than last.
func (a *application) syncsAfter(last string) {
	a.t.Helper()
	soon(a.t, func() error {
		if a.lastSync() == last {
			return fmt.Errorf("%s has not synced since %s", a.name, last)
		}
		return nil
	})
}

// heals runs a command that causes drift, and waits until Argo CD has undone it.
func (a *application) heals(drift testcluster.Command) {
	a.t.Helper()
	last := a.lastSync()
	time.Sleep(time.Second) // The start of a sync is in whole seconds, and the first self-healing does not wait.
	drift.Must(a.t)
	a.syncsAfter(last)
	a.differsIn()
}

// rests fails the test if another sync starts within several periods of self-healing.
func (a *application) rests() {
	a.t.Helper()
	a.finishes()
	last := a.lastSync()
	testcluster.Consistently(a.t, 3*time.Second, func() error {
		if next := a.lastSync(); next != last {
			return fmt.Errorf("%s synced again at %s", a.name, next)
		}
		return nil
	})
}

// outOfSync has Argo CD compare the latest commit afresh, and returns what differs, as sorted "Kind/name".
func (a *application) outOfSync() (objects []string) {
	a.t.Helper()
	a.patch(fmt.Sprintf(`{"metadata": {"annotations": {%q: "hard"}}}`, refreshAnnotation))
	var state applicationState
	soon(a.t, func() error {
		state = a.state()
		if state.Metadata.Annotations[refreshAnnotation] != "" || state.Status.Sync.Revision != a.revision {
			return fmt.Errorf("%s has not been compared with %s: %+v", a.name, a.revision, state.Status)
		}
		return nil
	})
	if state.Status.Sync.Status == "Unknown" {
		a.t.Fatalf("%s cannot be compared: %+v", a.name, state.Status.Conditions)
	}
	for _, r := range state.Status.Resources {
		if r.Status == "OutOfSync" {
			objects = append(objects, r.Kind+"/"+r.Name)
		}
	}
	slices.Sort(objects)
	return objects
}

// differsIn waits until exactly these objects are out of sync.
func (a *application) differsIn(want ...string) {
	a.t.Helper()
	soon(a.t, func() error {
		if got := a.outOfSync(); !slices.Equal(got, want) {
			return fmt.Errorf("%s is out of sync in %v, want %v", a.name, got, want)
		}
		return nil
	})
}
