package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// sandbox starts a cluster, installs berth's chart, and leaves the cluster to the user until ctx ends.
func sandbox(ctx context.Context) error {
	pods := &berthPods{}
	network, err := openTunnel(ctx, pods.addressOf)
	if err != nil {
		return err
	}
	defer network.Close()
	return withCluster(ctx, network.apiServerArgs(), func(ctx context.Context, cluster *testcluster.Cluster) error {
		ctx, cancel := context.WithCancel(ctx)
		waitForEnd := pods.start(ctx, cluster)
		defer waitForEnd()
		defer cancel()
		return installAndWait(ctx, cluster)
	})
}

// installAndWait installs berth's chart, says how to reach the cluster, and returns when ctx ends.
func installAndWait(ctx context.Context, cluster *testcluster.Cluster) error {
	// Helm would wait for ever for a hook that never ends.
	cluster.Kubelet.Complete(func(pod *corev1.Pod) bool {
		ends := pod.Labels[batchv1.JobNameLabel] != "" || pod.Annotations["helm.sh/hook"] != ""
		return ends && pod.Status.Phase == corev1.PodRunning
	})
	bin, err := linkClients(ctx, cluster.Dir)
	if err != nil {
		return err
	}
	install := cluster.Helm(4, "install", "berth", testcluster.Path("charts/berth"), "--namespace", berthNamespace, "--create-namespace", "--wait")
	if err := install.Run(ctx).Err; err != nil {
		return err
	}
	if err := cluster.SyncWebhooks(ctx); err != nil {
		return err
	}

	fmt.Printf(`
berth is running, as the Helm release berth in the namespace berth-system. Jobs complete at once, and waits for network targets pass at once.
In another terminal, these two lines give you the cluster, with kubectl, helm and berth:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"

docs/start.md shows what to try. Ctrl-C stops the cluster and removes it.

`, quote(cluster.Kubeconfig), quote(bin))
	wait.Until(cluster.Kubelet.Resync, 5*time.Second, ctx.Done()) // A wait can end by time alone.
	return nil
}

// linkClients returns a new folder in dir that has kubectl, helm and the CLI under their usual names.
func linkClients(ctx context.Context, dir string) (string, error) {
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
	cli, err := testcluster.Build(ctx, "cmd/berth")
	if err != nil {
		return "", err
	}
	return bin, os.Symlink(cli, filepath.Join(bin, "berth"))
}
