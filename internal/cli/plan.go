package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/cli/live"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/release"
)

type planCommand struct {
	*globals
	release string
	files   []string
	output  *format
}

func newPlan(g *globals) *cobra.Command {
	c := planCommand{globals: g}
	cmd := &cobra.Command{
		Use:   "plan --release NAME -f PATH",
		Short: "Tell what a deploy would do to traffic, and whether berth would admit it",
		Long: `Work out what would happen if you deployed a release's manifests to the cluster, in Helm's order. The command
prints each write, and the workloads that each Service and PodDisruptionBudget would gain and lose. It only reads.

Give it all the manifests of the release, because it counts an object that they lack as deleted.

The exit status is 1 if the deploy would be refused, change a field that cannot change, leave a
selector with no pods, or wait for ever. The status is 2 on an error.`,
		Example:           `  helm template blue ./chart -n shop | berth plan --release blue -n shop -f -`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.release, "release", "", "the release's `NAME`")
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "read the manifests from `PATH`, which is a file, or - for standard input; may be repeated")
	g.addModeFlag(cmd)
	flags.BoolVar(&g.policy.PinSelectors, "pin-selectors", false, "assume that the webhook adds berth's label to the selectors of new workloads")
	g.addRuleFlag(cmd)
	c.output = addOutputFlag(cmd, "table", "json")
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command, _ []string) error {
	owner := release.Named(c.release)
	if !owner.Known() || len(c.files) == 0 {
		return errors.New("name the release with --release, and its manifests with -f")
	}
	if err := c.readPolicy(cmd); err != nil {
		return err
	}
	manifests, err := c.readManifests(cmd)
	if err != nil {
		return err
	}
	cluster, err := c.readNamespacesOf(cmd, manifests, "a plan must see the whole namespace")
	if err != nil {
		return err
	}
	if err := checkNamespacesAreRead(cmd, manifests, cluster); err != nil {
		return err
	}
	if c.policyIsHidden() && !cmd.Flags().Changed("mode") {
		return errors.New("berth is installed, and a plan under another policy than the cluster's could pass a deploy that is refused. " +
			"Have the chart's policyReaders list you, or give the policy with --mode and --rule")
	}
	result, err := judge.PlanDeploy(owner, manifests, cluster, c.policy, c.absence(cmd))
	if err != nil {
		return err
	}
	if c.output.value == "json" {
		err = report.Encode(cmd.OutOrStdout(), result)
	} else {
		err = write(cmd, report.Plan(report.StyleOf(cmd.OutOrStdout()), result))
	}
	if err != nil {
		return err
	}
	if result.Refused() || result.Harms() {
		return errRefused
	}
	return nil
}

// checkNamespacesAreRead fails if a namespace of the manifests exists and could not be read. A guess at its mode could pass a gate.
func checkNamespacesAreRead(cmd *cobra.Command, manifests *inventory.Manifests, cluster *inventory.Inventory) error {
	for _, name := range manifests.Namespaces() {
		err := cluster.Unread[name]
		if apierrors.IsNotFound(err) {
			warn(cmd, "there is no namespace "+name+", so it is taken to be new")
		} else if err != nil {
			return fmt.Errorf("reading the mode and levels of namespace %s: %w", name, err)
		}
	}
	return nil
}

// absence says what the cluster does with a write that the webhook does not see.
// With --mode, the user asks about a berth that is yet to be installed, so the webhook is taken to be there.
func (c *planCommand) absence(cmd *cobra.Command) judge.Absence {
	absence := judge.Absence{WebhookIsGone: c.install.Webhook == live.Absent && !cmd.Flags().Changed("mode")}
	switch {
	case c.install.KeeperRepairs:
		absence.Keeper = judge.KeeperRepairs
	case c.install.Keeper == live.Absent:
		absence.Keeper = judge.NoKeeper
	}
	return absence
}

func (c *planCommand) readManifests(cmd *cobra.Command) (*inventory.Manifests, error) {
	manifests, err := c.newManifests(true)
	if err != nil {
		return nil, err
	}
	loader := manifest.Loader{Stdin: cmd.InOrStdin()}
	for _, path := range c.files {
		file, err := loader.Load(path)
		if err != nil {
			return nil, err
		}
		// An empty pipe is what a failed "helm template" leaves, and must not pass a gate.
		if len(file.Objects) == 0 {
			return nil, fmt.Errorf("-f %s holds no objects", path)
		}
		if err := manifests.Add(file, release.Release{}); err != nil {
			return nil, err
		}
	}
	c.warnOfSplitNamespace(cmd, manifests)
	return manifests, nil
}
