package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/explain"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/pkg/object"
)

func newExplain(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [KIND/NAME]",
		Short: "Say why a Service has no traffic, or the wrong pods",
		Long: `Follow a request from an Ingress or HTTPRoute to its Service, the selector, the pods and what those pods wait for.
The answer ends with the cause and the next command to run.

KIND is a Service, an Ingress, an HTTPRoute, a workload or a Pod, spelt as for kubectl.
With no argument, the command lists each Service that has no ready endpoint.

The command only reads. The role "view" is enough, and berth need not be installed.
The exit status is 0 if traffic flows to the right pods, 1 if it does not, and 2 if berth cannot tell.`,
		Example: `  berth explain svc/web -n shop
  berth explain ingress shop -o json
  berth explain -A`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: completeKind,
	}
	var all bool
	addAllNamespacesFlag(cmd, &all)
	output := addOutputFlag(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return g.listEmptyServices(cmd, all, output.value)
		}
		if all {
			return flagError{errors.New("--all-namespaces is for the list of Services; give the namespace of one object with --namespace")}
		}
		subject, err := explain.ParseSubject(args)
		if err != nil {
			return err
		}
		return g.explainOne(cmd, subject, output.value)
	}
	return cmd
}

func completeKind(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return explain.KindNames(), cobra.ShellCompDirectiveNoFileComp
}

func (g *globals) explainOne(cmd *cobra.Command, subject object.Ref, format string) error {
	cluster, namespace, err := g.clusterToExplain(cmd)
	if err != nil {
		return err
	}
	subject.Namespace = namespace
	explanation, err := cluster.Explain(cmd.Context(), subject)
	if err != nil {
		return err
	}
	if err := writeTextOrJSON(cmd, format, explanation); err != nil {
		return err
	}
	switch explanation.Traffic {
	case explain.Flows:
		return nil
	case explain.Broken:
		return errRefused
	default:
		return errIncomplete
	}
}

func (g *globals) listEmptyServices(cmd *cobra.Command, all bool, format string) error {
	cluster, namespace, err := g.clusterToExplain(cmd)
	if err != nil {
		return err
	}
	if all {
		namespace = ""
	}
	list, err := cluster.ListEmptyServices(cmd.Context(), namespace)
	if err != nil {
		return err
	}
	if err := writeTextOrJSON(cmd, format, list); err != nil {
		return err
	}
	if len(list.Services) > 0 {
		return errRefused
	}
	return nil
}

func writeTextOrJSON(cmd *cobra.Command, format string, result interface{ Draw(report.Style) string }) error {
	if format == "json" {
		return report.Encode(cmd.OutOrStdout(), result)
	}
	return write(cmd, result.Draw(report.StyleOf(cmd.OutOrStdout())))
}

// clusterToExplain also returns the namespace of the flag or the context.
func (g *globals) clusterToExplain(cmd *cobra.Command) (*explain.Cluster, string, error) {
	client, err := g.connect()
	if err != nil {
		return nil, "", err
	}
	if err := g.readPolicy(cmd); err != nil {
		return nil, "", err
	}
	cluster := &explain.Cluster{Client: client, Policy: g.policy, PolicyForbidden: g.install.PolicyForbidden}
	if g.install.Published != nil {
		cluster.Served = g.install.Published.ServedNamespaces
	}
	// A command that is pasted must reach the cluster that was explained. Flags that hold credentials are never printed.
	for _, name := range []string{"kubeconfig", "context", "cluster"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			cluster.ConnectionFlags = append(cluster.ConnectionFlags, "--"+name+"="+flag.Value.String())
		}
	}
	namespace, err := g.namespace(true)
	return cluster, namespace, err
}
