package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/cli/report"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// maxListed is how many lines or names of one sort are shown. The others are counted.
const maxListed = 5

// printable is fmt.Sprintf for text that may come from the cluster. It escapes whatever a terminal would act on.
func printable(format string, args ...any) string { return report.Escape(fmt.Sprintf(format, args...)) }

// inParentheses returns the messages of a condition or an Event as one short remark, or "" if all are empty.
func inParentheses(messages ...string) string {
	const maxLength = 300
	messages = slices.DeleteFunc(messages, func(message string) bool { return message == "" })
	text := []rune(strings.Join(strings.Fields(strings.Join(messages, ": ")), " "))
	if len(text) == 0 {
		return ""
	}
	if len(text) > maxLength {
		text = append(text[:maxLength], '…')
	}
	return " (" + string(text) + ")"
}

// listOf joins the first few names, and counts the rest.
func listOf(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

// shorten keeps the first few lines, those about a fault before the others, and counts the rest.
func shorten(steps []Step, thing string) []Step {
	if len(steps) <= maxListed+1 {
		return steps
	}
	order := []State{Problem, Warning, OK, Neutral}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State)) })
	return append(steps[:maxListed], newStep(Neutral, "and %d more %ss", len(steps)-maxListed, thing))
}

func withRelease(name string, r release.Release) string {
	if !r.Known() {
		return name + " (no release)"
	}
	return fmt.Sprintf("%s (release %s)", name, r)
}

// command returns a command in this namespace, which is safe to paste into a POSIX shell.
func (ns *namespace) command(words ...string) string {
	words = slices.Concat(words, []string{"-n", ns.name}, ns.cluster.ConnectionFlags)
	for i, word := range words {
		words[i] = shellQuote(report.Escape(word))
	}
	return strings.Join(words, " ")
}

func (ns *namespace) describeCommand(ref object.Ref) string {
	return ns.command("kubectl", "describe", argumentOf(ref))
}

// argumentOf puts the kind first, so that no name can be taken for a flag.
func argumentOf(ref object.Ref) string { return strings.ToLower(ref.Kind.Name) + "/" + ref.Name }

var needsNoQuotes = regexp.MustCompile(`^[\w./-][\w./=,:@-]*$`)

func shellQuote(word string) string {
	if needsNoQuotes.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// firstWarning returns the text of the first warning in a tree that has no further warning below it, or "".
func (s Step) firstWarning() string {
	for _, below := range s.Steps {
		if text := below.firstWarning(); text != "" {
			return text
		}
	}
	if s.State == Warning {
		return strings.TrimSuffix(s.Text, ".")
	}
	return ""
}
