package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/audit"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/cli/terminal"
)

func newAudit(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find selectors that reach another release's pods",
		Long: `Judge a cluster, manifests, or both together by the webhook's rules. Objects are judged
as they are written: nothing is stamped or narrowed first.

The exit status is 0 if nothing would be refused, 1 if something would, and 2 on an error.`,
		Example: `  berth audit -A
  berth audit -f red=rendered/red -f blue=rendered/blue -o sarif
  helm template blue ./chart | berth audit -f blue=- --live -n shop`,
	}
	g.addRuleFlag(cmd)
	in, output := newInput(cmd, g), addOutputFlag(cmd, "table", "json", "sarif")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		inv, manifests, err := in.load(cmd)
		if err != nil {
			return err
		}
		findings := audit.Run(inv, manifests.Clashes, g.policy)
		switch out := cmd.OutOrStdout(); output.value {
		case "json":
			err = report.JSON(out, findings)
		case "sarif":
			err = report.SARIF(out, findings, strings.Fields(cmd.Root().Version)[0])
		default:
			style := terminal.StyleOf(out)
			err = write(cmd, report.Table(style, findings)+report.Summary(style, findings, inv.Len(), inv.Index.Namespaces()))
		}
		if output.value != "table" {
			warnOfUnreadable(cmd, inv)
		}
		// Two renders of one chart would otherwise pass without a word.
		if n := inv.UnownedManifests(); n > 0 {
			warn(cmd, "no release is named on "+terminal.Count(n, "object")+
				", and a collision needs two releases; say whose the manifests are with -f RELEASE=PATH")
		}
		return verdict(findings, err)
	}
	return cmd
}

func verdict(findings []audit.Finding, err error) error {
	if err == nil && audit.Refused(findings) {
		return errRefused
	}
	return err
}
