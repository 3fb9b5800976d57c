//go:build integration

package faults_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// The API server's two files are the manual's own.
func TestWithAClientCAOnlyTheAPIServerGetsVerdicts(t *testing.T) {
	r, dir := rig{t: t}, t.TempDir()
	ca, err := testcluster.NewCA()
	r.check(err)
	r.check(ca.Issue(dir))
	manual, err := os.ReadFile(testcluster.Path("docs/security.md"))
	r.check(err)
	// Here berth has no Service to be named after.
	local := strings.NewReplacer("/etc/kubernetes/berth", dir, "berth.berth-system.svc", `"*"`).Replace(string(manual))
	examples := regexp.MustCompile("(?s)```yaml\n( +apiVersion:.*?)```").FindAllStringSubmatch(local, -1)
	for name, text := range map[string]string{"admission.yaml": examples[0][1], "kubeconfig": examples[1][1], "ca.crt": string(ca.PEM)} {
		r.check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}

	r = newRig(t, testcluster.Options{NoControllers: true, APIServerArgs: []string{"--admission-control-config-file=" + filepath.Join(dir, "admission.yaml")}})
	r.installOldRelease()
	berth := r.replica(testcluster.BerthOptions{Args: []string{"--client-ca-file=" + filepath.Join(dir, "ca.crt")}})
	r.register(berth.Addr)
	r.startTraffic().finish()
	if _, err := r.collides(berth, oldPods); err == nil {
		t.Error("a caller with no certificate got a verdict")
	}
}
