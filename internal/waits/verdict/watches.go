package verdict

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/berth-project/berth/pkg/wait"
)

// Anyone who can create a Pod can name any kind. The two built-in resources need no limit: they come
// to two watches for each namespace.
const (
	maxKindsInNamespace = 16
	maxKindsInAll       = 512
)

// resource is a kind of object, by any name that kubectl would take.
type resource struct{ group, name string }

var (
	configMaps     = resource{"", "configmaps"}
	endpointSlices = resource{"discovery.k8s.io", "endpointslices"}
)

func (r resource) builtIn() bool { return r == configMaps || r == endpointSlices }

// collection is what one watch covers.
type collection struct {
	namespace string
	resource
}

// watched is a collection that is watched for as long as a Pod needs it.
type watched struct {
	controller *Controller
	of         resource
	stop       context.CancelFunc
	users      sets.Set[*pod]
	// state is ready while items is current, and otherwise says why it is not.
	state status
	items map[string]*item
}

// followFunc keeps w current until ctx ends.
type followFunc func(ctx context.Context, of collection, w *watched)

// watch returns the objects of a collection, opening a watch if need be, and ready if they can be trusted.
func (j *judgement) watch(of collection) (map[string]*item, status) {
	w := j.watches[of]
	if w == nil {
		if !of.builtIn() && !j.hasRoom(of.namespace) {
			j.queue.AddAfter(j.pod.key, 2*time.Second)
			return nil, waiting(fmt.Sprintf("too many kinds are awaited at once: berth watches %d in a namespace and %d in all",
				maxKindsInNamespace, maxKindsInAll))
		}
		ctx, stop := context.WithCancel(context.Background())
		w = &watched{controller: j.Controller, of: of.resource, stop: stop, users: sets.New[*pod](), state: unknown}
		j.watches[of] = w
		go j.follow(ctx, of, w)
	}
	if !w.users.Has(j.pod) {
		w.users.Insert(j.pod)
		j.pod.watches = append(j.pod.watches, of)
	}
	j.needed = append(j.needed, of)
	return w.items, w.state
}

func (c *Controller) hasRoom(namespace string) bool {
	var here, all int
	for of := range c.watches {
		if of.builtIn() {
			continue
		}
		all++
		if of.namespace == namespace {
			here++
		}
	}
	return here < maxKindsInNamespace && all < maxKindsInAll
}

// keepWatches ends a Pod's use of all watches but these, and closes those that nobody uses. The caller holds mu.
func (c *Controller) keepWatches(p *pod, needed []collection) {
	p.watches = slices.DeleteFunc(p.watches, func(of collection) bool {
		if slices.Contains(needed, of) {
			return false
		}
		w := c.watches[of]
		w.users.Delete(p)
		if w.users.Len() == 0 {
			w.stop()
			delete(c.watches, of)
		}
		return true
	})
}

// reset replaces the whole collection.
func (w *watched) reset(state status, items map[string]*item) {
	w.controller.mu.Lock()
	defer w.controller.mu.Unlock()
	if state != ready && state == w.state {
		return
	}
	w.state, w.items = state, items
	for p := range w.users {
		w.controller.enqueue(p.key)
	}
}

// The rest makes a watched the store of a Reflector.

func (w *watched) Add(object any) error    { return w.set(object, true) }
func (w *watched) Update(object any) error { return w.set(object, true) }
func (w *watched) Delete(object any) error { return w.set(object, false) }
func (w *watched) Resync() error           { return nil }

// Transformer has each object cut down as it arrives, not once all have.
func (w *watched) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return readItem(w.of, object), nil }
}

func (w *watched) Replace(objects []any, _ string) error {
	items := make(map[string]*item, len(objects))
	for _, object := range objects {
		o := readItem(w.of, object)
		items[o.name] = o
	}
	w.reset(ready, items)
	return nil
}

func (w *watched) set(object any, exists bool) error {
	o := readItem(w.of, object)
	w.controller.mu.Lock()
	defer w.controller.mu.Unlock()
	delete(w.items, o.name)
	if exists {
		w.items[o.name] = o
	}
	for p := range w.users {
		if p.awaits(func(t wait.Target) bool { return t.Name == o.name || t.Name == o.serves }) {
			w.controller.enqueue(p.key)
		}
	}
	return nil
}
