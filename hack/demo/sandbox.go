package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// sandbox installs berth and leaves the cluster to the user until ctx ends.
func sandbox(ctx context.Context, cluster *testcluster.Cluster) error {
	berth, err := cluster.InstallBerth(ctx, waitImage)
	if err != nil {
		return err
	}
	// Helm would wait for ever for a hook that never ends.
	cluster.Kubelet.Complete(func(pod *corev1.Pod) bool {
		ends := pod.Labels[batchv1.JobNameLabel] != "" || pod.Annotations["helm.sh/hook"] != ""
		return ends && pod.Status.Phase == corev1.PodRunning
	})
	bin, err := linkClients(cluster.Dir)
	if err != nil {
		return err
	}

	fmt.Printf(`
berth is running. Jobs complete at once, and waits for network targets pass at once.
In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"
  helm install webapp1 %[3]s
  helm install webapp2 %[3]s
  kubectl get services,endpointslices -o wide

berth's log:     %s
berth's metrics: http://%s/metrics

Ctrl-C stops the cluster and removes it.
`, quote(cluster.Kubeconfig), quote(bin), quote(testcluster.Path(chart)), berth.LogFile(), berth.MetricsAddr)

	select {
	case <-ctx.Done():
		return nil
	case <-berth.Done():
		return fmt.Errorf("berth has ended:\n%s", berth.Log())
	}
}

// linkClients returns a new folder in dir that has kubectl and helm under their usual names.
func linkClients(dir string) (string, error) {
	bin := filepath.Join(dir, "bin")
	if err := os.Mkdir(bin, 0o700); err != nil {
		return "", err
	}
	for name, tool := range tools {
		path, err := testcluster.Tool(tool)
		if err != nil {
			return "", err
		}
		if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
			return "", err
		}
	}
	return bin, nil
}
