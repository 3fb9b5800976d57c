//go:build integration

// Package demo_test runs "make demo" and "make sandbox" as a user does.
package demo_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/berth-project/berth/internal/testing/manual"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

var demoProgram string

func TestMain(m *testing.M) {
	var err error
	demoProgram, err = testcluster.Build(context.Background(), "hack/demo")
	if err != nil {
		panic(err)
	}
	m.Run()
}

// demo is a run of the program, with a folder of its own for temporary files.
type demo struct {
	*testcluster.Process
	cmd  *exec.Cmd
	temp string
}

func start(t *testing.T, args ...string) demo {
	t.Helper()
	temp, err := os.MkdirTemp("", "demo") // The path of t.TempDir is too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	d := demo{cmd: exec.Command(demoProgram, args...), temp: temp}
	d.cmd.Env = append(os.Environ(), "TMPDIR="+d.temp)
	d.Process, err = testcluster.StartProcess(d.cmd, filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Kill)
	return d
}

func (d demo) awaitOutput(t *testing.T, text string) {
	t.Helper()
	err := d.Await(t.Context(), func() error {
		if !strings.Contains(d.Log(), text) {
			return fmt.Errorf("it has not printed %q", text)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// end waits for the program, which must leave no file behind.
func (d demo) end(t *testing.T, status int) {
	t.Helper()
	<-d.Done()
	if got := d.cmd.ProcessState.ExitCode(); got != status {
		t.Fatalf("exit status %d, want %d:\n%s", got, status, d.Log())
	}
	if left, _ := os.ReadDir(d.temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestTheStory(t *testing.T) {
	d := start(t)
	d.end(t, 0)
	acts := regexp.MustCompile(`(?m)^\d\. `).Split(d.Log(), -1)
	story := []map[string]int{
		{`readiness is simulated`: 1},
		{`webapp\d-hello-world-\w+-\w+`: 8, `<- the other release`: 4, `instance=`: 0},
		{
			`webapp1-hello-world app=hello-world,instance=webapp1 webapp1-\S+ webapp1-\S+\n`: 1,
			`webapp2-hello-world app=hello-world,instance=webapp2 webapp2-\S+ webapp2-\S+\n`: 1,
			`the other release`:  0,
			`cut off|share-with`: 0,
			// No Deployment is pinned.
			`Warning: The selector of Deployment "webapp2-hello-world" also matches`: 1,
		},
		{`berth.dev/mode=off`: 1, `webapp1-hello-world app=hello-world,instance=webapp1 webapp1-renamed\S+ webapp1-renamed\S+\n`: 1, `the other release`: 0},
		{`Error: INSTALLATION FAILED`: 1, `Service "webapp2-hello-world" \(release webapp2\) would send traffic to the pods of Deployment "webapp1`: 1},
		{
			`Warning: Service "webapp1-hello-world" \(release webapp1\) sends traffic to the pods of Deployment "webapp2`: 1,
			`Warning: Service "webapp2-hello-world" \(release webapp2\) sends traffic to the pods of Deployment "webapp1`: 1,
			`replaced \(server dry run\)`: 2,
		},
		{`Keeper: present`: 1, `helm enforce crossing`: 2, `webapp\d: isolated`: 2, `app=hello-world,instance=webapp\d`: 2, `<- the other release`: 0},
		{`0/1 Init:0/1`: 2, `waiting job/migrate`: 1, `(?s)Completed.*Running.*Running.*ready job/migrate`: 1},
		{`Cause: The pods wait for service/db-hello-world`: 1, `sends traffic to 2 ready endpoints`: 1, `cut off`: 0},
	}
	if len(acts) != len(story) {
		t.Fatalf("the story has %d acts, want %d:\n%s", len(acts)-1, len(story)-1, d.Log())
	}
	for i, counts := range story {
		for pattern, want := range counts {
			folded := strings.ReplaceAll(pattern, " ", `\s+`)
			if got := len(regexp.MustCompile(folded).FindAllString(acts[i], -1)); got != want {
				t.Errorf("act %d matches %#q %d times, want %d:\n%s", i, pattern, got, want, acts[i])
			}
		}
	}
}

func TestCtrlCCleansUp(t *testing.T) {
	d := start(t)
	d.awaitOutput(t, "helm install")
	if err := d.cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	d.end(t, 130)
}

func TestTheSandboxCanRehearseAnOutageAndEndsWithItsParent(t *testing.T) {
	d := start(t, "-sandbox")
	d.awaitOutput(t, "Ctrl-C")
	script := strings.Join(regexp.MustCompile(`(?m)^  export .*$`).FindAllString(d.Log(), -1), "\n")
	page, err := os.ReadFile(testcluster.Path("docs/operations.md"))
	if err != nil {
		t.Fatal(err)
	}
	rehearsal := manual.Examples(string(page))
	if len(rehearsal) == 0 {
		t.Fatal("docs/operations.md has no rehearsal of an outage")
	}
	for _, example := range rehearsal {
		command := testcluster.NewCommand(t.TempDir(), "/bin/sh", "-c", script+"\nexec 2>&1\n"+example.Command).Dir(testcluster.Path("."))
		run := func() error {
			result := command.Run(t.Context())
			mustFail := strings.HasPrefix(example.Shown, "Error")
			if mustFail != (result.Err != nil) || !example.Shows(result.Stdout) {
				return fmt.Errorf("%s ended with status %d, and printed\n%s\nThe manual shows\n%s", example.Command, result.ExitCode, result.Stdout, example.Shown)
			}
			return nil
		}
		if strings.HasPrefix(example.Command, "berth status") {
			testcluster.Eventually(t, run) // A reader types it later than the test does.
		} else if err := run(); err != nil {
			t.Fatal(err)
		}
	}

	config, err := clientcmd.BuildConfigFromFlags("", regexp.MustCompile(`KUBECONFIG='?([^'\n]+)`).FindStringSubmatch(script)[1])
	if err != nil {
		t.Fatal(err)
	}
	metrics := regexp.MustCompile(`http://\S+`).FindAllString(d.Log(), -1)
	d.Kill()
	for _, address := range []string{config.Host, metrics[len(metrics)-1]} {
		server, err := url.Parse(address)
		if err != nil || server.Host == "" {
			t.Fatalf("%q is no address: %v", address, err)
		}
		testcluster.Eventually(t, func() error {
			conn, err := net.Dial("tcp", server.Host)
			if errors.Is(err, syscall.ECONNREFUSED) {
				return nil
			}
			if err == nil {
				err = conn.Close()
			}
			return errors.Join(fmt.Errorf("%s outlives the sandbox", address), err)
		})
	}
}
