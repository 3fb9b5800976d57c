package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	run := func() { os.Exit(Main()) }
	testscript.Main(m, map[string]func(){"berth": run, "kubectl-berth": run, "kubectl_complete-berth": run, "helm": fakeHelm})
}

// TestScripts runs testdata/*.txtar. BERTH_UPDATE_GOLDEN=1 rewrites the outputs that they expect.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: os.Getenv("BERTH_UPDATE_GOLDEN") != "",
		Setup:         func(env *testscript.Env) error { return os.CopyFS(env.WorkDir, os.DirFS("testdata/shared")) },
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cluster": serveCluster},
	})
}

// exits is "exits STATUS PROGRAM ARGS...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// fakeHelm answers "helm template RELEASE CHART --namespace NAMESPACE ..." with the file CHART.
// The integration tests have the real one.
func fakeHelm() {
	text, err := os.ReadFile(filepath.Clean(os.Args[3]))
	if err == nil {
		err = os.WriteFile("helm-args", fmt.Append(nil, os.Args[1:]), 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error: chart not found")
		os.Exit(1)
	}
	text = bytes.ReplaceAll(text, []byte("RELEASE"), []byte(os.Args[2]))
	fmt.Printf("%s", bytes.ReplaceAll(text, []byte("NAMESPACE"), []byte(os.Args[5])))
}
