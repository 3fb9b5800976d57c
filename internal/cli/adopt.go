package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/live"
)

func newAdopt(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt [RELEASE...]",
		Short: "Isolate releases that were running before berth",
		Long: `Restart the workloads whose pods lack berth's label, and then add that label to the selectors of their Services
and PodDisruptionBudgets. The command takes one release at a time. With no names, it takes every release.

Without --yes, the command prints its plan and changes nothing. If it is interrupted, run it again.
It needs berth's webhook, in any mode but off, and does not change the namespace's mode.

The exit status is 1 if the plan has something that berth cannot do, and 2 if a step fails.`,
		Example: `  berth adopt -n shop
  berth adopt -n shop red --yes
  berth adopt -A`,
	}
	downtime := cmd.Flags().Bool("allow-downtime", false, "restart a workload even if that stops all the pods of a Service at once")
	planThenRun(cmd, g, func(ctx context.Context, c *live.Cluster, scope live.Scope) (change, error) {
		return live.PlanAdoption(ctx, c, scope, *downtime)
	})
	return cmd
}
