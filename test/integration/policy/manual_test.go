//go:build integration

package policy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/testing/manual"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/wait"
)

// A command in the manual must succeed, or else end with status 1 and be an audit or show its output.
func TestTheManualsCommandsPrintWhatItShows(t *testing.T) {
	t.Parallel()
	pages := map[string]string{"policy": strings.ReplaceAll(policyPage(t), "2027-03-01", inDays(100))}
	for _, name := range []string{"start", "adopting", "previews", "canaries", "migrations", "ci", "leaving"} {
		page, err := os.ReadFile(testcluster.Path("docs/" + name + ".md"))
		check(t, err)
		pages[name] = strings.ReplaceAll(string(page), "shop", name+"-shop")
	}
	// As in the sandbox, the pods of docs/migrations.md wait for their one target, and the Job completes as soon as it runs.
	cluster.Kubelet.HoldInInit(func(pod *corev1.Pod) bool {
		waits := pod.Namespace == "orders" && pod.Annotations[wait.ForAnnotation] != ""
		return waits && !strings.Contains(pod.Annotations[wait.StatusAnnotation], "\nready ")
	})
	cluster.Kubelet.Complete(func(pod *corev1.Pod) bool {
		return pod.Labels[batchv1.JobNameLabel] == "migrate-1" && pod.Status.Phase == corev1.PodRunning
	})
	for name, page := range pages {
		t.Run(name, func(t *testing.T) { follow(t, page) })
	}
}

func follow(t *testing.T, page string) {
	t.Helper()
	bash, err := exec.LookPath("bash")
	check(t, err)
	dir := t.TempDir()
	check(t, os.Symlink(testcluster.Path("examples"), filepath.Join(dir, "examples")))
	examples := manual.Examples(page)
	if len(examples) == 0 {
		t.Fatal("the manual has no commands")
	}
	for _, example := range examples {
		command := example.Command
		run := func() error {
			return printsWhatIsShown(cluster.Command(bash, "-c", "exec 2>&1; "+command).Dir(dir).Env("PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH")).Run(t.Context()), example)
		}
		// These commands only read. A reader types them later than the test does, when the controllers have caught up.
		if strings.HasPrefix(command, "berth explain") || strings.HasPrefix(command, "berth status") {
			check(t, testcluster.Poll(t.Context(), run))
			continue
		}
		check(t, run())
	}
}

func printsWhatIsShown(result testcluster.Result, example manual.Example) error {
	mayRefuse := example.Shown != "" || strings.HasPrefix(example.Command, "berth audit")
	refused := mayRefuse && result.ExitCode == 1
	if result.ExitCode != 0 && !refused {
		return fmt.Errorf("%w%s", result.Err, result.Stdout)
	}
	if !example.Shows(result.Stdout) {
		return fmt.Errorf("%s printed\n%s\nand the manual shows\n%s", example.Command, result.Stdout, example.Shown)
	}
	return nil
}
