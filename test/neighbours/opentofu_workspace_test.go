//go:build neighbours

package neighbours_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// variables are the inputs of each module in testdata/opentofu.
type variables struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Image     string            `json:"image"`
	Port      int               `json:"port"`
	Labels    map[string]string `json:"labels"`
	Pods      map[string]string `json:"pods"`
}

// workspace is a copy of one module, with its own state.
type workspace struct {
	variables
	t   *testing.T
	dir string
}

// newWorkspace needs no "tofu init": an override takes the provider from
// bin/tools, so no registry is asked.
func newWorkspace(t *testing.T, module string, inputs variables) *workspace {
	t.Helper()
	w := &workspace{inputs, t, t.TempDir()}
	if err := os.CopyFS(w.dir, os.DirFS(filepath.Join("testdata/opentofu", module))); err != nil {
		t.Fatal(err)
	}
	provider := tool(t, "terraform-provider-kubernetes")
	write(t, filepath.Join(w.dir, ".tofurc"), fmt.Sprintf("provider_installation {\n  dev_overrides {\n    \"hashicorp/kubernetes\" = %q\n  }\n}\n", filepath.Dir(provider)))
	return w
}

func (w *workspace) command(args ...string) testcluster.Command {
	w.t.Helper()
	inputs, err := json.Marshal(w.variables)
	if err != nil {
		w.t.Fatal(err)
	}
	write(w.t, filepath.Join(w.dir, "terraform.tfvars.json"), string(inputs))
	return testcluster.NewCommand(w.dir, "tofu", append(args, "-input=false", "-no-color")...).
		Dir(w.dir).Env("KUBE_CONFIG_PATH="+cluster.Kubeconfig, "CHECKPOINT_DISABLE=1")
}

func (w *workspace) apply() testcluster.Command { return w.command("apply", "-auto-approve") }

// plansNothing fails the test, with the plan, unless the plan is empty.
func (w *workspace) plansNothing() {
	w.t.Helper()
	w.command("plan", "-detailed-exitcode").Must(w.t)
}
