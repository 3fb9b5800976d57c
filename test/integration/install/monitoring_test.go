//go:build integration

package install

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

type ruleFile struct {
	Groups []ruleGroup `json:"groups"`
}

type ruleGroup struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type rule struct {
	Alert  string `json:"alert,omitempty"`
	Record string `json:"record,omitempty"`
	Expr   string `json:"expr"`
}

// monitoring returns the chart's rule file, and its dashboard's queries as recording rules.
func monitoring(t *testing.T) (alerts string, panels []rule) {
	t.Helper()
	all := parse(t, template(4, "--set=monitoring.alerts.enabled=true,monitoring.dashboard.enabled=true").Must(t).Stdout)
	spec, err := yaml.Marshal(all["PrometheusRule/berth"].Object["spec"])
	check(t, err)

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal([]byte(typed[corev1.ConfigMap](t, all, "ConfigMap/berth-dashboard").Data["berth.json"]), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			panels = append(panels, rule{Record: "panel", Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")})
		}
	}
	return string(spec), panels
}

func rulesOf(t *testing.T, alerts string) []rule {
	t.Helper()
	var file ruleFile
	check(t, yaml.Unmarshal([]byte(alerts), &file))
	return file.Groups[0].Rules
}

func TestPromtoolAcceptsAlertsAndDashboard(t *testing.T) {
	t.Parallel()
	alerts, panels := monitoring(t)
	queries, err := yaml.Marshal(ruleFile{[]ruleGroup{{"dashboard", panels}}})
	check(t, err)
	dir, cases := t.TempDir(), readFile(t, "test/integration/install/testdata/alerts_test.yaml")
	cluster.Command("promtool", "check", "rules", "--lint-fatal", writeFile(t, dir, "alerts.yaml", alerts)).Must(t)
	cluster.Command("promtool", "check", "rules", "--lint=none", writeFile(t, dir, "dashboard.yaml", string(queries))).Must(t)
	cluster.Command("promtool", "test", "rules", writeFile(t, dir, "cases.yaml", cases)).Must(t)

	manual := readFile(t, "docs/operations.md")
	for _, rule := range rulesOf(t, alerts) {
		if !strings.Contains(cases, rule.Alert) || !strings.Contains(manual, "`"+rule.Alert+"`") {
			t.Errorf("%s needs a case in testdata/alerts_test.yaml and a row in docs/operations.md", rule.Alert)
		}
	}
}

var (
	selectorPattern = regexp.MustCompile(`(\w+)\{([^}]*)\}`)
	matcherPattern  = regexp.MustCompile(`(\w+)=~?"([^"]*)"`)
	groupingPattern = regexp.MustCompile(`by \(([^)]*)\)`)
	// Prometheus adds these, or derives them.
	scrapeLabels = []string{"job", "namespace", "instance", "le"}
)

// checkMonitoredMetrics holds every query, and the manual, against a server that has done some of everything.
func checkMonitoredMetrics(t *testing.T, berth *testcluster.Berth) {
	metrics, err := berth.Metrics(t.Context())
	check(t, err)
	alerts, panels := monitoring(t)
	for _, rule := range slices.Concat(rulesOf(t, alerts), panels) {
		if !strings.Contains(rule.Expr, "apiserver_") {
			checkQuery(t, rule.Expr, metrics)
		}
	}

	manual := readFile(t, "docs/operations.md")
	documented := regexp.MustCompile("(?m)^\\| `(berth_\\w+)`").FindAllStringSubmatch(manual, -1)
	for _, match := range documented {
		if metrics[match[1]] == nil {
			t.Errorf("docs/operations.md lists %s, which the server lacks", match[1])
		}
	}
	for name := range maps.Keys(metrics) {
		if strings.HasPrefix(name, "berth_") && !strings.Contains(manual, "| `"+name+"`") {
			t.Errorf("docs/operations.md lacks %s", name)
		}
	}
	if first := metrics["berth_admission_duration_seconds"].GetMetric()[0].GetHistogram().GetBucket()[0]; first.GetUpperBound() >= 0.001 {
		t.Errorf("the first latency bucket ends at %v s", first.GetUpperBound())
	}
}

// checkQuery fails unless the query's metrics exist, with the labels and values that it names.
func checkQuery(t *testing.T, query string, metrics testcluster.Metrics) {
	t.Helper()
	selectors := selectorPattern.FindAllStringSubmatch(query, -1)
	if len(selectors) == 0 {
		t.Errorf("%s: there is no selector", query)
	}
	for _, selector := range selectors {
		if selector[1] == "up" {
			continue
		}
		family := metrics[strings.TrimSuffix(selector[1], "_bucket")]
		if family == nil {
			t.Errorf("%s: there is no metric %s", query, selector[1])
			continue
		}
		for _, matcher := range matcherPattern.FindAllStringSubmatch(selector[2], -1) {
			for value := range strings.SplitSeq(matcher[2], "|") {
				if !hasLabel(family, matcher[1], value) {
					t.Errorf("%s: no series has %s=%s", query, matcher[1], value)
				}
			}
		}
		for _, grouping := range groupingPattern.FindAllStringSubmatch(query, -1) {
			for label := range strings.SplitSeq(grouping[1], ", ") {
				if !hasLabel(family, label, ".+") {
					t.Errorf("%s: no series has the label %s", query, label)
				}
			}
		}
	}
}

func hasLabel(family *dto.MetricFamily, name, pattern string) bool {
	value := regexp.MustCompile("^" + pattern + "$")
	return slices.Contains(scrapeLabels, name) || slices.ContainsFunc(family.GetMetric(), func(series *dto.Metric) bool {
		return slices.ContainsFunc(series.GetLabel(), func(label *dto.LabelPair) bool {
			return label.GetName() == name && value.MatchString(label.GetValue())
		})
	})
}
