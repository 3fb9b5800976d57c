package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/pkg/validate"
)

func newMap(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "map",
		Short: "Show who selects whose pods and who waits for whom",
		Long: `Draw each release's Services, PodDisruptionBudgets, NetworkPolicies and workloads, with the pods that they select
and the targets that they wait for. A selector that reaches another release is marked.

The command takes the same input as "berth audit".`,
		Example: `  berth map -n shop
  berth map -f red=red.yaml -f blue=blue.yaml -o mermaid`,
	}
	in := newInput(cmd, g)
	output := addOutputFlag(cmd, "tree", "mermaid")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		inv, read, err := in.readAll(cmd)
		if err != nil {
			return err
		}
		for _, fault := range read.Faults {
			tell(cmd, report.Red, "error", in.hide(fault.Error()))
		}
		if len(read.Faults) > 0 {
			return errIncomplete
		}
		if len(inv.Separate) > 0 {
			example := cmp.Or(inv.Separate[0].Root, in.hide(inv.Separate[0].Cluster), "the files of an application that was not checked")
			warn(cmd, fmt.Sprintf("left out %s, such as %s: name one with -f", report.Count(len(inv.Separate), "separate kustomization"), example))
		}
		warnOfUnreadable(cmd, inv)
		return drawMap(cmd, judge.NewMap(inv.Index, g.policy, inv.Document, in.hide), output.value)
	}
	return cmd
}

func drawMap(cmd *cobra.Command, m judge.Map, format string) (err error) {
	if format == "mermaid" {
		err = write(cmd, report.Mermaid(m))
	} else {
		err = write(cmd, report.Tree(report.StyleOf(cmd.OutOrStdout()), m))
	}
	for _, namespace := range m {
		if namespace.StoppedEarly {
			tell(cmd, report.Red, "error", fmt.Sprintf("namespace %s has more than %d findings of one rule, so berth stopped early: not every crossing is marked", namespace.Name, validate.MaxFindingsPerRule))
			err = cmp.Or(err, errIncomplete)
		}
	}
	return err
}
