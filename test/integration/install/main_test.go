//go:build integration

// Package install tests the chart and config/ with real Helm, kustomize and promtool, and the
// server as they run it. A test whose webhooks cover the whole cluster is not parallel.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

var (
	cluster *testcluster.Cluster
	chart   = testcluster.Path("charts/berth")
	// app has the same selectors in every release.
	app = testcluster.Path("test/e2e/app")
)

func TestMain(m *testing.M) {
	testcluster.Main(m, func(_ context.Context, c *testcluster.Cluster) error {
		cluster = c
		return nil
	})
}

// template renders the chart with no cluster, as the release berth in berth-system.
func template(helm int, args ...string) testcluster.Command {
	return cluster.Helm(helm, append([]string{"template", "berth", chart, "--namespace=berth-system"}, args...)...)
}

// objects are manifests by "Kind/name".
type objects map[string]*unstructured.Unstructured

func parse(t *testing.T, manifests string) objects {
	t.Helper()
	all := objects{}
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return all
		}
		check(t, err)
		if object.Object != nil {
			all[object.GetKind()+"/"+object.GetName()] = &object
		}
	}
}

// typed fails on a field that T lacks.
func typed[T any](t *testing.T, all objects, key string) *T {
	t.Helper()
	if all[key] == nil {
		t.Fatalf("there is no %s", key)
	}
	var object T
	check(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(all[key].Object, &object, true))
	return &object
}

// installCRDs takes them from their own project's Go module, which stays out of berth's go.mod.
func installCRDs(t *testing.T, module string, files ...string) {
	t.Helper()
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", module)
	download.Dir = t.TempDir()
	output, err := download.Output()
	if err != nil {
		t.Fatalf("downloading %s: %v\n%s", module, err, output)
	}
	var downloaded struct{ Dir string }
	check(t, json.Unmarshal(output, &downloaded))
	var flags []string
	for _, file := range files {
		flags = append(flags, "--filename="+filepath.Join(downloaded.Dir, file))
	}
	cluster.Kubectl(slices.Concat([]string{"create"}, flags)...).Must(t)
	t.Cleanup(func() { cluster.Kubectl(slices.Concat([]string{"delete"}, flags)...).Must(t) })
	testcluster.Eventually(t, func() error {
		return cluster.Kubectl(slices.Concat([]string{"wait", "--for=condition=Established"}, flags)...).Run(t.Context()).Err
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t *testing.T, cmd testcluster.Command, words ...string) {
	t.Helper()
	result := cmd.Run(t.Context())
	if result.Err == nil {
		t.Fatalf("it succeeded; want a failure with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(result.Stderr, word) {
			t.Errorf("the failure lacks %q: %v", word, result.Err)
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(testcluster.Path(path))
	check(t, err)
	return string(text)
}

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
