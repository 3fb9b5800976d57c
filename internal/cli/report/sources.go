package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/cli/judge"
	"github.com/berth-project/berth/internal/gitops"
	"github.com/berth-project/berth/internal/manifest"
)

// Skipped names every gap, and for each reason the first few things that were passed over.
func Skipped(s *inventory.Sources) (warnings []string) {
	const few = 5
	var lines [gitops.OtherTemplate + 1][]string
	isChart := map[string]bool{}
	for _, p := range s.Passed {
		isChart[p.Chart] = true
	}
	for _, p := range s.Passed {
		switch p.Reason {
		case gitops.NotKubernetes:
			if isChart[filepath.Dir(p.Path)] {
				continue // The line about the chart's templates also stands for its Chart.yaml and its values.
			}
			lines[p.Reason] = append(lines[p.Reason], "skipped "+p.Path+", which holds no Kubernetes object")
		case gitops.ChartTemplate:
			lines[p.Reason] = append(lines[p.Reason], "skipped the templates of the chart "+p.Chart+`: "berth check" renders and checks them`)
		case gitops.OtherTemplate:
			lines[p.Reason] = append(lines[p.Reason], "skipped "+p.Path+", which is a template")
		case gitops.Unbuilt:
			lines[p.Reason] = append(lines[p.Reason], "skipped "+p.Path+", which went into no kustomize build")
		}
	}
	for _, alike := range lines {
		alike = slices.Compact(alike)
		if len(alike) > few {
			alike = append(alike[:few], fmt.Sprintf("skipped %d more like that", len(alike)-few))
		}
		warnings = append(warnings, alike...)
	}
	for _, gap := range s.Gaps {
		warnings = append(warnings, NotChecked(gap))
	}
	return warnings
}

// NotChecked is the line about a gap.
func NotChecked(gap manifest.Gap) string {
	parts := []string{placeOf(judge.Finding{File: gap.File, Line: gap.Line, Cluster: gap.Cluster}), gap.Application, "not checked", gap.Reason}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Coverage says how much of the folders was checked. It returns "" if the input was only plain files.
func Coverage(s *inventory.Sources) string {
	if !s.Folders && s.Applications+len(s.Gaps) == 0 {
		return ""
	}
	text := fmt.Sprintf("Read %s with %s of all kinds, and passed over %s.",
		Count(s.Files, "file"), Count(s.Objects, "object"), Count(len(s.Passed), "file"))
	if s.Applications > 0 {
		text += fmt.Sprintf(" Followed %s.", Count(s.Applications, "application"))
	}
	if len(s.Gaps) > 0 {
		text += fmt.Sprintf(" Left out %s.", Count(len(s.Gaps), "source"))
	}
	if len(s.Faults) > 0 {
		text += fmt.Sprintf(" Could not check %s.", Count(len(s.Faults), "bad file"))
	}
	return text
}
