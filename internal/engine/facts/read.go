package facts

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Moving reports whether a workload of a kind may yet make pods from an earlier template.
func Moving(kind string, metadata, spec, status gjson.Result) bool {
	observed := status.Get("observedGeneration")
	if observed.Exists() && observed.Int() < metadata.Get("generation").Int() {
		return true
	}
	differ := func(a, b string) bool { return status.Get(a).Raw != status.Get(b).Raw }
	switch kind {
	case "Deployment":
		return spec.Get("paused").Bool() || differ("replicas", "updatedReplicas")
	case "Rollout":
		return spec.Get("paused").Bool() || differ("stableRS", "currentPodHash")
	case "StatefulSet":
		// OnDelete makes every pod from the latest template, and may never record that it is done.
		return differ("currentRevision", "updateRevision") && spec.Get("updateStrategy.type").Str != "OnDelete"
	case "DaemonSet":
		return differ("desiredNumberScheduled", "updatedNumberScheduled")
	default:
		return false
	}
}

// Compared reports whether Terraform's Kubernetes provider has an object in its state. Its typed
// resources write as HashiCorp. kubernetes_manifest applies as Terraform, but so do the resources
// that only add a label or a variable to another tool's object.
func Compared(managedFields gjson.Result, selects bool) bool {
	if !strings.Contains(managedFields.Raw, `"HashiCorp"`) && !strings.Contains(managedFields.Raw, `"Terraform"`) {
		return false
	}
	whole := "fieldsV1.f:spec"
	if selects {
		whole += ".f:selector"
	}
	for _, entry := range managedFields.ForEach {
		switch entry.Get("manager").Str {
		case "HashiCorp":
			return true
		case "Terraform":
			if entry.Get(whole).Exists() {
				return true
			}
		}
	}
	return false
}

// The labels by which controllers tell one revision's pods from another's.
const (
	DeploymentHash = "pod-template-hash"
	SetHash        = "controller-revision-hash" // of a StatefulSet or DaemonSet
	RolloutHash    = "rollouts-pod-template-hash"
)

// MadeByWorkload reports whether a Pod has a label that a Deployment, StatefulSet or DaemonSet gives its pods.
func MadeByWorkload(label func(key string) (string, bool)) bool {
	_, ofDeployment := label(DeploymentHash)
	_, ofSet := label(SetHash)
	return ofDeployment || ofSet
}
