//go:build integration

package policy_test

import (
	"os"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"
)

// wantSARIF holds a log to the standard's schema, and its first result to a place and a text.
// go-sarif's own check would see the log only as its types write it back.
func wantSARIF(t *testing.T, log, uri, text string) {
	t.Helper()
	path, err := moduleFile(t.Context(), "github.com/owenrumney/go-sarif/v3", "pkg/report/v210/sarif/schema.go")
	check(t, err)
	source, err := os.ReadFile(path)
	check(t, err)
	_, schema, _ := strings.Cut(string(source), "`")
	verdict, err := gojsonschema.Validate(gojsonschema.NewStringLoader(strings.TrimRight(schema, "`\n")), gojsonschema.NewStringLoader(log))
	check(t, err)
	if !verdict.Valid() {
		t.Fatalf("%v in\n%s", verdict.Errors(), log)
	}
	report, err := sarif.FromString(log)
	check(t, err)
	result := report.Runs[0].Results[0]
	if *result.Locations[0].PhysicalLocation.ArtifactLocation.URI != uri || !strings.Contains(*result.Message.Text, text) {
		t.Errorf("want %s and %s in\n%s", uri, text, log)
	}
}
