package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/berth-project/berth/internal/server/metrics"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// rig runs a controller on a fake clock, and records what it does.
type rig struct {
	corev1client.EventInterface
	*Controller
	stop func()

	mu    sync.Mutex
	calls []string
	// touched is what the webhook makes of the empty patch, which fails if that is nothing.
	touched fixture.Object

	stale, modeUnreadable atomic.Bool
	inspections           atomic.Int64
	// eventTime is how long the API server takes to store an Event.
	eventTime time.Duration
}

func start(t *testing.T, touched fixture.Object, objects ...fixture.Object) *rig {
	return startWithSlowEvents(t, 0, touched, objects...)
}

func startWithSlowEvents(t *testing.T, eventTime time.Duration, touched fixture.Object, objects ...fixture.Object) *rig {
	ix := fixture.Index(objects...)
	r := &rig{touched: touched, eventTime: eventTime, Controller: &Controller{Index: ix, Metrics: metrics.New(ix)}}
	r.Cluster = Cluster{
		Stale:  func(string) bool { return r.stale.Load() },
		Policy: r.policy,
		Touch:  r.touch, Label: r.label, AddNarrowedLabel: r.addNarrowedLabel, Events: r,
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	t.Cleanup(r.stop)
	return r
}

func (r *rig) record(call string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, call)
}

func (r *rig) policy(context.Context, string) (validate.Policy, error) {
	r.inspections.Add(1)
	if r.modeUnreadable.Load() {
		return validate.Policy{}, errors.New("the API server is down")
	}
	return validate.Policy{Mode: validate.ModeEnforce, LabelKey: object.DefaultLabelKey}, nil
}

func (r *rig) touch(context.Context, index.CachedObject) (*object.Object, error) {
	r.record("touch")
	if r.touched.Kind == nil {
		return nil, errors.New("the webhook is down")
	}
	r.Index.Put(r.touched.Doc().Object)
	return r.touched.Doc().Object, nil
}

func (r *rig) label(_ context.Context, pod object.Ref, label object.Label) error {
	r.record("label " + pod.Name)
	r.Index.Put(old.Pod(pod.Name).Labelled(label.String()).Doc().Object)
	return nil
}

func (r *rig) addNarrowedLabel(_ context.Context, w index.CachedObject) error {
	r.record("show " + w.Name)
	r.Index.Put(narrowed.Doc().Object)
	return nil
}

func (r *rig) Events(string) corev1client.EventInterface { return r }

func (r *rig) Create(_ context.Context, e *corev1.Event, _ metav1.CreateOptions) (*corev1.Event, error) {
	time.Sleep(r.eventTime)
	r.record(e.Reason)
	return e, nil
}

// after returns, sorted, what the controller has done by then.
func (r *rig) after(d time.Duration) []string {
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.calls))
}

func (r *rig) expect(t *testing.T, d time.Duration, want ...string) {
	t.Helper()
	if got := r.after(d); !slices.Equal(got, want) {
		t.Fatalf("after %s more: got %q, want %q", d, got, want)
	}
}

var (
	service  = fixture.Service("red", "app=w")
	narrowed = service.Marked(object.Narrow, "red")
	old      = fixture.Deployment("red", "app=w,own=red")
	red      = old.Marked(object.Stamp, "red")
	blue     = fixture.Deployment("blue", "app=w").Marked(object.Stamp|object.Pin, "blue")
	nothing  fixture.Object
)

func TestASelectorIsNarrowedOnceItsReleaseServes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, narrowed, service, red, red.Pod("p").Ready(false), blue, blue.Pod("b"))
		r.expect(t, time.Hour, "Collision")
		r.Index.Put(red.Pod("p").Doc().Object)
		r.expect(t, 0, "Collision", "Narrowed", "touch")
		r.expect(t, time.Hour, "Collision", "Narrowed", "touch")
	})
}

func TestAServiceThatAnEarlierBerthNarrowedIsLabelledOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nothing, narrowed.Set("metadata.labels", nil), red, red.Pod("p"))
		r.expect(t, time.Hour, "show red")
	})
}

func TestASelectorThatLostItsLabelWhileBerthWasAwayLosesTheAnnotationToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, service, narrowed.Selecting("app=w"), old, old.Pod("p"))
		r.expect(t, time.Hour, "touch")
	})
}

func TestNothingIsNarrowedWhileTheIndexIsStaleOrTheModeUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, stale := range []bool{true, false} {
			r := start(t, narrowed, red, red.Pod("p"))
			r.stale.Store(stale)
			r.modeUnreadable.Store(!stale)
			r.Index.Put(service.Doc().Object)
			r.expect(t, 5*time.Second)
			r.stale.Store(false)
			r.modeUnreadable.Store(false)
			r.expect(t, 10*time.Second, "Narrowed", "touch")
		}
	})
}

func TestANetworkPolicyIsNotLookedAtAgainWhileNothingChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nothing, fixture.New(object.NetworkPolicy, "red", "app=w").Of("red"), fixture.New(object.Pod, "p", "app=w").Of("blue"))
		r.expect(t, 0, "Collision")
		before := r.inspections.Load()
		r.expect(t, time.Hour, "Collision")
		if n := r.inspections.Load() - before; n != 0 {
			t.Errorf("it was looked at %d more times", n)
		}
	})
}

