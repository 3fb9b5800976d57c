// Package controller looks after stored selectors. When the engine says that a selector should be narrowed or widened,
// the controller sends the object the empty patch, and the webhook makes the change. The controller also reports
// what is wrong as Events. Only the leader runs it.
//
// Start with reconciler.reconcile, in reconcile.go.
package controller

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/berth-project/berth/internal/server/metrics"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

const (
	workers = 4
	// resync covers what the index does not announce: changes to pods of other
	// releases that a narrowed selector no longer sees. It reads only the index.
	resync = 30 * time.Second
	// staleRecheck is how often an object is looked at while the index is stale.
	staleRecheck = 3 * time.Second

	firstRetry, lastRetry = 200 * time.Millisecond, 2 * time.Minute
	requestTimeout        = 30 * time.Second
)

// Cluster is what the controller needs from outside the index.
type Cluster struct {
	// Stale reports whether the index may be missing changes to a namespace.
	Stale func(namespace string) bool
	// Policy returns the policy that holds in a namespace.
	Policy func(ctx context.Context, namespace string) (validate.Policy, error)
	// Touch sends the empty patch, and returns the patched object, or nil if the object is gone.
	Touch func(context.Context, index.CachedObject) (*object.Object, error)
	// Label adds a label to a Pod.
	Label func(context.Context, object.Ref, object.Label) error
	// AddNarrowedLabel gives a narrowed Service the label by which the keeper finds it.
	AddNarrowedLabel func(context.Context, index.CachedObject) error
	Events           corev1.EventsGetter
}

// Controller lives as long as the process. Each time that the replica becomes the leader, Run starts a new reconciler.
type Controller struct {
	Index   *index.Index
	Cluster Cluster
	Metrics *metrics.Metrics

	// current is nil unless this replica leads.
	current atomic.Pointer[reconciler]
}

// reconciler has the queue and the state of one call of Run. A replica that loses the Lease forgets both.
type reconciler struct {
	*Controller
	queue   priorityqueue.PriorityQueue[object.Ref]
	retries workqueue.TypedRateLimiter[object.Ref]
	began   time.Time

	mu sync.Mutex
	// states has an entry only for an object with something to remember.
	states map[object.Ref]selectorState
}

// PolicyChanged notes that a namespace has another mode, or other levels.
func (c *Controller) PolicyChanged(namespace string) {
	if r := c.current.Load(); r != nil {
		r.enqueue(namespace, true)
	}
}

// Run works until ctx ends. The index must have synced.
func (c *Controller) Run(ctx context.Context) {
	r := &reconciler{
		Controller: c,
		began:      time.Now(),
		queue:      priorityqueue.New[object.Ref](""),
		retries:    workqueue.NewTypedItemExponentialFailureRateLimiter[object.Ref](firstRetry, lastRetry),
		states:     map[object.Ref]selectorState{},
	}
	c.Index.Listen(r.queue.Add)
	c.current.Store(r)
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() { r.work(ctx) })
	}
	first := true
	wait.UntilWithContext(ctx, func(context.Context) {
		for _, namespace := range c.Index.Namespaces() {
			r.enqueue(namespace, first)
		}
		first = false
	}, resync)

	c.Index.Listen(nil)
	c.current.Store(nil)
	r.queue.ShutDown()
	wg.Wait()
	for ref := range r.states {
		r.saveState(ref, selectorState{}) // Only the leader's gauges count collisions.
	}
}

// enqueue queues the selectors of a namespace: all, or those that berth may narrow.
func (r *reconciler) enqueue(namespace string, all bool) {
	r.Index.Read(namespace, func(v index.View) {
		for e := range v.All() {
			wanted := all || e.Kind.Narrowable()
			if wanted && e.Selector != nil {
				r.queue.Add(e.Ref)
			}
		}
	})
}

func (r *reconciler) work(ctx context.Context) {
	for {
		ref, shutDown := r.queue.Get()
		if shutDown {
			return
		}
		if ctx.Err() == nil {
			err := r.reconcile(ctx, ref)
			if err != nil && ctx.Err() == nil {
				slog.Warn("will try again", "namespace", ref.Namespace, "object", ref.String(), "error", err)
			}
		}
		r.queue.Done(ref)
	}
}
