package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

type auditCommand struct {
	*input
	output   *format
	baseline *baseline
	strict   *bool
}

func newAudit(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find selectors that reach the wrong pods, or none",
		Long: `Check a cluster, manifests, or both together against berth's rules. With no -f, the command reads the cluster.

Manifests are judged as they are written, without the labels that the webhook would add. In a folder,
berth builds kustomizations, and follows Argo CD's and Flux's objects to their sources.

The exit status is 0 if no enforced rule is broken, 1 if one is, and 2 on an error or if nothing was checked.
A bad file in a folder is an error, but berth still audits the rest of the folder.`,
		Example: `  berth audit -A
  berth audit -f . --exclude testdata
  berth audit -f red=rendered/red -f blue=rendered/blue -o sarif
  helm template blue ./chart | berth audit -f blue=- --live -n shop`,
	}
	g.addRuleFlag(cmd)
	g.addModeFlag(cmd)
	c := auditCommand{
		input:    newInput(cmd, g),
		output:   addOutputFlag(cmd, "table", "json", "sarif"),
		baseline: addBaselineFlag(cmd),
		strict:   addStrictFlag(cmd),
	}
	cmd.RunE = c.run
	return cmd
}

func (c auditCommand) run(cmd *cobra.Command, _ []string) error {
	c.auditOnlyKinds = object.AuditOnlyKinds()
	inv, read, err := c.readAll(cmd)
	if err != nil {
		return err
	}
	showProgress(cmd, "Judging")
	findings := judge.Audit(inv, read.Together.Clashes, c.policy, c.baseline.findings)
	showProgress(cmd, "")
	judge.Hide(findings, c.hide)
	c.warnOfInput(cmd, inv, read)
	fresh := c.baseline.mark(cmd, findings)
	gaps := c.gaps(cmd, inv, read)
	objects, namespaces := inv.Extent()
	out := cmd.OutOrStdout()
	switch c.output.value {
	case "json":
		err = report.JSON(out, findings, gaps)
	case "sarif":
		err = report.SARIF(out, report.Run{Findings: findings, Gaps: gaps, HasBaseline: c.baseline.given(), Version: shortVersion(cmd)})
	default:
		for i, name := range namespaces {
			namespaces[i] = c.hide(name)
		}
		style := report.StyleOf(out)
		err = write(cmd, report.Table(style, fresh)+report.Summary(style, fresh, objects, namespaces, report.Coverage(read)))
	}
	if c.output.value != "table" {
		warnOfUnreadable(cmd, inv)
		coverage := report.Coverage(read)
		if coverage != "" {
			cmd.PrintErrln(coverage)
		}
	}
	if *c.strict && len(gaps)+len(inv.Unreadable) > 0 {
		return errIncomplete
	}
	if err := refusalIn(fresh, err); err != nil {
		return err
	}
	checkedNothing := objects == 0 && len(c.files) > 0
	if checkedNothing || len(read.Faults)+len(inv.Cut) > 0 {
		return errIncomplete
	}
	return nil
}

// failures says where the audit stopped short, and which files are bad.
func (c auditCommand) failures(inv *inventory.Inventory, read *inventory.Sources) (messages []string) {
	for _, fault := range read.Faults {
		messages = append(messages, c.hide(fault.Error()))
	}
	for _, cut := range inv.Cut {
		messages = append(messages, c.hide(cut))
	}
	return messages
}

// warnOfInput says what is doubtful or bad in the input. Call it before the report, so that the summary is the last line.
func (c auditCommand) warnOfInput(cmd *cobra.Command, inv *inventory.Inventory, read *inventory.Sources) {
	// Two renders of one chart would otherwise pass without a word.
	if n := inv.Ambiguous(); n > 0 && c.policy.Level(validate.RuleUnownedOverlap) != validate.Enforce {
		warn(cmd, "several workloads are behind "+report.Count(n, "Service")+
			" with no release, which fails no audit, because a collision needs two releases; say whose the manifests are with -f RELEASE=PATH")
	}
	overwritten, example := inv.Overwritten()
	if overwritten > 0 && read.Folders {
		warn(cmd, fmt.Sprintf("skipped %s that a later one of the same name replaces, such as %s at %s:%d; audit variants one folder at a time",
			report.Count(overwritten, "object"), c.hide(example.String()), example.Manifest.File, example.Manifest.Line))
	}
	if apart := inv.LikelySideBySide(); apart != nil {
		warn(cmd, fmt.Sprintf("the kustomizations %s and %s both go to namespace %s, but were judged apart; if they are deployed side by side, give each its own -f",
			apart.First, apart.Second, c.hide(apart.Namespace)))
	}
	for _, failure := range c.failures(inv, read) {
		tell(cmd, report.Red, "error", failure)
	}
}

// gaps returns all that was not checked, apart from the kinds that the user may not list.
func (c auditCommand) gaps(cmd *cobra.Command, inv *inventory.Inventory, read *inventory.Sources) []manifest.Gap {
	gaps := read.Gaps
	for _, failure := range c.failures(inv, read) {
		gaps = append(gaps, manifest.Gap{Reason: failure})
	}
	if c.policyIsHidden() && !cmd.Flags().Changed("mode") {
		gaps = append(gaps, manifest.Gap{Reason: "the cluster's policy could not be read, so its levels were not applied"})
	}
	return gaps
}

// refusalIn returns errRefused if a finding would be refused. An error in writing the report comes first.
func refusalIn(findings []judge.Finding, writeErr error) error {
	if writeErr != nil {
		return writeErr
	}
	if judge.Refused(findings) {
		return errRefused
	}
	return nil
}

func shortVersion(cmd *cobra.Command) string { return strings.Fields(cmd.Root().Version)[0] }
