// Package surroundings keeps in memory what the init container must fit: the namespaces' LimitRanges
// and the cluster's RuntimeClasses.
package surroundings

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	nodeclient "k8s.io/client-go/kubernetes/typed/node/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Cache is an inject.Cluster. What it has not read yet, or may not read, counts as absent: no write waits for it.
type Cache struct {
	// limits is keyed by what is watched: each of some namespaces, or all.
	limits     map[string]cache.Indexer
	classes    cache.Store
	reflectors []*cache.Reflector
}

// New returns a cache that is empty until Run. confined lists the only namespaces that berth may read, and is
// empty if it may read all. RuntimeClasses are in none, so a confined berth does without them.
func New(config *rest.Config, confined []string) (*Cache, error) {
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	node, err := nodeclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Cache{limits: map[string]cache.Indexer{}, classes: cache.NewStore(cache.MetaNamespaceKeyFunc)}
	if len(confined) == 0 {
		confined = []string{metav1.NamespaceAll}
		source := cache.NewListWatchFromClient(node.RESTClient(), "runtimeclasses", metav1.NamespaceAll, fields.Everything())
		c.reflectors = append(c.reflectors, cache.NewReflector(source, &nodev1.RuntimeClass{}, c.classes, 0))
	}
	for _, namespace := range confined {
		source := cache.NewListWatchFromClient(core.RESTClient(), "limitranges", namespace, fields.Everything())
		limits, reflector := cache.NewNamespaceKeyedIndexerAndReflector(source, &corev1.LimitRange{}, 0)
		c.limits[namespace], c.reflectors = limits, append(c.reflectors, reflector)
	}
	return c, nil
}

// Run keeps the cache current until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var wg sync.WaitGroup
	for _, reflector := range c.reflectors {
		wg.Go(func() { reflector.RunWithContext(ctx) })
	}
	wg.Wait()
}

// Limits returns the items of a namespace's LimitRanges, which the caller must not change.
func (c *Cache) Limits(namespace string) (items []corev1.LimitRangeItem) {
	for _, watched := range []string{metav1.NamespaceAll, namespace} {
		if limits := c.limits[watched]; limits != nil {
			objects, _ := limits.ByIndex(cache.NamespaceIndex, namespace) // It fails only for an unknown index.
			for _, object := range objects {
				items = append(items, object.(*corev1.LimitRange).Spec.Limits...)
			}
		}
	}
	return items
}

// NodeSelector returns the one that a RuntimeClass gives its pods, which the caller must not change.
func (c *Cache) NodeSelector(runtimeClass string) map[string]string {
	object, _, _ := c.classes.GetByKey(runtimeClass)
	if class, ok := object.(*nodev1.RuntimeClass); ok && class.Scheduling != nil {
		return class.Scheduling.NodeSelector
	}
	return nil
}
