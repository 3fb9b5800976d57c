//go:build integration

package adopt_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-project/berth/internal/testing/corpus"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
)

var wholeCorpus = flag.Bool("whole-corpus", false, "adopt and eject every chart that berth has work in, and not just one")

// oneChart has a Service that crosses, and workloads to pin.
const oneChart = "stable/couchbase-operator"

// installed is a release without its hooks, and with two pods for each workload.
func installed(c corpus.Chart, release string) (objects []fixture.Object) {
	for _, o := range c.Installed("alpha") {
		o.Name, o.JSON = strings.ReplaceAll(o.Name, "alpha", release), bytes.ReplaceAll(o.JSON, []byte("alpha"), []byte(release))
		if o.Kind.Adopts != nil {
			o = o.Replicas(2)
		}
		if o.Doc().Hook == "" {
			objects = append(objects, o)
		}
	}
	return objects
}

// plain reports whether a chart has only Deployments and StatefulSets that do not overlap, and
// Services and budgets that select them, all named after the release.
func plain(c corpus.Chart) bool {
	objects := installed(c, "alpha")
	for _, o := range objects {
		selector, reached := o.Doc().Selector, 0
		for _, other := range objects {
			if selector != nil && other.Kind.HasPods() && selector.Matches(other.Doc().PodLabels) {
				reached++
			}
		}
		fits := reached > 0 && o.Kind.Narrowable()
		if o.Kind == object.Deployment || o.Kind == object.StatefulSet {
			fits = reached == 1
		}
		if !fits || !strings.Contains(o.Name, "alpha") {
			return false
		}
	}
	return slices.ContainsFunc(objects, func(o fixture.Object) bool { return o.Kind == object.Service })
}

func crosses(c corpus.Chart) bool {
	return slices.ContainsFunc(c.Expected.Collisions, func(c corpus.Collision) bool { return strings.HasPrefix(c.Selector, "Service/") })
}

// omitsReleaseFrom picks the charts in which an object of such a kind has a selector that does not name its release.
func omitsReleaseFrom(isKind func(*object.Kind) bool) func(corpus.Chart) bool {
	return func(c corpus.Chart) bool {
		return slices.ContainsFunc(installed(c, "alpha"), func(o fixture.Object) bool {
			return isKind(o.Kind) && !slices.Contains(o.Doc().Selector.NamedReleases(), "alpha")
		})
	}
}

func eachChart(t *testing.T, wanted func(corpus.Chart) bool, test func(*testing.T, corpus.Chart)) {
	t.Helper()
	charts := slices.DeleteFunc(corpus.Load(t), func(c corpus.Chart) bool {
		chosen := *wholeCorpus || c.Name == oneChart
		return !chosen || !plain(c) || !wanted(c)
	})
	if len(charts) == 0 {
		t.Fatal("the corpus has no such chart")
	}
	for _, c := range charts {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func TestCorpusGoesFromCrossingToIsolated(t *testing.T) {
	t.Parallel()
	releases := []string{"alpha", "bravo", "charlie"}
	eachChart(t, crosses, func(t *testing.T, c corpus.Chart) {
		ns := cluster.NamespaceBeforeBerth(t)
		for _, release := range releases {
			run(t, ns, installed(c, release)...)
		}
		ns.SetMode("warn")
		same(t, "the states", []string{"alpha warn crossing", "bravo warn crossing", "charlie warn crossing"}, states(t, ns))
		watchEndpoints(t, ns, releases...)

		pass := cluster.Kubelet.HoldUnready(testcluster.InNamespace(ns.Name).WithLabel("instance", "bravo"))
		kill(t, berth(ns, "adopt", "--yes"), func() error {
			pods, err := cluster.Client.CoreV1().Pods(ns.Name).List(t.Context(), metav1.ListOptions{LabelSelector: "instance=bravo"})
			if err == nil && len(pods.Items) == 0 {
				return errors.New("the second release has not been restarted")
			}
			return err
		})
		pass()
		berth(ns, "adopt", "--yes").Must(t)
		same(t, "the states", []string{"alpha warn isolated", "bravo warn isolated", "charlie warn isolated"}, states(t, ns))
		for _, release := range releases {
			for _, o := range installed(c, release) {
				testcluster.Eventually(t, func() error {
					if pods := ns.Endpoints(o.Name); slices.ContainsFunc(pods, func(pod string) bool { return !strings.Contains(pod, release) }) {
						return fmt.Errorf("%s has %v", o.Name, pods)
					}
					return nil
				})
			}
		}
	})
}

// isolated installs a chart with berth in a new namespace, and watches its endpoints from then on.
func isolated(t *testing.T, c corpus.Chart) *testcluster.Namespace {
	t.Helper()
	ns := cluster.Namespace(t)
	run(t, ns, installed(c, "alpha")...)
	same(t, "the states", []string{"alpha enforce isolated"}, states(t, ns))
	watchEndpoints(t, ns, "alpha")
	return ns
}

func TestCorpusGoesFromNarrowedToFree(t *testing.T) {
	t.Parallel()
	eachChart(t, omitsReleaseFrom((*object.Kind).Narrowable), func(t *testing.T, c corpus.Chart) {
		wantFree(t, isolated(t, c), "")
	})
}

// It restarts berth with pins, and so is not parallel.
func TestCorpusGoesFromPinnedToFree(t *testing.T) {
	server.PinSelectors(t)
	eachChart(t, omitsReleaseFrom((*object.Kind).HasPods), func(t *testing.T, c corpus.Chart) {
		ns := isolated(t, c)
		const pinnedWorkloads = `jsonpath={range .items[?(@.spec.selector.matchLabels.instance)]}{.kind}/{.metadata.name} {end}`
		pinned := strings.Fields(ns.Kubectl("get", "deployments,statefulsets", "-o", pinnedWorkloads).Must(t).Stdout)
		if len(pinned) == 0 {
			t.Fatal("berth has pinned no workload")
		}
		wantFree(t, ns, pinned[0])
	})
}
