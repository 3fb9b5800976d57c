package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/gitops"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

// input is the flags that say what audit and map look at.
type input struct {
	*globals
	files  []string
	loader *manifest.Loader
	reader *gitops.Reader
	live   bool
	all    bool
	// auditOnlyKinds are the further kinds to read from a cluster, unless their rule is off.
	auditOnlyKinds []*object.Kind
}

func newInput(cmd *cobra.Command, g *globals) *input {
	in := &input{globals: g, loader: &manifest.Loader{}}
	in.reader = &gitops.Reader{Renderer: newRenderer(cmd, in.loader), Progress: func(text string) { showProgress(cmd, text) }}
	flags := cmd.Flags()
	flags.StringArrayVarP(&in.files, "filename", "f", nil, "read manifests from `[RELEASE=]PATH`, which is a file, a folder, or - for standard input; may be repeated")
	flags.StringArrayVar(&in.reader.Exclude, "exclude", nil, "in a folder, skip the files and folders that match `GLOB`; may be repeated")
	flags.StringArrayVar(&in.reader.RepoURLs, "repo-url", nil, "take the sources at `URL` to be this repository, as in a fork or a mirror; may be repeated")
	flags.BoolVar(&in.live, "live", false, "read the cluster too; each manifest takes the place of the live object of its name")
	addAllNamespacesFlag(cmd, &in.all)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: give each path its own -f, or name the folder", args[0])
		}
		return nil
	}
	return in
}

// readAll reads the cluster, the manifests or both. A bad file in a folder is no error: it is among the Faults of the Sources.
func (in *input) readAll(cmd *cobra.Command) (*inventory.Inventory, *inventory.Sources, error) {
	live := in.live || len(in.files) == 0
	if live {
		if err := in.readPolicy(cmd); err != nil {
			return nil, nil, err
		}
	}
	together, err := in.newManifests(live)
	if err != nil {
		return nil, nil, err
	}
	read := &inventory.Sources{Together: together}
	if err := in.readFiles(cmd, read); err != nil {
		return nil, nil, err
	}
	inv := inventory.New(in.policy.LabelKey)
	if live {
		if err := in.readLive(cmd, inv, read); err != nil {
			return nil, nil, err
		}
	}
	inv.AddSources(read)
	return inv, read, nil
}

// readLive reads the namespaces that the manifests are for, or else those that the flags name.
func (in *input) readLive(cmd *cobra.Command, inv *inventory.Inventory, read *inventory.Sources) error {
	namespaces := read.Namespaces()
	if in.all {
		namespaces = []string{""}
	} else if len(namespaces) == 0 {
		namespaces = []string{read.Together.Namespace}
	}
	if err := in.readCluster(cmd, inv, in.kinds(), namespaces); err != nil {
		return err
	}
	if len(inv.Index.Namespaces()) == 0 && len(in.files) == 0 && !in.all {
		warn(cmd, "found no selectors or pods in namespace "+read.Together.Namespace)
	}
	return nil
}

// hide masks the text from Secrets that has gone into the objects. All that is printed of them must pass through it.
func (in *input) hide(text string) string { return in.reader.Secrets.Hide(text) }

// kinds returns the kinds to read from a cluster.
func (in *input) kinds() []*object.Kind {
	kinds := object.Kinds()
	for _, kind := range in.auditOnlyKinds {
		rule := validate.RuleMonitor
		if kind == object.Autoscaler {
			rule = validate.RuleAutoscaler
		}
		if in.policy.Levels[rule] != validate.Off {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (in *input) readFiles(cmd *cobra.Command, read *inventory.Sources) error {
	for _, glob := range in.reader.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("--exclude %q is not a valid glob", glob)
		}
	}
	in.loader.Stdin = cmd.InOrStdin()
	readStdin := false
	for _, arg := range in.files {
		owner, path, err := splitSource(arg)
		if err != nil {
			return err
		}
		if path == "-" && readStdin {
			return errors.New("standard input can be read only once")
		}
		readStdin = readStdin || path == "-"
		before := read.Objects
		if err := in.readPath(cmd, read, path, owner); err != nil {
			return err
		}
		// An empty pipe is what a failed "helm template" leaves, and must not pass for a clean audit.
		if read.Objects == before {
			warn(cmd, "-f "+arg+" holds no objects")
		}
	}
	for i := range read.Gaps {
		gap := &read.Gaps[i]
		gap.Application = in.hide(gap.Application)
		gap.Cluster = in.hide(gap.Cluster)
		gap.Reason = in.hide(gap.Reason)
	}
	for _, warning := range report.Skipped(read) {
		warn(cmd, warning)
	}
	if warning := in.splitNamespaceWarning(read.Together); warning != "" {
		warn(cmd, in.hide(warning))
	}
	return nil
}

// readPath reads one argument of -f, and follows what its deploy tools' objects deploy.
func (in *input) readPath(cmd *cobra.Command, read *inventory.Sources, path string, owner release.Release) error {
	if path != "-" && isFolder(path) {
		return withRenderer(cmd, in.reader.Renderer, func(ctx context.Context) error {
			folder, err := in.reader.ReadFolder(ctx, path)
			if err == nil {
				read.AddFolder(folder, path, owner)
			}
			return err
		})
	}
	showProgress(cmd, "Reading "+path)
	file, err := in.loader.Load(path)
	showProgress(cmd, "")
	if err != nil {
		return err
	}
	return withRenderer(cmd, in.reader.Renderer, func(ctx context.Context) error {
		folder, err := in.reader.FollowFile(ctx, file)
		if err != nil {
			return err
		}
		return read.AddFile(folder, owner)
	})
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// splitSource reads [RELEASE=]PATH. A path that exists is a path, whatever its name.
func splitSource(arg string) (release.Release, string, error) {
	name, path, found := strings.Cut(arg, "=")
	if _, err := os.Stat(arg); err == nil || !found {
		return release.Release{}, arg, nil
	}
	owner := release.Named(name)
	if owner.Known() && path != "" {
		return owner, path, nil
	}
	return release.Release{}, "", fmt.Errorf("-f %q: expected RELEASE=PATH", arg)
}
