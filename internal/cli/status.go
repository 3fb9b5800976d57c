package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/live"
	"github.com/berth-project/berth/internal/cli/report"
)

func newStatus(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show which releases are isolated, and what depends on berth",
		Long: `List the releases, each with one of these states:

  isolated    Its Services and PodDisruptionBudgets can reach only its own pods.
  problem     It is isolated, but a Service has no ready pod, a workload gets no traffic, or an autoscaler is misled.
  exposed     No selector reaches another release today, but one might after a second install.
  unstamped   A selector has berth's label, and the release's pods or their template lack that label.
  crossing    A selector reaches another release's pods.
  broken      A selector has no pods because of berth's label.

The command changes nothing. To find out whether the webhook answers, it sends the dry run of a Service.`,
		Example: `  berth status -n shop
  berth status -A -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var all bool
	addAllNamespacesFlag(cmd, &all)
	output := addOutputFlag(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, namespace, err := g.liveCluster(cmd)
		if err != nil {
			return err
		}
		if all {
			namespace = ""
		}
		s, err := live.ReadStatus(cmd.Context(), cluster, namespace)
		if err != nil {
			return err
		}
		if output.value == "table" {
			return write(cmd, report.Status(s, time.Now()))
		}
		return report.Encode(cmd.OutOrStdout(), s)
	}
	return cmd
}
