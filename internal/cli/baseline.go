package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/cli/report"
)

// baseline is the value of --baseline. Set reads the file at once, so that a bad file fails the command before the audit starts.
type baseline struct {
	path     string
	findings *judge.Baseline
}

func addBaselineFlag(cmd *cobra.Command) *baseline {
	b := &baseline{}
	cmd.Flags().Var(b, "baseline", "a `FILE` with the output of an earlier -o json, whose findings do not fail this run")
	return b
}

func (b *baseline) String() string { return b.path }

func (b *baseline) Type() string { return "file" }

func (b *baseline) Set(path string) (err error) {
	b.path = path
	b.findings, err = judge.ReadBaseline(path)
	return err
}

func (b *baseline) given() bool { return b.path != "" }

// mark marks the known findings and returns the others. It tells standard error how many are
// known and which are gone, whatever the format.
func (b *baseline) mark(cmd *cobra.Command, findings []judge.Finding) []judge.Finding {
	if !b.given() {
		return findings
	}
	gone := b.findings.Mark(findings)
	fresh := slices.DeleteFunc(slices.Clone(findings), func(f judge.Finding) bool { return f.Known })
	total := func(findings []judge.Finding) (n int) {
		for _, f := range findings {
			n += 1 + f.More
		}
		return n
	}
	tell(cmd, report.Cyan, "baseline", fmt.Sprintf("%d known, %d new, %d gone", total(findings)-total(fresh), total(fresh), len(gone)))
	for _, f := range gone {
		tell(cmd, report.Green, "gone", fmt.Sprintf("%s in %s: %s, %s", f.Rule, f.Identity().Within, report.ObjectName(f.Selector), report.ObjectName(f.Pods)))
	}
	return fresh
}
