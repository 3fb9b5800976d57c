//go:build integration

// Package isolation_test runs scenarios from the field against a real API
// server, its controllers and the real berth server.
package isolation_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

var (
	cluster *testcluster.Cluster
	berth   *testcluster.Berth
	program string
	chart   = testcluster.Path("examples/hello-world")
)

// settle is how long a test watches for something that must not happen.
const settle = 1500 * time.Millisecond

func TestMain(m *testing.M) {
	testcluster.Main(m, func(ctx context.Context, c *testcluster.Cluster) (err error) {
		cluster = c
		program, err = testcluster.Build(ctx, "cmd/berth")
		if err != nil {
			return err
		}
		berth, err = c.InstallBerth(ctx, "--leader-elect")
		return err
	})
}

// shop is one test's namespace.
type shop struct {
	*testcluster.Namespace
	t *testing.T
}

func withBerth(t *testing.T) shop {
	t.Parallel()
	return shop{cluster.Namespace(t), t}
}

// beforeBerth returns a namespace that berth reaches once SetMode is called.
func beforeBerth(t *testing.T) shop {
	t.Parallel()
	return shop{cluster.NamespaceBeforeBerth(t), t}
}

func eachHelm(t *testing.T, test func(t *testing.T, helm int)) {
	t.Parallel()
	for _, helm := range []int{3, 4} {
		t.Run(fmt.Sprint("helm", helm), func(t *testing.T) { test(t, helm) })
	}
}

// apply returns the warnings.
func (s shop) apply(objects ...fixture.Object) string {
	s.t.Helper()
	return s.Apply(fixture.Manifests(objects...)).Stderr
}

// refused returns the reason for which the objects cannot be applied.
func (s shop) refused(objects ...fixture.Object) string {
	s.t.Helper()
	result := s.Kubectl("apply", "-f", "-").Stdin(fixture.Manifests(objects...)).Run(s.t.Context())
	s.contains(result.Stderr, "denied the request")
	return result.Stderr
}

func (s shop) kubectl(args ...string) testcluster.Result {
	s.t.Helper()
	return s.Kubectl(args...).Must(s.t)
}

func (s shop) cli(args ...string) testcluster.Command {
	return cluster.Command(program, append(args, "-n", s.Name)...)
}

func (s shop) get(object, path string) string {
	s.t.Helper()
	return s.kubectl("get", object, "--output=jsonpath="+path).Stdout
}

func (s shop) contains(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// shows is a check that a JSONPath of an object has a value.
func (s shop) shows(object, path, want string) func() error {
	return func() error {
		// A StatefulSet's pod is gone for a moment while it is replaced.
		result := s.Kubectl("get", object, "--output=jsonpath="+path).Run(s.t.Context())
		if result.Err != nil {
			return result.Err
		}
		if got := result.Stdout; got != want {
			return fmt.Errorf("%s has %s = %q, want %q", object, path, got, want)
		}
		return nil
	}
}

func (s shop) is(object, path, want string) {
	s.t.Helper()
	if err := s.shows(object, path, want)(); err != nil {
		s.t.Fatal(err)
	}
}

func (s shop) becomes(object, path, want string) {
	s.t.Helper()
	testcluster.Eventually(s.t, s.shows(object, path, want))
}

func (s shop) stays(object, path, want string) {
	s.t.Helper()
	testcluster.Consistently(s.t, settle, s.shows(object, path, want))
}

// serving is a check that a Service's ready endpoints are one pod for each of
// these prefixes, in order.
func (s shop) serving(service string, prefixes ...string) func() error {
	return func() error {
		if pods := s.Endpoints(service); !slices.EqualFunc(pods, prefixes, strings.HasPrefix) {
			return fmt.Errorf("%s has the endpoints %v, want %v", service, pods, prefixes)
		}
		return nil
	}
}

func (s shop) serves(service string, prefixes ...string) {
	s.t.Helper()
	testcluster.Eventually(s.t, s.serving(service, prefixes...))
}

// deleteControlled deletes what a controller puts back, and waits until the old objects are gone.
// kubectl 1.34's own wait can take the new object of the same name for the old one, and never end.
func (s shop) deleteControlled(objects string, flags ...string) {
	s.t.Helper()
	uids := func() []string {
		return strings.Fields(s.kubectl("get", objects, "--ignore-not-found", "--no-headers", "--output=custom-columns=UID:metadata.uid").Stdout)
	}
	old := uids()
	if len(old) == 0 {
		s.t.Fatalf("%s: there is nothing to delete", objects)
	}
	s.kubectl(append([]string{"delete", objects, "--wait=false"}, flags...)...)
	testcluster.Eventually(s.t, func() error {
		if slices.ContainsFunc(uids(), func(uid string) bool { return slices.Contains(old, uid) }) {
			return fmt.Errorf("%s: not yet gone", objects)
		}
		return nil
	})
}

// event waits for an Event of berth's and returns the messages of all such.
func (s shop) event(object, reason string) (messages []string) {
	s.t.Helper()
	testcluster.Eventually(s.t, func() error {
		text := s.kubectl("get", "events", "--field-selector=source=berth,reason="+reason+",involvedObject.name="+object,
			`--output=jsonpath={range .items[*]}{.message}{"\n"}{end}`).Stdout
		messages = slices.Collect(strings.Lines(text))
		if len(messages) == 0 {
			return fmt.Errorf("%s has no %s Event", object, reason)
		}
		return nil
	})
	return messages
}

// The JSONPaths of berth's label.
const (
	narrowing = "{.spec.selector.instance}"
	pin       = "{.spec.selector.matchLabels.instance}"
	stamp     = "{.spec.template.metadata.labels.instance}"
	revision  = `{.metadata.annotations.deployment\.kubernetes\.io/revision}`
)

// release is a Service and a Deployment of one pod, as Helm would send them.
func release(name string) []fixture.Object {
	return []fixture.Object{fixture.Service(name, "app=w"), fixture.Deployment(name, "app=w")}
}