func TestAChangeOfPolicyHasTheSelectorsLookedAtAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nothing, service)
		r.expect(t, time.Second)
		before := r.inspections.Load()
		r.PolicyChanged(service.Doc().Namespace)
		r.expect(t, 0)
		if n := r.inspections.Load() - before; n != 1 {
			t.Errorf("the Service was looked at %d times", n)
		}
	})
}

func TestFailingPatchesBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nothing, service, red, red.Pod("p"))
		// The delays are 0.2 s, 0.4 s and so on, up to two minutes.
		if n := len(r.after(10 * time.Minute)); n != 14 {
			t.Errorf("it sent %d patches", n)
		}
	})
}

func TestACollisionIsReportedOnceAndCountedWhileItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nothing, service, old, blue)
		gauge := func() float64 {
			var m dto.Metric
			if err := r.Metrics.Collisions.WithLabelValues("service").Write(&m); err != nil {
				t.Fatal(err)
			}
			return m.GetGauge().GetValue()
		}
		r.expect(t, time.Hour, "Collision")
		during := gauge()
		r.Index.Delete(blue.Doc().Ref, blue.UID())
		r.expect(t, 0, "Collision")
		ended := gauge()
		r.Index.Put(blue.Doc().Object)
		r.expect(t, 0, "Collision", "Collision")
		r.stop()
		if during != 1 || ended != 0 || gauge() != 0 {
			t.Errorf("the gauge was %v, then %v, and %v after the term", during, ended, gauge())
		}
	})
}

func TestARepairDoesNotWaitForTheEventsOfANewLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const collisions = 200
		all := []fixture.Object{red, red.Pod("p")}
		for i := range collisions {
			namespace := fmt.Sprint("old-", i)
			all = append(all, service.In(namespace), old.In(namespace), blue.In(namespace))
		}
		r := startWithSlowEvents(t, time.Second, narrowed, all...)
		r.after(time.Second / 2)
		r.Index.Put(service.Doc().Object)
		if got := r.after(time.Second); !slices.Contains(got, "touch") {
			t.Errorf("the Service was not narrowed, while %d Events were recorded", len(got))
		}
		if got := r.after(time.Hour); len(got) != collisions+2 {
			t.Errorf("got %d calls, want an Event for each collision, the patch and its Event", len(got))
		}
	})
}

func TestAServiceGetsTimeForItsPodsToArrive(t *testing.T) {
	guessed := fixture.New(object.Deployment, "x", "app=w").Labelled("app.kubernetes.io/instance=x")
	for _, c := range []struct {
		other fixture.Object
		want  []string
	}{{blue, []string{"CutOff"}}, {guessed, []string{"Collision", "Widened", "touch"}}} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, service, narrowed, c.other)
			r.expect(t, gracePeriod-time.Millisecond)
			r.expect(t, time.Second, c.want...)
		})
	}
}

func TestASelectorIsNotWidenedWhileAnotherReleaseIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, service, narrowed, red, fixture.New(object.Deployment, "standby", "app=w"), blue)
		before := r.after(2 * gracePeriod) // A new leader waits anyway.
		r.Index.Delete(blue.Doc().Ref, blue.UID())
		r.expect(t, gracePeriod-time.Millisecond, before...)
		r.Index.Put(blue.Doc().Object)
		if got := r.after(time.Second); slices.Contains(got, "touch") {
			t.Fatalf("after the replacement: %q", got)
		}
		r.Index.Delete(blue.Doc().Ref, blue.UID())
		if got := r.after(gracePeriod); !slices.Contains(got, "Widened") {
			t.Errorf("after the deletion: %q", got)
		}
	})
}

func TestAHeldSelectorFollowsItsPodsToAnotherValueAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, service.Marked(object.Narrow, "former"), narrowed, old, blue)
		r.after(2 * gracePeriod)
		r.Index.Put(old.Marked(object.Stamp, "former").Doc().Object)
		if got := r.after(0); !slices.Contains(got, "Narrowed") {
			t.Errorf("got %q", got)
		}
	})
}

func TestANewLeaderAllowsForAReplacementThatIsHalfDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, service, narrowed, red, fixture.New(object.Deployment, "standby", "app=w"))
		if got := r.after(gracePeriod - time.Millisecond); slices.Contains(got, "touch") {
			t.Fatalf("at first: %q", got)
		}
		if got := r.after(time.Second); !slices.Contains(got, "Widened") {
			t.Errorf("in the end: %q", got)
		}
	})
}

func TestAPodWithAnotherValueIsLabelledUnlessItsAuthorWroteThat(t *testing.T) {
	for template, want := range map[string][]string{"app=w,own=red": {"StaysNarrowed", "label a"}, "app=w,own=red,instance=former": {"NoReadyPods", "StaysNarrowed"}} {
		synctest.Test(t, func(t *testing.T) {
			workload := old.Pods(template)
			r := start(t, nothing, narrowed, red.Named("second"), workload, workload.Pod("a").Labelled("instance=former"), blue)
			r.expect(t, time.Hour, want...)
		})
	}
}

func TestItsOwnPodsAreLabelledWhereWideningWouldCross(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nothing, narrowed, old, old.Pod("a"), old.Pod("b"), blue)
		r.expect(t, time.Hour, "StaysNarrowed", "label a", "label b")
	})
}
