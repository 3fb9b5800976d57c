// Package cli is the berth command: flags and wiring. The work is done by the packages that it calls.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/internal/render"
	"github.com/berth-project/berth/internal/version"
)

// errRefused ends a command whose report, already written, holds a refusal.
var errRefused = errors.New("something would be refused")

// errIncomplete ends a command that has reported on all but some bad files, and named those.
var errIncomplete = errors.New("not everything could be checked")

// Main runs the command line, and returns 0 if nothing would be refused, 1 if something would,
// and 2 on an error.
func Main() int {
	render.RunIfWorker()
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), 2<<30)) // What the largest input needs, with little garbage.
	root := newRoot()
	switch program := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"); program {
	case "kubectl-berth":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl berth"}
	case "kubectl_complete-berth": // what kubectl runs to complete a plugin's arguments
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	switch cmd, err := root.ExecuteC(); {
	case err == nil:
		return 0
	case errors.Is(err, errRefused):
		return 1
	case errors.Is(err, errIncomplete):
		return 2
	default:
		tellError(cmd, err)
		return 2
	}
}

// flagError is a mistake in the flags of the command line.
type flagError struct{ error }

func tellError(cmd *cobra.Command, err error) {
	message, advice := err.Error(), ""
	if _, ok := errors.AsType[flagError](err); ok {
		advice = fmt.Sprintf("See %q.", cmd.CommandPath()+" --help")
	} else if !cmd.HasParent() { // cobra lists the commands that a mistyped one may be.
		message, advice, _ = strings.Cut(message, "\n\n")
	}
	tell(cmd, report.Red, "error", message)
	if advice != "" {
		cmd.PrintErrln(strings.TrimSpace(advice))
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "berth",
		Short: "Keep the releases in one Kubernetes namespace out of each other's way",
		Long: `berth finds Services and other selectors that reach the pods of the wrong release, and helps you fix them.
A release is one installed copy of an application, such as a Helm release.

This command applies the same rules as berth's webhook. Only "adopt" needs that webhook to be installed,
and only "adopt" and "eject" change anything in a cluster.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("berth {{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return flagError{err} })
	g := newGlobals(root)
	root.AddCommand(newAudit(g), newPlan(g), newCheck(g), newStamp(g), newMap(g), newExplain(g), newStatus(g), newAdopt(g), newEject(g), &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return write(cmd, "berth "+root.Version+"\n") },
	})
	return root
}

// write fails if standard output does, so that a cut-off result never ends with status 0.
func write(cmd *cobra.Command, text string) error {
	_, err := fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}

func warn(cmd *cobra.Command, message string) { tell(cmd, report.Yellow, "warning", message) }

// tell writes one line, whatever the message has. A CI system takes some lines of a log for commands.
func tell(cmd *cobra.Command, color report.Color, kind, message string) {
	cmd.PrintErrln(report.StyleOf(cmd.ErrOrStderr()).Paint(color, kind+":"), report.Escape(strings.TrimSpace(message)))
}

// showProgress writes over the last line of a terminal. With "" it clears that.
func showProgress(cmd *cobra.Command, text string) {
	if report.IsTerminal(cmd.ErrOrStderr()) {
		cmd.PrintErrf("\r%-70.70s\r", report.Escape(text))
	}
}
