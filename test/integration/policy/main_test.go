//go:build integration

// Package policy_test tests what docs/policy.md describes, on a real control plane.
package policy_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

var (
	cluster *testcluster.Cluster
	server  *testcluster.Berth
	// bin holds berth, helm and kubectl.
	bin   string
	hello = testcluster.Path("examples/hello-world")
)

func TestMain(m *testing.M) {
	testcluster.Main(m, func(ctx context.Context, c *testcluster.Cluster) error {
		cluster, bin = c, filepath.Join(c.Dir, "bin")
		cli, err := testcluster.Build(ctx, "cmd/berth")
		if err != nil {
			return err
		}
		for name, program := range map[string]string{"berth": cli, "helm": testcluster.Path("bin/tools/helm4"), "kubectl": testcluster.Path("bin/tools/kubectl")} {
			if err := errors.Join(os.MkdirAll(bin, 0o700), os.Symlink(program, filepath.Join(bin, name))); err != nil {
				return err
			}
		}
		if err := installReportAPI(ctx); err != nil {
			return err
		}
		return installBerth(ctx)
	})
}

func installReportAPI(ctx context.Context) error {
	crd, err := moduleFile(ctx, "github.com/openreports/reports-api", "config/crd/openreports.io_reports.yaml")
	if err == nil {
		err = cluster.Kubectl("create", "--filename="+crd).Run(ctx).Err
	}
	if err != nil {
		return err
	}
	return testcluster.Poll(ctx, func() error { return cluster.Kubectl("get", "reports.openreports.io").Run(ctx).Err })
}

// installBerth runs the server with the rights that the chart gives it.
func installBerth(ctx context.Context) error {
	rbac := cluster.Kubectl("apply", "--filename="+testcluster.Path("config/namespace/manifests.yaml"), "--filename="+testcluster.Path("config/rbac/manifests.yaml"))
	if err := rbac.Run(ctx).Err; err != nil {
		return err
	}
	kubeconfig, err := cluster.KubeconfigFor(ctx, "berth-system", "berth")
	if err != nil {
		return err
	}
	server, err = cluster.StartBerth(ctx, testcluster.BerthOptions{Kubeconfig: kubeconfig})
	if err != nil {
		return err
	}
	_, err = cluster.RegisterBerth(ctx, server.Addr)
	return err
}

// moduleFile returns the path of a file in a module of go.mod.
func moduleFile(ctx context.Context, module, file string) (string, error) {
	dir, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", module, err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), file), nil
}

func berth(args ...string) testcluster.Command {
	return cluster.Command(filepath.Join(bin, "berth"), args...)
}

func apply(ns *testcluster.Namespace, o fixture.Object, flags ...string) testcluster.Command {
	return ns.Kubectl(append([]string{"apply", "--filename=-"}, flags...)...).Stdin(fixture.Manifests(o))
}

// outcome returns an error unless a command ends with the status, and prints each of the texts.
func outcome(t *testing.T, cmd testcluster.Command, status int, texts ...string) error {
	result := cmd.Run(t.Context())
	output := result.Stderr + result.Stdout
	for _, text := range texts {
		if !strings.Contains(output, text) {
			return fmt.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
	if result.ExitCode != status {
		return fmt.Errorf("exit status %d, want %d:\n%s", result.ExitCode, status, output)
	}
	return nil
}

func want(t *testing.T, cmd testcluster.Command, status int, texts ...string) {
	t.Helper()
	check(t, outcome(t, cmd, status, texts...))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inDays(n int) string { return time.Now().UTC().AddDate(0, 0, n).Format(time.DateOnly) }

func policyPage(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(testcluster.Path("docs/policy.md"))
	check(t, err)
	return string(text)
}
