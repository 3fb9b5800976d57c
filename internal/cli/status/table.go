package status

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/berth-project/berth/internal/cli/terminal"
)

// Table returns the status for people.
func (s *Status) Table(now time.Time) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = terminal.Escape(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if len(s.Releases) == 0 {
		row("No releases.")
	} else {
		row("NAMESPACE", "RELEASE", "KNOWN BY", "MODE", "STATE", "TIES", "NEXT")
	}
	for _, r := range s.Releases {
		row(r.Namespace, r.Name, r.IdentifiedBy, r.Mode, string(r.State), r.ties(), r.Next)
	}
	if len(s.Waiting) > 0 {
		row()
		row("NAMESPACE", "WAITING POD", "FOR", "ON", "BECAUSE")
	}
	for _, w := range s.Waiting {
		row(w.Namespace, w.Pod, duration.HumanDuration(now.Sub(w.Since)), w.Target, w.Reason)
	}
	fmt.Fprintf(table, "\nWebhook: %s. Keeper: %s.\n%s\n", s.Webhook, s.Keeper, s.leaving())
	_ = table.Flush() // A Builder does not fail.
	return text.String()
}

func (r *Release) ties() string {
	var ties []string
	if r.Pins > 0 {
		ties = append(ties, terminal.Count(r.Pins, "pin"))
	}
	if r.Narrowed > 0 {
		ties = append(ties, fmt.Sprint(r.Narrowed, " narrowed"))
	}
	if r.Waits > 0 {
		ties = append(ties, terminal.Count(r.Waits, "wait"))
	}
	return strings.Join(ties, ", ")
}

// leaving says that berth can go only after a look at every namespace.
func (s *Status) leaving() string {
	switch {
	case s.NeedsBerth:
		return "berth must stay: pods wait for its verdicts."
	case s.NeedsKeeper:
		return `Upgrades need berth or the keeper, until "berth eject" has freed the selectors.`
	case s.namespace != "":
		return "Nothing in namespace " + s.namespace + " depends on berth or the keeper."
	default:
		return "Nothing depends on berth or the keeper: both can go."
	}
}
