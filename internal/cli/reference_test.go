package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/berth-project/berth/internal/testing/manual"
)

const cliPage = "../../docs/cli.md"

func TestReferenceOfCommands(t *testing.T) {
	root := newRoot()
	root.InitDefaultCompletionCmd()
	commands := manual.NewTable("Command", "What it does")
	for _, cmd := range root.Commands() {
		commands.Add(fmt.Sprintf("[`berth %s`](#%[1]s)", cmd.Name()), cmd.Short+".")
		manual.Generated(t, cliPage, "command "+cmd.Name(), entryOf(cmd))
	}
	manual.Generated(t, cliPage, "table of commands", commands.String())
	manual.Generated(t, cliPage, "flags of every command", manual.Flags(root.PersistentFlags()))
}

// entryOf returns a command's help as Markdown.
func entryOf(cmd *cobra.Command) string {
	parts := []string{"## " + cmd.Name(), "```text\n" + cmd.UseLine() + "\n```", descriptionOf(cmd)}
	if cmd.Example != "" {
		parts = append(parts, "```sh\n"+strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n")+"\n```")
	}
	if cmd.LocalFlags().HasAvailableFlags() {
		parts = append(parts, manual.Flags(cmd.LocalFlags()))
	}
	return strings.Join(parts, "\n\n")
}

var (
	indentedTerm = regexp.MustCompile(`(?m)^  (\w+) +`)
	flagOrPath   = regexp.MustCompile(`\B--?[a-z][-a-z]*|ci/\*-values\.yaml`)
)

func descriptionOf(cmd *cobra.Command) string {
	if cmd.Long == "" || cmd.HasSubCommands() {
		return cmd.Short + "."
	}
	return flagOrPath.ReplaceAllString(indentedTerm.ReplaceAllString(cmd.Long, "- `$1`: "), "`$0`")
}
