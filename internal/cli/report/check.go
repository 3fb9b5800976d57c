package report

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/validate"
)

// Check shows, chart by chart, the new findings, the lines that the templates need, and whether the chart is safe.
func Check(s Style, fresh []judge.Finding, result *judge.ChartCheck) string {
	var b strings.Builder
	for _, chart := range result.Charts {
		var body strings.Builder
		isOfChart := func(f judge.Finding) bool { return f.Chart == chart }
		color, conclusion := conclusionOn(chart, result)
		if allAreKnown := slices.ContainsFunc(result.Findings, isOfChart) && !slices.ContainsFunc(fresh, isOfChart); allAreKnown {
			color, conclusion = Yellow, "has only findings that are in the baseline."
		} else {
			body.WriteString(Table(s, slices.DeleteFunc(slices.Clone(fresh), func(f judge.Finding) bool { return !isOfChart(f) })))
			writeFixes(&body, s, slices.DeleteFunc(slices.Clone(result.Fixes), func(fix judge.Fix) bool { return fix.Chart != chart }))
		}
		text := body.String() + s.Paint(color, chart+" "+conclusion) + "\n"
		// Among several charts, one that has more than its verdict gets a heading, and stands apart.
		if len(result.Charts) > 1 && body.Len() > 0 {
			text = s.Paint(Bold, "== "+chart) + "\n\n" + text + "\n"
			if b.Len() > 0 && !strings.HasSuffix(b.String(), "\n\n") {
				text = "\n" + text
			}
		}
		b.WriteString(text)
	}
	return b.String()
}

// CheckWarnings says what was not checked. A chart that has a verdict was checked in part.
func CheckWarnings(result *judge.ChartCheck) (warnings []string) {
	for _, gap := range result.Gaps {
		if slices.ContainsFunc(result.Charts, func(chart string) bool { return isGapOf(chart, gap) }) {
			warnings = append(warnings, gap.File+": checked only in part: "+gap.Reason)
		} else {
			warnings = append(warnings, NotChecked(gap))
		}
	}
	return append(warnings, result.Untried...)
}

func isGapOf(chart string, gap manifest.Gap) bool {
	return filepath.Clean(gap.File) == filepath.Clean(chart)
}

// writeFixes lists the lines to add, under a heading for each template and object.
func writeFixes(b *strings.Builder, s Style, fixes []judge.Fix) {
	if len(fixes) == 0 {
		return
	}
	b.WriteString("Give these templates these lines:\n")
	var previous judge.Fix
	for _, fix := range fixes {
		if fix.Template != previous.Template || fix.Object != previous.Object {
			b.WriteString("\n  " + s.Paint(Bold, fix.Template) + " " + s.Paint(Faint, "("+fix.Object+")") + "\n")
		}
		b.WriteString("    under " + fix.Under + ":\n      " + s.Paint(Green, fix.Line) + "\n")
		if len(fix.References) > 0 {
			b.WriteString("      Give the new name to each reference too:\n")
		}
		for _, r := range fix.References {
			b.WriteString("        " + s.Paint(Plain, r.Template+" ("+r.Object+"): "+r.Field) + "\n")
		}
		if fix.Caution != "" {
			b.WriteString(s.paragraph("      ", 6, fix.Caution))
		}
		previous = fix
	}
	b.WriteByte('\n')
}

// conclusionOn returns the words that follow a chart's name in the line about it.
func conclusionOn(chart string, result *judge.ChartCheck) (Color, string) {
	var refusing []validate.Rule
	hasWarning := false
	for _, f := range result.Findings {
		if f.Chart != chart {
			continue
		}
		if f.Level == validate.Enforce {
			refusing = append(refusing, f.Rule)
		}
		hasWarning = hasWarning || f.Level == validate.Warn
	}
	switch {
	case refusing != nil:
		return Red, "is not safe " + notSafeFor(refusing) + "."
	case slices.ContainsFunc(result.Gaps, func(gap manifest.Gap) bool { return isGapOf(chart, gap) }):
		return Yellow, "was checked only in part."
	case hasWarning:
		return Yellow, "can be installed twice in one namespace, with warnings."
	default:
		return Green, "is safe to install twice in one namespace."
	}
}

// notSafeFor says what fails, given the rules that refuse a chart.
func notSafeFor(rules []validate.Rule) string {
	var install, upgrade string
	for _, rule := range rules {
		switch rule {
		case validate.RuleImmutable, validate.RuleVersionInSelector:
			upgrade = "to upgrade"
		case validate.RuleFixedName, validate.RuleFixedHost, validate.RuleReference, validate.RuleHookOrder:
			install = cmp.Or(install, "to install")
		case validate.RuleNamespaceClash:
			install = cmp.Or(install, "to install in two namespaces")
		default:
			install = "to install twice in one namespace"
		}
	}
	if install != "" && upgrade != "" {
		return install + ", or " + upgrade
	}
	return install + upgrade
}
