//go:build neighbours

// Package neighbours_test runs deploy tools against a real control plane with
// berth, or replays their writes where a tool is not run. "make neighbours"
// installs the tools and runs them, one at a time, inside loopback.sh.
package neighbours_test

import (
	"context"
	"testing"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

var cluster *testcluster.Cluster

func TestMain(m *testing.M) {
	testcluster.Main(m, func(ctx context.Context, c *testcluster.Cluster) error {
		cluster = c
		for _, verb := range [][]string{{"apply"}, {"wait", "--for=condition=Established"}} {
			if err := c.Kubectl(append(verb, "--filename=testdata/argo/crds.yaml")...).Run(ctx).Err; err != nil {
				return err
			}
		}
		_, err := c.InstallBerth(ctx)
		return err
	})
}
