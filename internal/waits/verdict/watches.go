package verdict

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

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
	stop       context.CancelFunc
	users      sets.Set[*pod]
	// state is ready while items is current, and otherwise says why it is not.
	state status
	items map[string]item
}

// followFunc keeps w current until ctx ends.
type followFunc func(ctx context.Context, of collection, w *watched)

// watch returns the objects of a collection, opening a watch if need be, and ready if they can be trusted.
func (j *judgement) watch(of collection) (map[string]item, status) {
	w := j.watches[of]
	if w == nil {
		if !of.builtIn() && !j.hasRoom(of.namespace) {
			j.queue.AddAfter(j.pod.key, 2*time.Second)
			return nil, waiting(fmt.Sprintf("too many kinds are awaited at once: berth watches %d in a namespace and %d in all",
				maxKindsInNamespace, maxKindsInAll))
		}
		ctx, stop := context.WithCancel(context.Background())
		w = &watched{controller: j.Controller, stop: stop, users: sets.New[*pod](), state: unknown}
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
		if !of.builtIn() {
			if all++; of.namespace == namespace {
				here++
			}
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
		if w := c.watches[of]; w.users.Delete(p).Len() == 0 {
			w.stop()
			delete(c.watches, of)
		}
		return true
	})
}

// reset replaces the whole collection.
func (w *watched) reset(state status, items map[string]item) {
	w.controller.mu.Lock()
	defer w.controller.mu.Unlock()
	changed := state == ready || state != w.state
	w.state, w.items = state, items
	for p := range w.users {
		if changed {
			w.controller.enqueue(p)
		}
	}
}

// set records one object, or its deletion if o is nil.
func (w *watched) set(name string, o *item) {
	w.controller.mu.Lock()
	defer w.controller.mu.Unlock()
	if o == nil {
		delete(w.items, name)
	} else {
		w.items[name] = *o
	}
	for p := range w.users {
		if p.awaits(func(t wait.Target) bool { return t.Name == name || o != nil && t.Name == o.serves }) {
			w.controller.enqueue(p)
		}
	}
}
