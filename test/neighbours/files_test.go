//go:build neighbours

package neighbours_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

// tool returns the path of a program in bin/tools.
func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := testcluster.Tool(name)
	if err != nil {
		t.Fatalf(`"make neighbours" installs %s: %v`, name, err)
	}
	return path
}

// write creates or replaces a file, and makes its folder.
func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// writeChart makes dir a chart that renders these objects.
func writeChart(t *testing.T, dir string, objects ...fixture.Object) {
	t.Helper()
	write(t, filepath.Join(dir, "Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}")
	write(t, filepath.Join(dir, "templates/all.yaml"), fixture.Manifests(objects...))
}
