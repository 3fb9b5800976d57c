package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/live"
)

func newEject(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eject [RELEASE...]",
		Short: "Free a namespace, or some of its releases, from berth",
		Long: `Switch berth off in a namespace, and put each selector back as its author wrote it. No pod restarts.
If you name releases, berth frees only those, and stays on for the others in a mode that adds no label.

A workload whose own selector has berth's label is saved to a file, deleted without its pods, and created again.
So if the command is interrupted, run it again as the same user on the same machine.

Without --yes, the command prints its plan and changes nothing.

If leaving would do harm, the command changes nothing, and the exit status is 1. The status is 2 if a step fails.`,
		Example: `  berth eject -n shop
  berth eject -n shop red --yes
  berth eject -A --yes`,
	}
	crossing := cmd.Flags().Bool("allow-crossing", false, "take berth's label out of a selector even if the selector will then reach another release")
	planThenRun(cmd, g, func(ctx context.Context, c *live.Cluster, scope live.Scope) (change, error) {
		return live.PlanEjection(ctx, c, scope, *crossing)
	})
	return cmd
}
