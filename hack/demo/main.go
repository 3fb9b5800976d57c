// Command demo shows berth at work on a local control plane, with real Helm and
// kubectl. With -sandbox it keeps that control plane up instead. "make demo" and
// "make sandbox" run it. Start with story.go, or with sandbox.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// waitImage is never pulled, since no container runs.
const waitImage = "--wait-image=berth-wait:demo"

func main() {
	keep := flag.Bool("sandbox", false, "keep the cluster up until Ctrl-C, and tell no story")
	flag.Parse()

	ctx, stop := testcluster.Interruptible()
	var err error
	if *keep {
		err = sandbox(ctx)
	} else {
		err = withCluster(ctx, nil, tellStory)
	}
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
	case interrupted:
		fmt.Fprintln(os.Stderr, "\nInterrupted. The cluster is gone.")
		os.Exit(130)
	default:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// withCluster runs a scene in a new cluster, and then removes the cluster.
func withCluster(ctx context.Context, apiServerArgs []string, scene func(context.Context, *testcluster.Cluster) error) error {
	fmt.Println("Starting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1 ...")
	cluster, err := testcluster.Start(ctx, testcluster.Options{MutatingPolicies: true, APIServerArgs: apiServerArgs})
	if err != nil {
		return err
	}
	fmt.Println("No container runs here: pod readiness is simulated. All else is real, and read from the cluster.")
	cluster.Kubelet.HoldInInit(stillWaiting)
	return errors.Join(scene(ctx, cluster), cluster.Stop())
}
