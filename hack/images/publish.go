package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// A release is one tag, with an image for each platform.
type release struct {
	tag      name.Tag
	variants []variant
}

type variant struct {
	platform v1.Platform
	image    v1.Image
}

// save writes one archive for each platform, since that is all that "docker load" and "kind load" take.
func (r release) save(dir string, out io.Writer) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, v := range r.variants {
		archive := filepath.Join(dir, fmt.Sprintf("%s-%s.tar", path.Base(r.tag.RepositoryStr()), v.platform.Architecture))
		if err := tarball.WriteToFile(archive, r.tag, v.image); err != nil {
			return fmt.Errorf("write %s: %w", archive, err)
		}
		_, _ = fmt.Fprintf(out, "wrote %s to %s\n", r.tag, archive)
	}
	return nil
}

// push uses the credentials that "docker login" or "podman login" left.
func (r release) push(ctx context.Context, out io.Writer) error {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, v := range r.variants {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: v.image, Descriptor: v1.Descriptor{Platform: &v.platform}})
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(r.tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("push %s: %w", r.tag, err)
	}
	_, _ = fmt.Fprintf(out, "pushed %s@%s\n", r.tag, digest)
	return nil
}
