package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/internal/render"
	"github.com/berth-project/berth/pkg/validate"
)

// The names of the two releases.
const (
	firstRelease  = "alpha"
	secondRelease = "bravo"
)

// ChartCheck is the findings about each chart's first release, which the second mirrors. The File of each is a template.
type ChartCheck struct {
	Findings []Finding      `json:"findings"`
	Fixes    []Fix          `json:"fixes"`
	Gaps     []manifest.Gap `json:"notChecked"`
	// Charts are those that rendered a workload, or have a finding.
	Charts []string `json:"charts"`
	// Faults are why helm failed. They are among the Gaps too.
	Faults []error `json:"-"`

	// Untried says which further trials of a chart helm could not render. The chart has been checked without them.
	Untried []string `json:"-"`
	// UpgradeFrom is an earlier version of the chart, or nil.
	UpgradeFrom *render.Chart `json:"-"`

	policy validate.Policy
}

// NewChartCheck returns one of no chart yet.
func NewChartCheck(policy validate.Policy) *ChartCheck {
	return &ChartCheck{Findings: []Finding{}, Fixes: []Fix{}, Gaps: []manifest.Gap{}, Charts: []string{}, policy: policy}
}

// Add tells whether a chart is safe to install twice in one namespace, and what its templates lack if it is not.
// It tries the chart as it is, and with each of its test values. A chart that has test values need not render without them.
func (r *ChartCheck) Add(ctx context.Context, renderer *render.Renderer, rel render.Release) {
	chart, gapsBefore := rel.Chart, len(r.Gaps)
	if err := renderer.Prepare(ctx, chart); err != nil {
		r.notChecked(chart, err)
		return
	}
	seen, hasWorkload, tests := map[findingKey]bool{}, false, chart.TestValues()
	for _, values := range append([]string{""}, tests...) {
		t := &trial{renderer: renderer, release: rel, valuesFile: values, policy: r.policy, upgradeFrom: r.UpgradeFrom}
		err := t.run(ctx)
		mustRender := tests == nil || errors.Is(err, errUpgradeFrom)
		if err != nil && values != "" {
			r.notChecked(chart, fmt.Errorf("with %s: %w", values, err))
		} else if err != nil && mustRender {
			r.notChecked(chart, err)
		}
		hasWorkload = hasWorkload || t.hasWorkload
		r.addNew(t, seen)
	}
	// A chart that is not safe has its verdict, with or without a workload.
	isUnsafe := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Chart == nameOf(chart) && f.Level == validate.Enforce })
	if !hasWorkload && !isUnsafe && len(r.Gaps) == gapsBefore {
		r.notChecked(chart, errNoWorkload)
	}
	if hasWorkload || len(seen) > 0 {
		r.Charts = append(r.Charts, nameOf(chart))
	}
	sortByGravity(r.Findings)
	slices.SortStableFunc(r.Fixes, func(a, b Fix) int {
		return cmp.Or(cmp.Compare(a.Chart, b.Chart), cmp.Compare(a.Template, b.Template), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Under, b.Under))
	})
	r.Fixes = mergeFixes(r.Fixes)
}

func nameOf(chart render.Chart) string { return filepath.ToSlash(filepath.Clean(chart.String())) }

func (r *ChartCheck) notChecked(chart render.Chart, reason error) {
	r.Gaps = append(r.Gaps, manifest.Gap{File: chart.String(), Reason: reason.Error()})
	lacksDependency := errors.Is(reason, render.ErrNotFetched) && chart.Root != nil
	if !lacksDependency && !errors.Is(reason, errNoWorkload) {
		r.Faults = append(r.Faults, reason)
	}
}

type findingKey struct {
	Identity
	message string
}

// addNew takes the result of one file of values, less the findings that an earlier file gave.
func (r *ChartCheck) addNew(t *trial, seen map[findingKey]bool) {
	chart := t.release.Chart
	for _, f := range t.findings {
		f.Chart, f.Values, f.Path = nameOf(chart), t.valuesFile, cmp.Or(chart.TemplatePath(f.File), filepath.Join(chart.String(), "Chart.yaml"))
		if key := (findingKey{f.Identity(), f.Message}); !seen[key] {
			seen[key], r.Findings = true, append(r.Findings, f)
		}
	}
	for _, fix := range t.fixes {
		fix.Chart = nameOf(chart)
		r.Fixes = append(r.Fixes, fix)
	}
	for _, untried := range t.untried {
		if text := nameOf(chart) + ": " + untried; !slices.Contains(r.Untried, text) {
			r.Untried = append(r.Untried, text)
		}
	}
}

var errNoWorkload = errors.New("no workload was rendered; give it the values that make one, behind --")
