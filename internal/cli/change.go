package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/live"
	"github.com/berth-project/berth/internal/cli/report"
)

// change is a plan for a namespace, which can be shown and then carried out.
type change interface {
	Lines() []string
	// HasSteps reports whether Run has something to do.
	HasSteps() bool
	// HasObstacles reports whether there is something that Run cannot do.
	HasObstacles() bool
	Run(ctx context.Context, timeout time.Duration, say func(line string)) error
}

// planner returns the plan for a namespace.
type planner func(ctx context.Context, c *live.Cluster, scope live.Scope) (change, error)

// changeCommand is what adopt and eject have in common.
type changeCommand struct {
	*globals
	plan          planner
	allNamespaces bool
	yes           bool
	timeout       time.Duration
}

// planThenRun makes cmd print a plan for each namespace, and with --yes carry the plans out.
func planThenRun(cmd *cobra.Command, g *globals, plan planner) {
	c := &changeCommand{globals: g, plan: plan}
	addAllNamespacesFlag(cmd, &c.allNamespaces)
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "carry out the plan")
	cmd.Flags().DurationVar(&c.timeout, "timeout", 10*time.Minute, "how long to wait for each step")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = c.run
}

func (c *changeCommand) run(cmd *cobra.Command, releases []string) error {
	if c.timeout <= 0 {
		return fmt.Errorf("--timeout must be more than 0, not %s", c.timeout)
	}
	cluster, namespace, err := c.liveCluster(cmd)
	if err != nil {
		return err
	}
	if !c.allNamespaces {
		return c.runIn(cmd, cluster, []live.Scope{{Namespace: namespace, Releases: releases}})
	}
	scopes, err := cluster.Scopes(cmd.Context(), releases)
	if err != nil {
		return err
	}
	if len(scopes) == 0 {
		return write(cmd, "There is nothing to do: no release is in a namespace where berth is on, or has berth's label in a selector.\n")
	}
	return c.runIn(cmd, cluster, scopes)
}

// runIn plans each namespace only when its turn comes, since the namespace before it may take long.
func (c *changeCommand) runIn(cmd *cobra.Command, cluster *live.Cluster, scopes []live.Scope) error {
	var hasSteps, hasObstacles bool
	for _, scope := range scopes {
		plan, err := c.plan(cmd.Context(), cluster, scope)
		if err != nil {
			return err
		}
		if err := c.carryOut(cmd, plan); err != nil {
			return err
		}
		hasSteps = hasSteps || plan.HasSteps()
		hasObstacles = hasObstacles || plan.HasObstacles()
	}
	if hasSteps && !c.yes {
		if err := write(cmd, "\nNothing was changed. Add --yes to do this.\n"); err != nil {
			return err
		}
	}
	if hasObstacles {
		return errRefused
	}
	return nil
}

// carryOut prints a plan, and with --yes runs it.
func (c *changeCommand) carryOut(cmd *cobra.Command, p change) error {
	for _, line := range p.Lines() {
		if err := write(cmd, report.Escape(line)+"\n"); err != nil {
			return err
		}
	}
	if !p.HasSteps() || !c.yes {
		return nil
	}
	// Progress that cannot be shown is no reason to stop half-way.
	say := func(line string) { _ = write(cmd, report.Escape(line)+"\n") }
	say("")
	return p.Run(cmd.Context(), c.timeout, say)
}
