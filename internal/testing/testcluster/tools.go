package testcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// root is the nearest folder at or above the first working directory that has a go.mod.
var root = sync.OnceValue(func() string {
	start, _ := os.Getwd() // Without one, paths stay relative and the caller's error names them.
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return start
})

// Path returns the absolute form of a slash-separated path in the repository.
func Path(path string) string {
	return filepath.Join(root(), filepath.FromSlash(path))
}

// Tool returns the path of a program that "make tools" provides: etcd,
// kube-apiserver, kube-controller-manager, kubectl, helm3, helm4, kustomize,
// consul or promtool.
func Tool(name string) (string, error) {
	path := Path("bin/tools/" + name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is missing; run \"make tools\": %w", name, err)
	}
	return path, nil
}

// Build compiles a main package of the repository, such as "cmd/berth-wait", and returns the program's path.
// All tests share that path, since Go does not link again what is up to date there.
func Build(ctx context.Context, pkg string) (string, error) {
	source, err := os.Open(Path(pkg))
	if err != nil {
		return "", err
	}
	defer source.Close()
	if err := lock(source); err != nil { // Another test may be writing the program.
		return "", err
	}
	program := Path("bin/built/" + filepath.Base(pkg))
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./"+pkg)
	cmd.Dir = root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return program, nil
}
