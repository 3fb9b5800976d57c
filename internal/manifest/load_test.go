package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFolders(t *testing.T) {
	writeFiles(t, map[string]string{
		"app/a.yaml": service, "app/deep/b.YML": pod, "app/c.json": podJSON,
		"app/values.yaml": "replicas: 2\n", "app/README.md": "# {{", "app/.git/x.yaml": "{{",
	})
	var got []string
	loader := Loader{Skipped: func(path string) { got = append(got, "skipped "+filepath.ToSlash(path)) }}
	files, err := loader.Load("app")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		got = append(got, filepath.ToSlash(f.Objects[0].File))
	}
	if diff := cmp.Diff([]string{"skipped app/values.yaml", "app/a.yaml", "app/c.json", "app/deep/b.YML"}, got); diff != "" {
		t.Error(diff)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLoadErrors(t *testing.T) {
	writeFiles(t, map[string]string{"mixed/a.yaml": service + "---\nreplicas: 2\n", "values.yaml": "replicas: 2\n", "empty/README": "", "huge.yaml": ""})
	if err := os.Truncate("huge.yaml", MaxInput+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"mixed":       "a.yaml:9: this is not a Kubernetes object",
		"values.yaml": "values.yaml:1: this is not a Kubernetes object",
		"empty":       "empty holds no .yaml, .yml or .json file",
		"absent.yaml": "open absent.yaml",
		"huge.yaml":   "huge.yaml: the input is over 256 MiB",
		"-":           "<stdin>: the input is over 256 MiB",
	} {
		loader := Loader{Stdin: endless{}}
		if path == "-" {
			loader.size = MaxInput - 1000 // as after other files
		}
		if _, err := loader.Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}
