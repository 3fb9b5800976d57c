//go:build integration

package install

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}

func TestTheServerTakesTheChartsFlags(t *testing.T) {
	t.Parallel()
	program, err := testcluster.Build(t.Context(), "cmd/webhook")
	check(t, err)

	// --version ends the program once every flag before it has been parsed.
	all := parse(t, template(4, "--values=testdata/every-setting.yaml", "--set=namespaces={a,b}").Must(t).Stdout)
	args := testcluster.ArgsOf(typed[appsv1.Deployment](t, all, "Deployment/berth").Spec.Template.Spec.Containers[0])
	if version := cluster.Command(program, append(args, "--version")...).Must(t).Stdout; !strings.Contains(version, "go1.") {
		t.Errorf("--version printed %q", version)
	}
}
