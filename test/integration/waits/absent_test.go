//go:build integration

package waits

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/pkg/wait"
)

// hasNoVerdict checks that a pod is in berth-wait, and that berth has said nothing to it.
func hasNoVerdict(pod *corev1.Pod) bool {
	return pod.Status.InitContainerStatuses != nil && pod.Annotations[wait.StatusAnnotation] == ""
}

// It kills berth, and so is not parallel.
func TestAPodThatWentOnWithoutBerthDoesNotLetTheOthersPastAFailedJob(t *testing.T) {
	ns := cluster.Namespace(t)
	defer cluster.Kubelet.Complete(jobsOf(ns, "app:1"))()
	ns.Apply(service("postgres") + deployment("postgres", ""))
	deploy := deployer(t, ns, 3, recipe(t, "A migration Job"))
	deploy("app:1").Must(t)
	ns.Kubectl("scale", "--replicas=2", "deployment/web").Must(t)
	awaitImage(t, ns, "web", "app:1", 2, runs)

	// The new pod comes only once berth is down, and so never has a verdict.
	ns.Kubectl("rollout", "pause", "deployment/web").Must(t)
	deploy("app:2").Must(t)
	berth.Kill()
	ns.Kubectl("rollout", "resume", "deployment/web").Must(t)
	first := awaitImage(t, ns, "web", "app:2", 1, hasNoVerdict)[0]
	inits.pass(t.Context(), &first) // As berth-wait does after two minutes.
	awaitImage(t, ns, "web", "app:1", 1, runs)

	defer cluster.Kubelet.Fail(jobsOf(ns, "app:2"))()
	check(t, berth.Restart(t.Context()))
	awaitImage(t, ns, "web", "app:2", 2, func(pod *corev1.Pod) bool { return pod.UID == first.UID || waitsWith("job/migrate-2: it failed")(pod) })
	awaitImage(t, ns, "web", "app:1", 1, runs)
}

// It kills berth, and so is not parallel.
func TestAJobThatBerthNeverSawHoldsBackOnlyARevisionThatHasNotRolledOut(t *testing.T) {
	ns := cluster.Namespace(t)
	for _, app := range []string{"whole", "half"} {
		ns.Apply(scaledToZero(deployment(app, "job/migrate")))
	}
	berth.Kill()
	defer cluster.Kubelet.Complete(jobsOf(ns, "migrate"))()
	ns.Apply(migrationWithTTL())
	ns.Kubectl("wait", "--for=delete", "--timeout=2m", "job/migrate").Must(t)

	ns.Kubectl("scale", "--replicas=1", "deployment/whole").Must(t)
	ns.Kubectl("scale", "--replicas=2", "deployment/half").Must(t)
	only := awaitImage(t, ns, "whole", "app", 1, hasNoVerdict)[0]
	first := awaitImage(t, ns, "half", "app", 2, hasNoVerdict)[0]
	inits.pass(t.Context(), &only) // As berth-wait does after two minutes.
	inits.pass(t.Context(), &first)
	ns.Kubectl("wait", "--for=jsonpath={.status.readyReplicas}=1", "--timeout=2m", "deployment/whole", "deployment/half").Must(t)

	check(t, berth.Restart(t.Context()))
	awaitImage(t, ns, "half", "app", 2, func(pod *corev1.Pod) bool {
		return pod.UID == first.UID || waitsWith("job/migrate: it does not exist")(pod)
	})
	recovers(t, ns, "whole", "app")
}
