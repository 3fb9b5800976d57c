package testcluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ArgsOf returns a container's arguments with its variables expanded, as the kubelet passes them.
func ArgsOf(container corev1.Container) []string {
	args := slices.Clone(container.Args)
	for i := range args {
		for _, variable := range container.Env {
			args[i] = strings.ReplaceAll(args[i], "$("+variable.Name+")", variable.Value)
		}
	}
	return args
}

// BerthArgsOf returns the arguments of the chart's container for [BerthOptions], without those that only hold inside a pod.
func BerthArgsOf(container corev1.Container) []string {
	return slices.DeleteFunc(ArgsOf(container), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains([]string{"--port", "--cert-dir", "--metrics-bind-address", "--health-probe-bind-address"}, name)
	})
}
