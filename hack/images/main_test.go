package main

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

// describe stands in for the compiler: its "binary" says what was asked for.
func describe(_ context.Context, pkg string, platform v1.Platform, version string) ([]byte, error) {
	return fmt.Appendf(nil, "%s %s %s", pkg, platform, version), nil
}

func settingsFor(t *testing.T, env map[string]string) (settings, error) {
	t.Helper()
	chart := filepath.Join(t.TempDir(), "Chart.yaml")
	if err := os.WriteFile(chart, []byte("appVersion: 1.2.3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := readSettings(func(key string) string { return env[key] }, chart)
	s.archiveDir = t.TempDir()
	return s, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func checkImage(t *testing.T, img v1.Image, p program, platform v1.Platform, version string) {
	t.Helper()
	if err := validate.Image(img); err != nil {
		t.Fatal(err)
	}
	config := must(img.ConfigFile())
	if !config.Platform().Equals(platform) || config.Config.User != "65532:65532" {
		t.Errorf("%s for %s has platform %s and user %q", p.name, platform, config.Platform(), config.Config.User)
	}
	files := map[string][]byte{}
	r := tar.NewReader(mutate.Extract(img))
	for header, err := r.Next(); !errors.Is(err, io.EOF); header, err = r.Next() {
		files["/"+must(header, err).Name] = must(io.ReadAll(r))
	}
	if got, want := files[config.Config.Entrypoint[0]], must(describe(t.Context(), p.pkg, platform, version)); !bytes.Equal(got, want) {
		t.Errorf("the entrypoint is %q, want %q", got, want)
	}
	if got := x509.NewCertPool().AppendCertsFromPEM(files["/etc/ssl/certs/ca-certificates.crt"]); got != (p.name == "berth-wait") {
		t.Errorf("%s has public roots: %t", p.name, got)
	}
}

func TestArchivesAreNamedAsTheChartExpects(t *testing.T) {
	s := must(settingsFor(t, nil))
	if err := run(t.Context(), s, describe, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, p := range programs {
		for _, arch := range []string{"amd64", "arm64"} {
			open := func() (io.ReadCloser, error) { return os.Open(filepath.Join(s.archiveDir, p.name+"-"+arch+".tar")) }
			if got, want := must(tarball.LoadManifest(open))[0].RepoTags[0], "localhost/"+p.name+":1.2.3"; got != want {
				t.Errorf("the archive holds %s, want %s", got, want)
			}
			checkImage(t, must(tarball.Image(open, nil)), p, v1.Platform{OS: "linux", Architecture: arch}, "1.2.3")
		}
	}
}

func TestPushGivesOneRepeatableTagForAllPlatforms(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/platform"
	s := must(settingsFor(t, map[string]string{"REGISTRY": repository + "/", "VERSION": "v2"}))

	var first, second strings.Builder
	if err := errors.Join(run(t.Context(), s, describe, &first), run(t.Context(), s, describe, &second)); err != nil {
		t.Fatal(err)
	}
	if first.String() != second.String() {
		t.Errorf("the digests changed:\n%s\n%s", &first, &second)
	}
	for _, p := range programs {
		tag := must(name.NewTag(repository + "/" + p.name + ":v2"))
		if want := fmt.Sprintf("pushed %s@%s\n", tag, must(remote.Head(tag)).Digest); !strings.Contains(first.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &first)
		}
		for _, platform := range s.platforms {
			checkImage(t, must(remote.Image(tag, remote.WithPlatform(platform))), p, platform, "v2")
		}
	}
}

func TestFailedBuildPublishesNothing(t *testing.T) {
	s := must(settingsFor(t, nil))
	broken := errors.New("does not compile")
	err := run(t.Context(), s, func(_ context.Context, pkg string, _ v1.Platform, _ string) ([]byte, error) {
		if pkg == programs[len(programs)-1].pkg {
			return nil, broken
		}
		return []byte("binary"), nil
	}, io.Discard)
	if left := must(os.ReadDir(s.archiveDir)); !errors.Is(err, broken) || len(left) > 0 {
		t.Errorf("got error %v and archives %v", err, left)
	}
}

func TestBadSettingsAreRefusedBeforeCompiling(t *testing.T) {
	for _, tc := range []struct{ key, value, want string }{
		{"REGISTRY", "platform", "must start with a host"},
		{"REGISTRY", "https://registry.invalid", "no scheme"},
		{"REGISTRY", "registry.invalid/Platform", "registry.invalid/Platform/berth:1.2.3"},
		{"VERSION", "1.0+build", "localhost/berth:1.0+build"},
		{"VERSION", "1 -X main.x=y", "localhost/berth:1 -X"},
		{"PLATFORMS", "arm64", `PLATFORMS has "arm64"`},
		{"PLATFORMS", "linux/amd64,windows/amd64", `PLATFORMS has "windows/amd64"`},
	} {
		s, err := settingsFor(t, map[string]string{tc.key: tc.value})
		if err == nil {
			err = run(t.Context(), s, func(context.Context, string, v1.Platform, string) ([]byte, error) {
				return nil, errors.New("reached the compiler")
			}, io.Discard)
		}
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s=%s: got %v, want %q", tc.key, tc.value, err, tc.want)
		}
	}
}
