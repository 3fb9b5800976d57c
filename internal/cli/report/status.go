package report

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/berth-project/berth/internal/cli/live"
)

// Status gives each release a row, and each pod that waits.
func Status(s *live.Status, now time.Time) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = Escape(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if len(s.Releases) == 0 {
		row("No releases.")
	} else {
		row("NAMESPACE", "RELEASE", "KNOWN BY", "MODE", "STATE", "TIES", "NEXT")
	}
	for _, r := range s.Releases {
		row(r.Namespace, r.Name, r.IdentifiedBy, r.Mode, string(r.State), tiesOf(r), r.Next)
	}
	if len(s.Waiting) > 0 {
		row()
		row("NAMESPACE", "WAITING POD", "FOR", "ON", "BECAUSE")
	}
	for _, w := range s.Waiting {
		row(w.Namespace, w.Pod, duration.HumanDuration(now.Sub(w.Since)), w.Target, w.Reason)
	}
	if len(s.Problems) > 0 {
		row()
		row("NAMESPACE", "PROBLEM")
	}
	for _, p := range s.Problems {
		row(p.Namespace, p.Message)
	}
	fmt.Fprintf(table, "\nWebhook: %s. Keeper: %s.\n%s\n", webhookState(s), s.Keeper, whatDependsOnBerth(s))
	_ = table.Flush() // A Builder does not fail.
	return text.String()
}

// tiesOf counts the objects of a release that depend on berth, for the column TIES.
func tiesOf(r *live.Release) string {
	var ties []string
	if r.Pins > 0 {
		ties = append(ties, Count(r.Pins, "pin"))
	}
	if r.Narrowed > 0 {
		ties = append(ties, fmt.Sprint(r.Narrowed, " narrowed"))
	}
	if r.Waits > 0 {
		ties = append(ties, Count(r.Waits, "wait"))
	}
	return strings.Join(ties, ", ")
}

// whatDependsOnBerth says whether berth can be uninstalled. It says yes only if every namespace has been read.
func whatDependsOnBerth(s *live.Status) string {
	switch {
	case s.NeedsBerth:
		return "berth must stay: pods wait for its verdicts."
	case len(s.Leftovers) > 0:
		return "Upgrades of your releases need berth or the keeper.\n" + Escape(strings.Join(s.Leftovers, " "))
	case s.NeedsKeeper:
		return `Some selectors have berth's label. If you ever uninstall berth, run "berth eject" first.`
	case s.Namespace != "":
		return "Nothing in namespace " + s.Namespace + " depends on berth or the keeper."
	default:
		return "Nothing depends on berth or the keeper: both can go."
	}
}

func webhookState(s *live.Status) string {
	switch {
	case s.WebhookAnswers == live.DoesNotAnswer:
		return "registered, but it does not answer; look at berth's pods"
	case s.WebhookAnswers == live.DoesAnswer:
		return string(live.Present)
	case s.Webhook == live.Present:
		return "present, but not asked whether it answers"
	default:
		return string(s.Webhook)
	}
}
