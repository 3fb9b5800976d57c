//go:build integration

// Package tools_test runs hack/tools.sh on a bare machine, against a mirror on loopback.
package tools_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// program returns a script that reports a version.
func program(version string) []byte { return []byte("#!/bin/sh\necho 'Version: v" + version + "'\n") }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func only(path, version string) fs.FS {
	return fstest.MapFS{path: {Data: program(version), Mode: 0o755}}
}

func tarball(t *testing.T, files fs.FS) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	check(t, archive.AddFS(files))
	check(t, archive.Close())
	check(t, compressed.Close())
	return out.Bytes()
}

func zipped(t *testing.T, files fs.FS) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	check(t, archive.AddFS(files))
	check(t, archive.Close())
	return out.Bytes()
}

// machine is a clone on a Linux with no package manager and none of the tools.
type machine struct {
	t         *testing.T
	dir       string
	published map[string][]byte
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, dir: t.TempDir(), published: map[string][]byte{}}
	script, err := os.ReadFile(testcluster.Path("hack/tools.sh"))
	check(t, err)
	m.write("hack/tools.sh", script)
	m.write("path/uname", []byte("#!/bin/sh\nif [ $1 = -s ]; then echo Linux; else echo aarch64; fi\n"))
	for name := range strings.FieldsSeq("awk bash chmod curl dirname env find gzip ln mkdir mktemp mv rm sha256sum shasum tar tr unzip") {
		if path, err := exec.LookPath(name); err == nil {
			check(t, os.Symlink(path, filepath.Join(m.dir, "path", name)))
		}
	}
	return m
}

func (m *machine) write(path string, content []byte) {
	path = filepath.Join(m.dir, path)
	check(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(m.t, os.WriteFile(path, content, 0o755))
}

// publish serves a download, and beside it a checksum file in which %x is its sum.
func (m *machine) publish(dir, file string, content []byte, sums, format string) {
	m.published[dir+file] = content
	m.published[dir+sums] = fmt.Appendf(nil, format, sha256.Sum256(content))
}

func (m *machine) get(tools ...string) testcluster.Result {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, ok := m.published[r.URL.Path[1:]]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(content)
	}))
	defer mirror.Close()
	return testcluster.NewCommand(m.dir, m.dir+"/hack/tools.sh", tools...).
		Env("PATH="+m.dir+"/path", "KUBEBUILDER_ASSETS="+m.dir+"/assets", "TOOLS_MIRROR="+mirror.URL).Run(m.t.Context())
}

func (m *machine) wantTool(name, version string) {
	m.t.Helper()
	if got, err := os.ReadFile(filepath.Join(m.dir, "bin/tools", name)); !bytes.Equal(got, program(version)) {
		m.t.Errorf("%s is %q (%v), want version %s", name, got, err, version)
	}
}

const kubectlDir = "dl.k8s.io/release/v1.34.3/bin/linux/arm64/"

func TestDownloadsAreUnpackedAndKept(t *testing.T) {
	m := newMachine(t)
	m.publish(kubectlDir, "kubectl", program("1.34.3"), "kubectl.sha256", "%x")
	m.publish("get.helm.sh/", "helm-v4.2.0-linux-arm64.tar.gz", tarball(t, only("linux-arm64/helm", "4.2.0")),
		"helm-v4.2.0-linux-arm64.tar.gz.sha256sum", "%x  helm-v4.2.0-linux-arm64.tar.gz\n")
	m.publish("releases.hashicorp.com/consul/1.7.3/", "consul_1.7.3_linux_arm64.zip", zipped(t, only("consul", "1.7.3")),
		"consul_1.7.3_SHA256SUMS", "00  consul_1.7.3_linux_amd64.zip\n%x  consul_1.7.3_linux_arm64.zip\n")
	check(t, m.get("kubectl", "helm4", "consul").Err)

	clear(m.published)
	if again := m.get("kubectl", "helm4", "consul"); again.Err != nil || again.Stderr != "" {
		t.Errorf("the second run was not silent: %+v", again)
	}
	m.wantTool("kubectl", "1.34.3")
	m.wantTool("helm4", "4.2.0")
	m.wantTool("consul", "1.7.3")
}

func TestTheMachinesProgramsAreUsedIfTheyFit(t *testing.T) {
	m := newMachine(t)
	m.write("assets/etcd", program("3.6.4"))
	m.write("path/helm", program("3.19.2"))
	m.write("path/kubectl", program("1.29.0"))
	m.publish(kubectlDir, "kubectl", program("1.34.3"), "kubectl.sha256", "%x")
	check(t, m.get("etcd", "helm3", "kubectl").Err)
	m.wantTool("etcd", "3.6.4")
	m.wantTool("helm3", "3.19.2")
	m.wantTool("kubectl", "1.34.3")
}

func TestACondaPackageNeedNotReportItsVersion(t *testing.T) {
	m := newMachine(t)
	m.write("package", program("(devel) built with go1.26.2"))
	m.write("path/micromamba", []byte(`#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && mv "$HOME/package" "$2/bin/golangci-lint"
`))
	check(t, m.get("golangci-lint").Err)
	if again := m.get("golangci-lint"); again.Err != nil || again.Stderr != "" {
		t.Errorf("the second run was not silent: %+v", again)
	}
	m.wantTool("golangci-lint", "(devel) built with go1.26.2")
}

func TestFailuresNameTheCauseAndInstallNothing(t *testing.T) {
	for _, test := range []struct{ name, tool, sums, want string }{
		{"wrong checksum", "kubectl", "0%x", "kubectl has the SHA-256"},
		{"no checksum", "kubectl", "%x  kubeadm\n", "has no checksum for kubectl"},
		{"not published", "kustomize", "%x", "cannot download"},
		{"only in conda-forge", "tofu", "%x", "install micromamba"},
		{"unknown", "kubelet", "%x", `unknown tool "kubelet"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := newMachine(t)
			m.publish(kubectlDir, "kubectl", program("1.34.3"), "kubectl.sha256", test.sums)
			if result := m.get(test.tool); result.ExitCode != 1 || !strings.Contains(result.Stderr, test.want) {
				t.Errorf("got %+v, want status 1 and %q", result, test.want)
			}
			if left, _ := os.ReadDir(filepath.Join(m.dir, "bin/tools")); len(left) > 0 {
				t.Errorf("bin/tools has %v", left)
			}
		})
	}
}
