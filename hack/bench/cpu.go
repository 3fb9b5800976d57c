package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-project/berth/internal/testing/load"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

// meter is a replica that is confined to one namespace.
type meter struct {
	*testcluster.Berth
	webhook   *load.Webhook
	namespace string
}

func (m meter) cpuTime(ctx context.Context) (time.Duration, error) {
	const name = "process_cpu_seconds_total"
	metrics, err := m.Metrics(ctx)
	if err == nil && metrics[name] == nil {
		err = errors.New("berth does not report " + name)
	}
	return time.Duration(metrics.Sum(name) * float64(time.Second)), err
}

// cpu compares two replicas that take turns: one for a namespace of the smallest
// size, and one for the namespace that has grown to size.
func (r *rig) cpu(ctx context.Context, namespace string, size int) error {
	const small = "small"
	if err := errors.Join(r.createNamespace(ctx, small), r.populate(ctx, small, 0, r.sizes[0])); err != nil {
		return err
	}
	var meters [2]meter
	for i, namespace := range []string{namespace, small} {
		berth, err := r.StartBerth(ctx, testcluster.BerthOptions{Args: []string{"--namespaces=" + namespace}})
		if err != nil {
			return err
		}
		defer berth.Kill()
		meters[i] = meter{berth, load.NewWebhook(r.CA, berth.Addr), namespace}
	}

	r.out.heading(fmt.Sprintf("berth's CPU for a request, %d Services in the namespace", size), fmt.Sprintf("at %d", r.sizes[0]))
	for _, selects := range []struct {
		name string
		pods load.Labels
	}{{"labels of its own", load.Labels{"app": "probe"}}, {"the label pair that all share", sharedPair()}} {
		for kind := range 2 {
			var p probe
			var calls [2][]call
			for i, m := range meters {
				var err error
				p = allowedProbes(m.namespace, "probe", selects.pods)[kind]
				if calls[i], err = r.calls(ctx, m.webhook, []probe{p}); err != nil {
					return err
				}
			}
			cost, err := r.cpuPerRequest(ctx, meters, calls)
			if err != nil {
				return err
			}
			r.out.ratio(p.kind()+", "+selects.name, cost[0], cost[1], 1.2)
		}
	}
	return nil
}

func (r *rig) cpuPerRequest(ctx context.Context, meters [2]meter, calls [2][]call) (cost [2]time.Duration, err error) {
	var before [2]time.Duration
	for i, m := range meters {
		if before[i], err = m.cpuTime(ctx); err != nil {
			return cost, err
		}
	}
	var requests [2]int
	for range r.count(12) {
		for i, m := range meters {
			for start := time.Now(); time.Since(start) < 250*time.Millisecond; requests[i] += len(calls[i]) {
				if err := sendAll(ctx, m.webhook, calls[i], 1); err != nil {
					return cost, err
				}
			}
		}
	}
	for i, m := range meters {
		after, err := m.cpuTime(ctx)
		if err != nil {
			return cost, err
		}
		cost[i] = (after - before[i]) / time.Duration(requests[i])
	}
	return cost, nil
}
