package report

import (
	"cmp"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/cli/audit"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/validate"
)

// The part of SARIF 2.1.0 that berth fills in.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID               validate.Rule `json:"id"`
		ShortDescription sarifText     `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    validate.Rule   `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation,omitzero"`
		Logical []sarifObject `json:"logicalLocations"`
	}
	sarifObject struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
)

// SARIF writes findings for code scanners. One about a live object has a name but no file.
func SARIF(w io.Writer, findings []audit.Finding, version string) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "berth", version, []sarifRule{}
	for _, f := range findings {
		if !slices.ContainsFunc(driver.Rules, func(r sarifRule) bool { return r.ID == f.Rule }) {
			driver.Rules = append(driver.Rules, sarifRule{f.Rule, sarifText{audit.Describe(f.Rule)}})
		}
		subject := cmp.Or(f.Selector, f.Pods)
		location := sarifLocation{Logical: []sarifObject{{path.Join(f.Namespace, subject.Kind, subject.Name), "resource"}}}
		if f.File != "" {
			location.Physical.Artifact.URI, location.Physical.Region.StartLine = fileURI(f.File), f.Line
		}
		run.Results = append(run.Results, sarifResult{f.Rule, lookOf(f.Level).sarif, sarifText{f.Message}, []sarifLocation{location}})
	}
	return Encode(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func fileURI(file string) string {
	if file == manifest.StdinName {
		return "stdin"
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
