package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

type stampCommand struct {
	*globals
	release string
	live    bool
	isNew   bool
}

func newStamp(g *globals) *cobra.Command {
	c := stampCommand{globals: g}
	cmd := &cobra.Command{
		Use:   "stamp --release NAME",
		Short: "Isolate a release in its manifests, as the webhook would",
		Long: `Read the manifests of one release from standard input, and write them to standard output as berth would store them.
Each object then names the release, and the pods and selectors have berth's label. Comments and the order of keys stay.

To change a selector safely, the command must know what is running. With --live it looks at the cluster, and then
changes no immutable selector, starts no rollout, and leaves no running pod out of its Service.
With --new you promise that no pod of the release runs without berth's label.`,
		Example: `  helm template red ./chart | berth stamp --release red --new | kubectl apply -f -
  helm template red ./chart | berth stamp --release red --live -n shop | kubectl apply -n shop -f -
  helm get manifest red -n shop | berth stamp --live -n shop | kubectl diff -n shop -f -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: stamp reads standard input, and takes the release as --release", args[0])
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.release, "release", "", "the release's `NAME`; with --live, the default is the name that the objects have in the cluster")
	cmd.Flags().BoolVar(&c.live, "live", false, "look at the cluster, and leave out any change that would harm what is running")
	cmd.Flags().BoolVar(&c.isNew, "new", false, "assume that the release is new, or that its pods have always had berth's label")
	cmd.MarkFlagsMutuallyExclusive("live", "new")
	cmd.Flags().BoolVar(&g.policy.PinSelectors, "pin-selectors", false, "add berth's label to the selectors of new workloads, which cannot be undone")
	return cmd
}

func (c *stampCommand) run(cmd *cobra.Command, _ []string) error {
	if c.live {
		if err := c.readPolicy(cmd); err != nil {
			return err
		}
	}
	stamper := judge.Stamper{
		Release:          release.Named(c.release),
		Live:             inventory.New(c.policy.LabelKey),
		Policy:           validate.Policy{Mode: validate.ModeEnforce, LabelKey: c.policy.LabelKey, PinSelectors: c.policy.PinSelectors},
		LiveStateUnknown: !c.live && !c.isNew,
		Warn:             func(message string) { warn(cmd, message) },
	}
	mayInfer := c.live && !cmd.Flags().Changed("release")
	if !stamper.Release.Known() && !mayInfer {
		return errors.New("name the release with --release")
	}
	if report.IsTerminal(cmd.InOrStdin()) {
		return errors.New("stamp reads manifests from standard input: pipe them in, or use < FILE")
	}
	manifests, err := c.newManifests(c.live)
	if err != nil {
		return err
	}
	file, err := (&manifest.Loader{Stdin: cmd.InOrStdin()}).Load("-")
	if err != nil {
		return err
	}
	if err := manifests.Add(file, release.Release{}); err != nil {
		return err
	}
	c.warnOfSplitNamespace(cmd, manifests)
	if c.live && len(manifests.Items) > 0 {
		if err := c.readLive(cmd, &stamper, manifests); err != nil {
			return err
		}
	}
	if err := stamper.Stamp(manifests.Items); err != nil {
		return err
	}
	text, err := file.Bytes()
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

// readLive gives the stamper the cluster's objects and, unless --release names it, the release.
// It fails wherever a running release could be mistaken for a new one.
func (c *stampCommand) readLive(cmd *cobra.Command, stamper *judge.Stamper, manifests *inventory.Manifests) (err error) {
	stamper.Live, err = c.readNamespacesOf(cmd, manifests, "--live must see all of the release")
	if err != nil {
		return err
	}
	// Helm does not tell a post-renderer its namespace, so the kubeconfig's namespace may be the wrong one.
	someNameNone := slices.ContainsFunc(manifests.Items, func(item *inventory.Item) bool { return item.Manifest.Namespace == "" })
	namespaceIsGuessed := someNameNone && *c.kube.Namespace == ""
	someAreStored := slices.ContainsFunc(manifests.Items, func(item *inventory.Item) bool { return stamper.Live.Get(item.Ref) != nil })
	if namespaceIsGuessed && !someAreStored {
		return fmt.Errorf("none of these objects is in namespace %s: pass the release's namespace with -n, or -n %[1]s if it is new there", manifests.Namespace)
	}

	if stamper.Release.Known() {
		return nil
	}
	releases := storedReleases(stamper.Live, manifests)
	if len(releases) != 1 {
		return fmt.Errorf("name the release with --release: the objects in the cluster name %s", report.Count(len(releases), "release"))
	}
	stamper.Release = releases[0]
	return nil
}

// storedReleases returns the releases that the manifests' objects belong to in the cluster.
func storedReleases(cluster *inventory.Inventory, manifests *inventory.Manifests) (releases []release.Release) {
	for _, item := range manifests.Items {
		stored := cluster.Get(item.Ref)
		if stored == nil || !stored.Claimed.Known() {
			continue
		}
		if !slices.Contains(releases, stored.Claimed) {
			releases = append(releases, stored.Claimed)
		}
	}
	return releases
}
