//go:build integration

package waits

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// Every node pulls the program before a waiting pod can start.
func TestProgramIsSmallAndHasNoKubernetesClient(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "berth-wait")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", path, testcluster.Path("cmd/berth-wait"))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	file, err := os.Stat(path)
	check(t, err)
	if size := float64(file.Size()) / (1 << 20); size >= 15 {
		t.Errorf("berth-wait has %.1f MiB, want under 15", size)
	}
	info, err := buildinfo.ReadFile(path)
	check(t, err)
	for _, module := range info.Deps {
		if strings.Contains(module.Path, "k8s.io") {
			t.Errorf("berth-wait links %s", module.Path)
		}
	}
}
