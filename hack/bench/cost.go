package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/index"
)

const (
	// costSize is the number of Services, and of Deployments, in each arm's namespace.
	costSize = 300
	// turnSize is the number of writes in one turn of an arm.
	turnSize = 4
)

// arm is a namespace with its own way of being served. Its berth watches no other,
// so that an arm with no webhook pays for no watch either.
type arm struct {
	// namespace is noWebhook, onlyWatched, or the base of config/ that serves it.
	namespace string
	servers   []*testcluster.Process
	sent      int
}

// The arms that no webhook serves. The second has a berth, and shows what its watches alone cost.
const noWebhook, onlyWatched = "none", "watched"

func (a *arm) served() bool { return a.namespace != noWebhook && a.namespace != onlyWatched }

// cost measures the CPU of the whole control plane, berth included, for each kind of write.
func (r *rig) cost(ctx context.Context) error {
	arms := []*arm{{namespace: "keeper"}, {namespace: "webhook"}, {namespace: onlyWatched}, {namespace: noWebhook}}
	for _, a := range arms {
		if err := r.prepare(ctx, a); err != nil {
			return err
		}
	}
	writes := r.costedWrites()
	costs := make([][]time.Duration, len(writes))
	r.out.heading(fmt.Sprintf("The control plane's CPU for a write, with the keeper, %d Services in the namespace", r.count(costSize)), "no webhook")
	for i, w := range writes {
		var err error
		if costs[i], err = r.costOf(ctx, w, arms); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		r.out.ratio(w.name, costs[i][0], costs[i][3], w.most)
		if r.profiles != "" {
			if err := r.profile(ctx, w, arms[0]); err != nil {
				return err
			}
		}
	}
	for j, title := range []string{"The same without the keeper", "The same with berth only watching"} {
		r.out.heading(title, "no webhook")
		for i, w := range writes {
			r.out.comparison(w.name, costs[i][1+j], costs[i][3])
		}
	}
	return nil
}

func (r *rig) prepare(ctx context.Context, a *arm) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "default"}}
	if err := errors.Join(r.CreateNamespace(ctx, a.namespace, nil), r.create(ctx, account), r.populate(ctx, a.namespace, 0, r.count(costSize))); err != nil {
		return err
	}
	a.servers = r.Servers()
	if err := r.serve(ctx, a); err != nil {
		return err
	}
	_, serviceErr := r.apply(ctx, service(named(a.namespace, upgraded)))
	_, deploymentErr := r.apply(ctx, deployment(named(a.namespace, upgraded)))
	return errors.Join(serviceErr, deploymentErr)
}

func (r *rig) serve(ctx context.Context, a *arm) error {
	if a.namespace == noWebhook {
		return nil
	}
	berth, err := r.StartBerth(ctx, testcluster.BerthOptions{Args: []string{"--namespaces=" + a.namespace}})
	if err != nil {
		return err
	}
	a.servers = append(a.servers, berth.Process)
	if !a.served() {
		return nil
	}
	return r.registerEdited(ctx, a.namespace, a.namespace, berth.Addr, func(matcher map[string]any) {
		matcher["namespaceSelector"].(map[string]any)["matchLabels"] = map[string]string{corev1.LabelMetadataName: a.namespace}
	})
}

// costOf returns each arm's CPU for a write in its median turn. The arms take turns in a
// random order. A mean would mostly tell into whose turns the API server's few, long
// collections of garbage fell; the median leaves them out of every arm.
func (r *rig) costOf(ctx context.Context, w costedWrite, arms []*arm) ([]time.Duration, error) {
	turns := make([][]time.Duration, len(arms))
	for start := time.Now(); len(turns[0]) == 0 || time.Since(start).Seconds() < 16*r.effort; {
		for _, i := range rand.Perm(len(arms)) {
			cost, err := r.turn(ctx, w, arms[i])
			if err != nil {
				return nil, err
			}
			turns[i] = append(turns[i], cost)
		}
	}
	costs := make([]time.Duration, len(arms))
	for i := range arms {
		costs[i] = percentile(turns[i], 50) / turnSize
	}
	return costs, nil
}

// turn returns the CPU that one turn's writes took, and then deletes what they created.
func (r *rig) turn(ctx context.Context, w costedWrite, a *arm) (time.Duration, error) {
	before, err := a.cpuTime()
	if err != nil {
		return 0, err
	}
	objects := make([]client.Object, turnSize)
	for i := range objects {
		a.sent++
		if objects[i], err = w.send(ctx, a.namespace, a.sent); err != nil {
			return 0, err
		}
	}
	after, err := a.cpuTime()
	for _, object := range objects {
		wanted := a.served() && metav1.GetControllerOf(object) == nil
		if labelled := object.GetAnnotations()[index.AddedAnnotation] != ""; labelled != wanted {
			return 0, fmt.Errorf("in namespace %s, whether berth labelled %s is %t", a.namespace, object.GetName(), labelled)
		}
		if w.creates {
			err = errors.Join(err, r.Objects.Delete(ctx, object))
		}
	}
	return after - before, err
}

// cpuTime returns the time for which the threads of the arm's servers have run. It
// first lets the watches carry the last write, which is part of its cost.
func (a *arm) cpuTime() (total time.Duration, err error) {
	time.Sleep(2 * time.Millisecond)
	for _, server := range a.servers {
		// A process's own figure is in ticks of 10 ms, which is more than a write takes.
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", server.Pid()))
		if len(threads) == 0 {
			return 0, fmt.Errorf("the kernel has no schedstat for process %d", server.Pid())
		}
		for _, thread := range threads {
			stat, err := os.ReadFile(thread)
			if err != nil {
				return 0, err
			}
			var ran time.Duration
			if _, err := fmt.Sscan(string(stat), &ran); err != nil {
				return 0, fmt.Errorf("%s: %w", thread, err)
			}
			total += ran
		}
	}
	return total, nil
}

// profile saves the API server's CPU profile of five seconds of one arm's turns.
func (r *rig) profile(ctx context.Context, w costedWrite, a *arm) error {
	var group errgroup.Group
	recording, stop := context.WithCancel(ctx)
	group.Go(func() error {
		defer stop()
		profile, err := r.Client.Discovery().RESTClient().Get().AbsPath("/debug/pprof/profile").Param("seconds", "5").DoRaw(ctx)
		if err != nil {
			return err
		}
		name := strings.NewReplacer(" ", "-", "'", "").Replace(strings.ToLower(w.name))
		return os.WriteFile(filepath.Join(r.profiles, name+".pprof"), profile, 0o600)
	})
	var err error
	for err == nil && recording.Err() == nil {
		_, err = r.turn(ctx, w, a)
	}
	return errors.Join(err, group.Wait())
}
