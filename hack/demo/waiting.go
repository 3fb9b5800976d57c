package main

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/pkg/wait"
	"github.com/berth-project/berth/pkg/wait/probe"
)

// stillWaiting stands in for the berth-wait container: it reports whether one of a
// pod's object targets lacks the controller's verdict that it is ready. Network
// targets pass, since simulated pods have no network.
func stillWaiting(pod *corev1.Pod) bool {
	verdict := wait.ParseVerdict(pod.Annotations[wait.StatusAnnotation], string(pod.UID))
	insists := len(verdict.Results) > 0 || pod.Annotations[wait.TimeoutAnnotation] != ""
	if !insists && time.Since(pod.CreationTimestamp.Time) > probe.Silence {
		return false
	}
	for _, container := range pod.Spec.InitContainers {
		if container.Name != wait.ContainerName {
			continue
		}
		targets, _ := wait.ParseArgs(container.Args)
		for _, target := range targets {
			if result, _ := verdict.Of(target); target.IsObject() && result.State != wait.Ready {
				return true
			}
		}
	}
	return false
}
