package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Chart is what to render, with the user's helm.
type Chart struct {
	Ref string
	// Args go to "helm template". A namespace among them wins over Namespace.
	Args      []string
	Namespace string
}

// In returns the namespace that the chart is rendered for.
func (c Chart) In() string {
	flags := pflag.NewFlagSet("helm", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	namespace := flags.StringP("namespace", "n", c.Namespace, "")
	flags.StringP("values", "f", "", "") // or the n of -fname.yaml would be taken for a flag
	_ = flags.Parse(c.Args)              // helm reports what is wrong with them
	return *namespace
}

// Render runs "helm template".
func (c Chart) Render(ctx context.Context, release string) (*File, error) {
	args := slices.Concat([]string{"template", release, c.Ref, "--namespace", c.In()}, c.Args)
	var stderr bytes.Buffer
	helm := exec.CommandContext(ctx, "helm", args...) //nolint:gosec // The user's own arguments, and no shell.
	helm.Stderr = &stderr
	out, err := helm.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New(`check renders the chart with "helm", which is not on the PATH`)
	case err != nil:
		return nil, fmt.Errorf("helm %s: %w\n%s", strings.Join(args[:3], " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return Parse("<helm template "+release+">", out)
}
