package testcluster

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// PodFilter picks the pods that a rule of the Kubelet applies to. It is asked
// again whenever a pod changes, so it may look at annotations or status. It must
// not change the pod, and may be called from several goroutines.
type PodFilter func(*corev1.Pod) bool

// InNamespace picks every pod of a namespace.
func InNamespace(namespace string) PodFilter {
	return func(pod *corev1.Pod) bool { return pod.Namespace == namespace }
}

// Named narrows f to the pods with these names.
func (f PodFilter) Named(names ...string) PodFilter {
	return func(pod *corev1.Pod) bool { return f(pod) && slices.Contains(names, pod.Name) }
}

// WithLabel narrows f to the pods with a label.
func (f PodFilter) WithLabel(key, value string) PodFilter {
	return func(pod *corev1.Pod) bool { return f(pod) && pod.Labels[key] == value }
}

// OfJob narrows f to the pods of a Job.
func (f PodFilter) OfJob(name string) PodFilter { return f.WithLabel(batchv1.JobNameLabel, name) }

// WithInitContainer narrows f to the pods that have an init container of this name.
func (f PodFilter) WithInitContainer(name string) PodFilter {
	return func(pod *corev1.Pod) bool {
		return f(pod) && slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == name })
	}
}

// Starting narrows f to the pods that are not ready yet, so that HoldUnready
// stalls a rollout and leaves the old pods serving.
func (f PodFilter) Starting() PodFilter {
	return func(pod *corev1.Pod) bool {
		return f(pod) && !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	}
}

type podState int

const (
	ready podState = iota
	unready
	initializing
	succeeded
	failed
	takenOver
	terminating
)

type rule struct {
	state  podState
	filter PodFilter
}

// HoldUnready keeps pods running but not ready, those that are ready now included.
// Like every rule it covers present and future pods until release is called, and
// where rules overlap the newest wins.
func (k *Kubelet) HoldUnready(pods PodFilter) (release func()) { return k.add(unready, pods) }

// HoldInInit keeps pods that have not started pending, in their first init container.
func (k *Kubelet) HoldInInit(pods PodFilter) (release func()) {
	return k.add(initializing, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending && pods(pod) })
}

// HoldTerminating keeps deleted pods in the API, as a slow shutdown does.
func (k *Kubelet) HoldTerminating(pods PodFilter) (release func()) { return k.add(terminating, pods) }

// Complete ends pods with success.
func (k *Kubelet) Complete(pods PodFilter) (release func()) { return k.add(succeeded, pods) }

// Fail ends pods with exit status 1.
func (k *Kubelet) Fail(pods PodFilter) (release func()) { return k.add(failed, pods) }

// TakeOver leaves the status of pods to the caller. They are still bound and deleted.
func (k *Kubelet) TakeOver(pods PodFilter) (release func()) { return k.add(takenOver, pods) }

func (k *Kubelet) add(state podState, pods PodFilter) (release func()) {
	added := &rule{state, pods}
	k.change(func() { k.rules = append(k.rules, added) })
	return func() {
		k.change(func() { k.rules = slices.DeleteFunc(k.rules, func(r *rule) bool { return r == added }) })
	}
}

func (k *Kubelet) change(edit func()) {
	k.mu.Lock()
	edit()
	k.mu.Unlock()
	k.Resync()
}

// Resync applies the rules to every pod again. Call it when a PodFilter's answer has changed while the pod has not.
func (k *Kubelet) Resync() {
	for _, key := range k.pods.ListKeys() {
		k.queue.Add(key)
	}
}

// wantedState returns the state that the rules want of pod, and whether it outlasts its deletion.
func (k *Kubelet) wantedState(pod *corev1.Pod) (want podState, staysTerminating bool) {
	k.mu.Lock()
	rules := slices.Clone(k.rules)
	k.mu.Unlock()
	for _, r := range rules {
		switch {
		case !r.filter(pod):
		case r.state == terminating:
			staysTerminating = true
		default:
			want = r.state
		}
	}
	return want, staysTerminating
}
