package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/cli/judge"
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
		Results     []sarifResult     `json:"results"`
		Invocations []sarifInvocation `json:"invocations,omitempty"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifRule struct {
		ID               validate.Rule `json:"id"`
		ShortDescription sarifText     `json:"shortDescription"`
		FullDescription  sarifText     `json:"fullDescription"`
		Help             sarifText     `json:"help"`
		HelpURI          string        `json:"helpUri"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    validate.Rule   `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
		// Code scanning reads no fingerprint of another name.
		Fingerprints struct {
			Hash string `json:"primaryLocationLineHash"`
		} `json:"partialFingerprints"`
		BaselineState string `json:"baselineState,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Logical []sarifObject `json:"logicalLocations"`
	}
	sarifObject struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
)

// sarifEscaper keeps users' text from being read as a placeholder or a link.
var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`, `\`, `\\`)

// Run is the result of an audit or a check.
type Run struct {
	Findings []judge.Finding
	Gaps     []manifest.Gap
	// HasBaseline gives every result a baselineState. SARIF wants it on all or on none.
	HasBaseline bool
	Version     string
}

// SARIF writes findings for code scanners, and what was not checked as notifications.
func SARIF(w io.Writer, r Run) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "berth"
	driver.Version = r.Version
	driver.Rules = []sarifRule{}
	seen := map[judge.Identity]int{}
	for _, f := range r.Findings {
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.Rule }) {
			driver.Rules = append(driver.Rules, describeRule(f.Rule))
		}
		message := f.Message
		if f.Application != "" {
			message += " It is deployed by " + f.Application + "."
		}
		result := sarifResult{
			RuleID: f.Rule, Level: levelStyleOf(f.Level).sarif, Message: sarifText{sarifEscaper.Replace(message)}, Locations: []sarifLocation{locationOf(f)},
		}
		id := f.Identity()
		seen[id]++
		result.Fingerprints.Hash = fmt.Sprintf("%.8x:%d", sha256.Sum256(fmt.Appendf(nil, "%q", id)), seen[id])
		if f.Known {
			result.BaselineState = "unchanged"
		} else if r.HasBaseline {
			result.BaselineState = "new"
		}
		run.Results = append(run.Results, result)
	}
	if len(r.Gaps) > 0 {
		run.Invocations = []sarifInvocation{{Successful: true}}
	}
	for _, gap := range r.Gaps {
		run.Invocations[0].Notifications = append(run.Invocations[0].Notifications, sarifNotification{"warning", sarifText{sarifEscaper.Replace(NotChecked(gap))}})
	}
	return Encode(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// rulesPage has an entry for each rule, under an anchor of the rule's name.
const rulesPage = "https://github.com/berth-project/berth/blob/main/docs/rules.md"

func describeRule(rule validate.Rule) sarifRule {
	about := sarifText{validate.Describe(rule)}
	entry := rulesPage + "#" + string(rule)
	// The text has the address too, for a viewer that ignores helpUri.
	help := sarifText{about.Text + " " + validate.Remedy(rule) + " See " + entry}
	return sarifRule{ID: rule, ShortDescription: about, FullDescription: about, Help: help, HelpURI: entry}
}

// locationOf makes up a path for a live object, since code scanning takes no result without a file.
func locationOf(f judge.Finding) sarifLocation {
	subject := cmp.Or(f.Selector, f.Pods)
	name := path.Join(f.Namespace, subject.Kind, subject.Name)
	location := sarifLocation{Logical: []sarifObject{{name, "resource"}}}
	location.Physical.Artifact.URI = fileURI(cmp.Or(f.Path, f.File, "cluster/"+name))
	location.Physical.Region.StartLine = max(f.Line, 1)
	return location
}

func fileURI(file string) string {
	if file == manifest.StdinName {
		return "stdin"
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
		uri.Path = "/" + strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
