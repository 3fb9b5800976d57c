//go:build integration

package install

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}

func TestFlagsAgreeWithTheManualAndTheChart(t *testing.T) {
	t.Parallel()
	program, err := testcluster.Build(t.Context(), "cmd/webhook")
	check(t, err)
	help := cluster.Command(program, "--help").Must(t)
	flags := slices.DeleteFunc(captures(`(?m)^ +(?:-\w, )?--?([a-z][-a-z]+)`, help.Stdout+help.Stderr), func(flag string) bool { return flag == "help" })
	if diff := cmp.Diff(flags, captures("(?m)^\\| `--([-a-z]+)", readFile(t, "docs/configuration.md"))); diff != "" {
		t.Errorf("(-server +docs/configuration.md):\n%s", diff)
	}

	// --version ends the program once every flag before it has been parsed.
	all := parse(t, template(4, "--values=testdata/every-setting.yaml", "--set=namespaces={a,b}").Must(t).Stdout)
	args := argsOf(typed[appsv1.Deployment](t, all, "Deployment/berth").Spec.Template.Spec.Containers[0])
	if version := cluster.Command(program, append(args, "--version")...).Must(t).Stdout; !strings.Contains(version, "go1.") {
		t.Errorf("--version printed %q", version)
	}
}

func TestManualNamesEveryValue(t *testing.T) {
	t.Parallel()
	var values map[string]any
	check(t, yaml.Unmarshal([]byte(readFile(t, "charts/berth/values.yaml")), &values))
	manual := readFile(t, "docs/configuration.md")
	for key := range values {
		if !regexp.MustCompile("`" + key + "[`.]").MatchString(manual) {
			t.Errorf("docs/configuration.md lacks the value %s", key)
		}
	}
}
