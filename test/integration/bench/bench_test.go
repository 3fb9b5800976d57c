//go:build integration

// Package bench_test checks that "make bench" works, whatever its figures are.
package bench_test

import (
	"flag"
	"maps"
	"os/exec"
	"regexp"
	"testing"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

var everySection = flag.Bool("every-section", false, "also run the sections that only measure")

// run checks how many rows of the output match each pattern. The benchmark
// checks each verdict that it times, so it fails on a wrong one.
func run(t *testing.T, rows map[string]int, args ...string) {
	program, err := testcluster.Build(t.Context(), "hack/bench")
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), program, append(args, "-effort=0.05", "-sizes=5,20")...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	for row, want := range rows {
		if got := len(regexp.MustCompile(`(?m)^  `+row+`$`).FindAll(out, -1)); got != want {
			t.Errorf("%d rows match %#q, want %d", got, row, want)
		}
	}
	t.Logf("%s", out)
}

func TestTheSectionsPrintTheirRows(t *testing.T) {
	// These are counts, which no busy machine excuses.
	rows := map[string]int{
		`Writes from its start .* 0 +0 +met`:         1,
		`Requests for \d+ allowed writes +0 +0 +met`: 1,
	}
	if !*everySection {
		run(t, rows, "-only=footprint,requests")
		return
	}
	maps.Copy(rows, map[string]int{
		`A whole rollout .* \d\.\d\d +1\.08 +(met|MISSED)`:                                                        4,
		`  (kube-apiserver|etcd|kube-controller-manager|the simulated kubelet|berth)\D+[1-9][\d.]+ ms +[\d.]+ ms`: 4 * 5,
		`\(the mean of 6 rounds; the ratio is within \d\.\d+ .*`:                                                  2,
		`\w+, (mutate|validate, allowed), p(50|99) .* 1\.50 +(met|MISSED)`:                                        3 * 8,
		`\w+, validate, refused, p(50|99) +[\d.]+ ms +[\d.]+ ms`:                                                  3 * 4,
		`berth's CPU for each install .* 1\.50 +(met|MISSED)`:                                                     1,
		`Events for each install .* 1\.00 +met`:                                                                   1,
		`\w+, (allowed|refused), p50 .* 1\.10 +(met|MISSED)`:                                                      2 * 4,
		`\w+, (labels of its own|the label pair).* 1\.20 +(met|MISSED)`:                                           4,
		`(Start to ready|Slowest Event).* \d+\.\d\d s .* s +(met|MISSED)`:                                         2,
		`\(?[Rr]esident memory.*`:                                                                                 7,
	})
	run(t, rows)
}
