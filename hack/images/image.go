package main

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is numeric so that the kubelet can check runAsNonRoot without a runAsUser, which OpenShift would refuse.
const user = "65532:65532"

// A program is one image: a static binary with no base image under it.
type program struct {
	name       string
	pkg        string
	entrypoint string
	// roots adds the public certificate authorities, for https targets.
	roots bool
}

var programs = []program{
	{name: "berth", pkg: "./cmd/webhook", entrypoint: "webhook"},
	{name: "berth-wait", pkg: "./cmd/berth-wait", entrypoint: "berth-wait", roots: true},
}

// A compiler returns the static binary of a main package.
type compiler func(ctx context.Context, pkg string, platform v1.Platform, version string) ([]byte, error)

func goBuild(ctx context.Context, pkg string, platform v1.Platform, version string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "berth-images")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	binary := filepath.Join(dir, "binary")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", binary,
		"-ldflags", "-s -w -X github.com/berth-project/berth/internal/version.Version="+version, pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compile %s for %s: %w\n%s", pkg, platform, err, output)
	}
	return os.ReadFile(binary)
}

// image records no time, so that the same source gives the same digest.
func (p program) image(binary []byte, platform v1.Platform, version string) (v1.Image, error) {
	files := []file{{p.entrypoint, 0o555, binary}}
	if p.roots {
		files = append(files, file{"etc/ssl/certs/ca-certificates.crt", 0o444, publicRoots()})
	}
	layer, err := layerOf(files)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       user,
			Entrypoint: []string{"/" + p.entrypoint},
			Labels: map[string]string{
				"org.opencontainers.image.title":    p.name,
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

type file struct {
	path    string
	mode    int64
	content []byte
}

func layerOf(files []file) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.path, Mode: f.mode, Size: int64(len(f.content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}

// publicRoots is Mozilla's trust store as PEM. It leaves out the roots that Mozilla trusts only
// up to a date, because PEM cannot carry that limit.
func publicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
