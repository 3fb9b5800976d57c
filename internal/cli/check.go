package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/internal/render"
)

type checkCommand struct {
	*globals
	renderer    *render.Renderer
	output      *format
	baseline    *baseline
	strict      *bool
	upgradeFrom *string
}

func newCheck(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check CHART|FOLDER [flags] [-- helm arguments]",
		Short: "Tell whether a Helm chart is safe to install twice, and to upgrade",
		Long: `Render a chart with your helm as two releases, alpha and bravo, in one namespace. The command reports
selectors that reach the other release and names that clash, and says which template needs which line.
It needs no cluster.

berth also tries the chart in a second namespace, at a later version, and with each of its ci/*-values.yaml.
If you name a folder, berth checks all the charts in that folder.

The exit status is 0 if every chart is safe, 1 if a chart is not, and 2 on an error or if no workload was rendered.`,
		Example: `  berth check ./chart
  berth check ./chart --upgrade-from wiki-1.4.0.tgz
  berth check repo/wiki --fetch -- --version 2.1.0 --set metrics.enabled=true`,
		Args: func(cmd *cobra.Command, args []string) error {
			charts := cmd.ArgsLenAtDash()
			if charts < 0 {
				charts = len(args)
			}
			if charts == 1 {
				return nil
			}
			return errors.New("name one chart or folder, and put any arguments for helm behind --")
		},
	}
	g.addRuleFlag(cmd)
	c := checkCommand{
		globals:     g,
		renderer:    newRenderer(cmd, &manifest.Loader{}),
		output:      addOutputFlag(cmd, "table", "json", "sarif"),
		baseline:    addBaselineFlag(cmd),
		strict:      addStrictFlag(cmd),
		upgradeFrom: cmd.Flags().String("upgrade-from", "", "also try the upgrade from `OLD`, the folder or archive of an earlier version of the chart"),
	}
	cmd.RunE = c.run
	return cmd
}

func (c checkCommand) run(cmd *cobra.Command, args []string) error {
	namespace, err := c.namespace(false)
	if err != nil {
		return err
	}
	charts, isFolder, err := render.FindCharts(args[0], args[1:])
	if err != nil {
		return err
	}
	result := judge.NewChartCheck(c.policy)
	if result.UpgradeFrom, err = c.earlierVersion(cmd, isFolder); err != nil {
		return err
	}
	for i, chart := range charts {
		err := withRenderer(cmd, c.renderer, func(ctx context.Context) error {
			showProgress(cmd, fmt.Sprintf("Checking chart %d of %d, %s", i+1, len(charts), chart))
			result.Add(ctx, c.renderer, render.Release{Chart: chart, UserArgs: args[1:], Namespace: namespace})
			return nil
		})
		if err != nil {
			return err
		}
	}
	if !isFolder && len(result.Charts) == 0 && len(result.Faults) > 0 {
		return result.Faults[0]
	}
	for _, warning := range report.CheckWarnings(result) {
		warn(cmd, warning)
	}
	fresh := c.baseline.mark(cmd, result.Findings)
	out := cmd.OutOrStdout()
	switch c.output.value {
	case "json":
		err = report.Encode(out, result)
	case "sarif":
		err = report.SARIF(out, report.Run{Findings: result.Findings, Gaps: result.Gaps, HasBaseline: c.baseline.given(), Version: shortVersion(cmd)})
	default:
		text := report.Check(report.StyleOf(out), fresh, result)
		if isFolder || len(result.Charts) == 0 {
			text += fmt.Sprintf("Checked %d of %s.\n", len(result.Charts), report.Count(len(charts), "chart"))
		}
		err = write(cmd, text)
	}
	return c.exitError(result, isFolder, refusalIn(fresh, err))
}

// earlierVersion returns the chart that --upgrade-from names, or nil.
func (c checkCommand) earlierVersion(cmd *cobra.Command, isFolder bool) (*render.Chart, error) {
	if !cmd.Flags().Changed("upgrade-from") {
		return nil, nil
	}
	if _, err := os.Stat(*c.upgradeFrom); err != nil {
		return nil, fmt.Errorf("--upgrade-from takes the folder or the archive of a chart: %w", err)
	}
	charts, oldIsFolder, err := render.FindCharts(*c.upgradeFrom, nil)
	if err != nil {
		return nil, fmt.Errorf("--upgrade-from: %w", err)
	}
	if isFolder || oldIsFolder {
		return nil, errors.New("--upgrade-from compares two versions of one chart, so name one chart on each side")
	}
	return &charts[0], nil
}

// exitError decides the exit status. refusal is the result of refusalIn.
func (c checkCommand) exitError(result *judge.ChartCheck, isFolder bool, refusal error) error {
	hasGaps := len(result.Gaps) > 0
	switch {
	case *c.strict && hasGaps:
		return errIncomplete
	case refusal != nil:
		return refusal
	case len(result.Faults) > 0:
		return errIncomplete // Helm failed.
	case len(result.Charts) == 0:
		return errIncomplete // Nothing was checked.
	case hasGaps && !isFolder:
		return errIncomplete // Only a folder may pass with some charts that need a download or render no workload.
	}
	return nil
}
