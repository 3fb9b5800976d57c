//go:build integration

package waits

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

const migrateSpec = "containers: [{name: app, image: migrate}]"

// restore copies a namespace's objects as Velero does: in its order, and without status, owners or finished Jobs.
func restore(t *testing.T, from, to *testcluster.Namespace, kinds string) {
	t.Helper()
	var manifests strings.Builder
	for _, o := range gjson.Get(from.Kubectl("get", kinds, "--output=json").Must(t).Stdout, "items").Array() {
		manifests.WriteString(o.Get(`{apiVersion,kind,spec,"metadata":metadata.{name,labels,annotations}}`).Raw)
	}
	to.Kubectl("create", "--filename=-").Stdin(manifests.String()).Must(t)
}

// It restarts the cluster's berth, and so is not parallel.
func TestEveryKindRemembersAJobThatIsGone(t *testing.T) {
	ns := cluster.Namespace(t)
	waits := waitFor("job/migrate")
	manifests := deployment("web", "job/migrate") + workload("StatefulSet", "db", waits, appSpec) + workload("DaemonSet", "agent", waits, appSpec) + fmt.Sprintf(`
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, annotations: {%s}}
spec: {schedule: "@daily", suspend: true, jobTemplate: {spec: {template: {metadata: {labels: {app: report}}, spec: {%s, restartPolicy: Never}}}}}`, waits, appSpec)
	ns.Apply(manifests, "--server-side")
	ns.Apply(scaledToZero(deployment("asleep", "job/migrate")))
	held(t, ns, "web", "it does not exist")

	defer cluster.Kubelet.Complete(jobsOf(ns, "migrate"))()
	if said := ns.Apply(migrationWithTTL()).Stderr; said != "" {
		t.Errorf("a Job with a TTL gets: %s", said)
	}
	ns.Kubectl("wait", "--for=delete", "--timeout=2m", "job/migrate").Must(t)
	testcluster.Eventually(t, func() error {
		all := ns.Kubectl("get", "replicasets,statefulsets,daemonsets,cronjobs,deployments", "--output=jsonpath={.items[*].metadata.annotations}").Must(t).Stdout
		if notes := strings.Count(all, "berth.dev/passed-"); notes != 5 { // The Deployments have none.
			return fmt.Errorf("there are %d notes: %s", notes, all)
		}
		return nil
	})
	ns.Kubectl("diff", "--server-side", "--filename=-").Stdin(manifests).Must(t)
	wantText(t, ns.Kubectl("replace", "--dry-run=server", "--output=yaml", "--filename=-").Stdin(workload("StatefulSet", "db", waits, appSpec)).Must(t).Stdout,
		"berth.dev/passed-")
	check(t, berth.Stop())
	check(t, berth.Restart(t.Context()))

	ns.Kubectl("scale", "--replicas=1", "deployment/asleep").Must(t)
	ns.Kubectl("create", "job", "tonight", "--from=cronjob/report").Must(t)
	for _, app := range []string{"web", "db", "agent"} {
		recovers(t, ns, app, "app")
	}
	started(t, ns, "asleep")
	started(t, ns, "report")

	restored := cluster.Namespace(t)
	restore(t, ns, restored, "pods,replicasets,statefulsets,daemonsets,deployments")
	ns.Kubectl("rollout", "restart", "deployment/web", "statefulset/db", "daemonset/agent").Must(t)
	for _, app := range []string{"web", "db", "agent"} {
		started(t, restored, app)
		awaitImage(t, ns, app, "app", 1, func(pod *corev1.Pod) bool {
			return runs(pod) && pod.Annotations["kubectl.kubernetes.io/restartedAt"] != ""
		})
	}

	ns.Kubectl("set", "image", "deployment/web", "statefulset/db", "daemonset/agent", "app=app:2").Must(t)
	for _, app := range []string{"web", "db", "agent"} {
		awaitImage(t, ns, app, "app:2", 1, waitsWith("job/migrate: it does not exist"))
	}
}

func TestNewRevisionWaitsForAReplacedJobOrIsWarned(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	migrate := workload("Job", "migrate", "", migrateSpec)
	release := cluster.Kubelet.Complete(jobsOf(ns, "migrate"))
	ns.Apply(deployment("web", "job/migrate") + migrate)
	started(t, ns, "web")
	upgrade := func(flags ...string) string {
		return ns.Kubectl(append([]string{"set", "image", "deployment/web", "app=app:2"}, flags...)...).Must(t).Stderr
	}
	wantText(t, upgrade("--dry-run=server"), "waits for job/migrate, which finished before this revision")

	release()
	ns.Kubectl("replace", "--force", "--filename=-").Stdin(migrate).Must(t)
	if said := upgrade(); said != "" {
		t.Errorf("with the Job running again, the upgrade says: %s", said)
	}
	awaitImage(t, ns, "web", "app:2", 1, waitsWith("it has not completed"))
	recovers(t, ns, "web", "app")
	defer cluster.Kubelet.Complete(jobsOf(ns, "migrate"))()
	awaitImage(t, ns, "web", "app:2", 1, runs)
}

func TestUpgradeReversesAWait(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	const spec = `containers: [{name: app, image: "{{ .Values.image }}"}]`
	deployer(t, ns, 4, workload("Deployment", "api", "", spec)+workload("Deployment", "worker", waitFor("deployment/api"), spec))("app:1").Must(t)
	started(t, ns, "worker")
	deployer(t, ns, 4, workload("Deployment", "api", waitFor("deployment/worker"), spec)+workload("Deployment", "worker", "", spec))("app:2").Must(t)
	awaitImage(t, ns, "api", "app:2", 1, runs)
	awaitImage(t, ns, "worker", "app:2", 1, runs)
}

func TestWhatAnEarlierBerthStoredDoesNotRoll(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/stored-by-73879b9.yaml")
	check(t, err)
	ns := cluster.NamespaceBeforeBerth(t)
	ns.Kubectl("create", "--filename=-").Stdin(string(stored)).Must(t)
	before := templateOf(t, ns, "web")
	ns.SetMode("enforce")
	ns.Kubectl("create", "configmap", "settings").Must(t)
	manifest := deployment("web", "configmap/settings, dns://localhost")
	for _, write := range []testcluster.Command{
		ns.Kubectl("annotate", "deployment/web", "owner=payments"),
		ns.Kubectl("apply", "--server-side", "--filename=-").Stdin(manifest),
		ns.Kubectl("replace", "--filename=-").Stdin(manifest),
	} {
		write.Must(t)
		if diff := cmp.Diff(before, templateOf(t, ns, "web")); diff != "" {
			t.Fatal(diff)
		}
	}
	recovers(t, ns, "web", "app")
	wantText(t, strings.Join(waitContainer(started(t, ns, "web").Spec).Args, " "), "--timeout=5m0s")
	ns.Kubectl("rollout", "restart", "deployment/web").Must(t)
	wantText(t, strings.Join(waitContainer(templateOf(t, ns, "web").Spec).Args, " "), "--timeout=0s")
}
