package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/berth-project/berth/internal/cli/deploy"
	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/cli/terminal"
	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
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
		Short: "Tell what the webhook would do to a deploy",
		Long: `Lay a release's manifests over the cluster in Helm's order, with the namespace's mode and levels,
and print each change, rollout, warning and refusal. It only reads. Give --mode, --rule and
--pin-selectors the values that the webhook has.

The exit status is 0 if the deploy would be admitted, 1 if it would be refused, and 2 on an error.`,
		Example:           `  helm template blue ./chart -n shop | berth plan --release blue -n shop -f -`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.release, "release", "", "the release's `NAME`")
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "the `PATH` of its manifests: a file, or - for standard input")
	flags.StringVar((*string)(&g.policy.Mode), "mode", string(validate.ModeEnforce), "the mode of a namespace that has no "+validate.ModeLabel+" label")
	flags.BoolVar(&g.policy.PinSelectors, "pin-selectors", true, "whether the webhook adds the label to the selectors of new workloads")
	g.addRuleFlag(cmd)
	c.output = addOutputFlag(cmd, "table", "json")
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command, _ []string) error {
	owner := release.Named(c.release)
	if !owner.Known() || len(c.files) == 0 {
		return errors.New("name the release with --release, and its manifests with -f")
	}
	manifests, err := c.readManifests(cmd)
	if err != nil {
		return err
	}
	live := inventory.New(c.policy.LabelKey)
	if err := c.readCluster(cmd, live, manifests.Namespaces()); err != nil {
		return err
	}
	for _, u := range live.Unreadable {
		if !u.Kind.Optional || manifests.Has(u.Kind) {
			return fmt.Errorf("a plan must see the whole namespace, but %s", u)
		}
	}
	warnOfUnreadable(cmd, live)
	policies, err := c.readPolicies(cmd, manifests.Namespaces())
	if err != nil {
		return err
	}
	result, err := deploy.Run(owner, manifests.Items, live, policies)
	if err != nil {
		return err
	}
	if c.output.value == "json" {
		err = report.Encode(cmd.OutOrStdout(), result)
	} else {
		err = write(cmd, report.Plan(terminal.StyleOf(cmd.OutOrStdout()), result))
	}
	if err == nil && result.Refused() {
		return errRefused
	}
	return err
}

func (c *planCommand) readManifests(cmd *cobra.Command) (*inventory.Manifests, error) {
	namespace, err := c.namespace(true)
	if err != nil {
		return nil, err
	}
	manifests := &inventory.Manifests{Namespace: namespace, LabelKey: c.policy.LabelKey}
	loader := manifest.Loader{Stdin: cmd.InOrStdin()}
	for _, path := range c.files {
		files, err := loader.Load(path)
		if err != nil {
			return nil, err
		}
		// An empty pipe is what a failed "helm template" leaves, and must not pass a gate.
		if !slices.ContainsFunc(files, func(f *manifest.File) bool { return len(f.Objects) > 0 }) {
			return nil, fmt.Errorf("-f %s holds no objects", path)
		}
		for _, f := range files {
			if err := manifests.Add(f, release.Release{}); err != nil {
				return nil, err
			}
		}
	}
	c.warnOfSplitNamespace(cmd, manifests)
	return manifests, nil
}

// readPolicies fails on a Namespace that it may not read: a guess at the mode could pass a gate.
func (c *planCommand) readPolicies(cmd *cobra.Command, namespaces []string) (map[string]engine.Policy, error) {
	cluster, err := c.connect()
	if err != nil {
		return nil, err
	}
	policies := map[string]engine.Policy{}
	for _, name := range namespaces {
		settings, err := cluster.Settings(cmd.Context(), name)
		if apierrors.IsNotFound(err) {
			warn(cmd, "there is no namespace "+name+", so it is taken to be new")
		} else if err != nil {
			return nil, fmt.Errorf("reading the mode and levels of namespace %s: %w", name, err)
		}
		policy, label := c.policy, settings[name].Mode
		policy.Rules = settings[name].Rules
		if mode, err := validate.ParseMode(label); err == nil {
			policy.Mode = mode
		} else if label != "" {
			warn(cmd, fmt.Sprintf("namespace %s is in the default mode, %s, because of its label %s: %v", name, policy.Mode, validate.ModeLabel, err))
		}
		policies[name] = policy
	}
	return policies, nil
}
