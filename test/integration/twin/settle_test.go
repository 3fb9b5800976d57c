//go:build integration

package twin_test

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// moment is the stillness that ends a step if the controllers have caught up and the twins' pods are alike.
	moment = 80 * time.Millisecond
	// while is the stillness that ends it otherwise.
	while = 1500 * time.Millisecond
	// patience is the stillness after which a broken promise counts. It covers
	// the three seconds that berth takes to report a Service without pods.
	patience = 5 * time.Second
)

func (g *game) await(what string, done func() bool) error {
	err := wait.PollUntilContextTimeout(g.ctx, 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func (g *game) catchUp(k kind, written metav1.Object) error {
	return g.await("the watch", func() bool { return watcher.hasSeen(k, written) })
}

func (g *game) stillFor() time.Duration {
	return min(watcher.stillFor(g.with.namespace), watcher.stillFor(g.without.namespace))
}

// settle waits until the controllers and the kubelet have nothing left to do in
// either twin. A rollout that is stuck, paused or partitioned is at rest too.
func (g *game) settle() error {
	return g.await("the controllers", func() bool {
		still := min(g.stillFor(), watcher.undisturbedFor())
		if still < moment {
			return false
		}
		if !caughtUp(g.with.namespace) || !caughtUp(g.without.namespace) {
			return g.stillFor() > 2*patience // A controller may keep a stale status while it waits for a pod.
		}
		return still > while || g.with.state().samePods(g.without.state())
	})
}

// caughtUp reports whether every status in a namespace tells the truth. A
// controller acts before it writes a status, so it has then seen all there is.
func caughtUp(namespace string) bool {
	type count struct{ all, live, ready, liveReady int32 }
	dependents := map[types.UID]count{}
	add := func(o metav1.Object, n count) {
		if owner := metav1.GetControllerOfNoCopy(o); owner != nil && owner.Kind != jobs.name && owner.Kind != configMaps.name {
			c := dependents[owner.UID]
			dependents[owner.UID] = count{c.all + n.all, c.live + n.live, c.ready + n.ready, c.liveReady + n.liveReady}
		}
	}
	take := func(o metav1.Object) count {
		defer delete(dependents, o.GetUID())
		return dependents[o.GetUID()]
	}

	ok := true
	for _, pod := range list[*corev1.Pod](pods, namespace) {
		n := count{all: 1}
		if isReady(pod) {
			n.ready = 1
		}
		switch {
		case isStopping(pod):
			ok = ok && stopsSlowly(pod)
		case isWaiting(pod) && metav1.GetControllerOfNoCopy(pod) == nil:
			// A restored pod waits until its workload is back, with the note of the Job that it passed.
		default:
			ok = ok && pod.Status.Phase == corev1.PodRunning && isReady(pod) != isFailing(pod)
			n.live, n.liveReady = 1, n.ready
		}
		add(pod, n)
	}
	for _, o := range list[*appsv1.ReplicaSet](replicaSets, namespace) {
		n := take(o)
		ok = ok && o.Status.ObservedGeneration == o.Generation && *o.Spec.Replicas == n.live &&
			o.Status.Replicas == n.live && o.Status.AvailableReplicas == n.liveReady
		add(o, n)
	}
	for _, o := range list[*appsv1.Deployment](deployments, namespace) {
		n := take(o)
		ok = ok && o.Status.ObservedGeneration == o.Generation && o.Status.Replicas == n.live && o.Status.AvailableReplicas == n.liveReady
	}
	for _, o := range list[*appsv1.StatefulSet](statefulSets, namespace) {
		n := take(o)
		ok = ok && o.Status.ObservedGeneration == o.Generation && o.Status.Replicas == n.all && o.Status.ReadyReplicas == n.ready
	}
	for _, o := range list[*appsv1.DaemonSet](daemonSets, namespace) {
		n := take(o)
		ok = ok && o.Status.ObservedGeneration == o.Generation && n.all > 0 && o.Status.NumberReady <= n.ready && o.Status.NumberReady >= n.liveReady
	}
	for _, n := range dependents {
		ok = ok && n.live == 0 // Their owner is gone, and the garbage collector is yet to come.
	}
	return ok
}
