// Package kube keeps the index and the namespaces' modes current from the API
// server's watches, and reads and patches single objects.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

const fieldManager = "berth"

// Options say what to watch.
type Options struct {
	// Namespaces confines the feed, which then needs no cluster-wide rights.
	// Empty means all.
	Namespaces []string
	// Exempt namespaces have the mode off, whatever their label says.
	Exempt []string
	// Mode is the mode of a namespace that has no label.
	Mode validate.Mode
}

// Change is an object that the watch has reported.
type Change struct {
	index.Ref
	// Raw is the object's JSON, or nil if it is gone. It must not be kept.
	Raw []byte
	// Object is what the index holds of it: nil if it is gone or unreadable.
	Object *index.Object
}

// Feed fills an index.
type Feed struct {
	Modes *Modes

	index  *index.Index
	client *rest.RESTClient
	// streams are by namespace, or all under metav1.NamespaceAll.
	streams   map[string][]*stream
	observers []func(Change)
	admitted  workqueue.TypedDelayingInterface[index.Witness]
}

// New returns a feed for ix. Nothing is read before Run.
func New(config *rest.Config, ix *index.Index, o Options) (*Feed, error) {
	client, err := rawClient(config)
	if err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	f := &Feed{
		index: ix, client: client, Modes: newModes(client, o),
		streams: map[string][]*stream{}, admitted: workqueue.NewTypedDelayingQueue[index.Witness](),
	}
	add := func(namespace, path string, to store, optional bool) {
		s := &stream{client: client, path: path, store: to, optional: optional, wake: make(chan struct{}, 1)}
		s.set(health{heard: time.Now()})
		f.streams[namespace] = append(f.streams[namespace], s)
	}
	namespaces := slices.Compact(slices.Sorted(slices.Values(o.Namespaces)))
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
		add(metav1.NamespaceAll, namespacesPath, f.Modes, false)
	}
	for _, namespace := range namespaces {
		for _, kind := range index.Kinds() {
			add(namespace, collection(kind, namespace), &objects{f, kind, namespace}, kind.Optional)
		}
	}
	return f, nil
}

func (f *Feed) allStreams(yield func(*stream) bool) {
	for _, streams := range f.streams {
		for _, s := range streams {
			if !yield(s) {
				return
			}
		}
	}
}

// rawClient decodes nothing but errors. It has no rate limit of its own, since
// an admission request may be waiting on it.
func rawClient(config *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.QPS, config.DisableCompression = -1, true
	return rest.UnversionedRESTClientFor(config)
}

func collection(kind *index.Kind, namespace string) string {
	prefix := path.Join("/apis", kind.Group, kind.Version)
	if kind.Group == "" {
		prefix = path.Join("/api", kind.Version)
	}
	if namespace != metav1.NamespaceAll {
		prefix = path.Join(prefix, "namespaces", namespace)
	}
	return path.Join(prefix, kind.Resource)
}

// Observe has fn called with every change, after the index has it, from several
// goroutines. It must be called before Run.
func (f *Feed) Observe(fn func(Change)) { f.observers = append(f.observers, fn) }

// Run feeds the index until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	for s := range f.allStreams {
		wg.Go(func() { s.run(ctx, f.retryNow) })
	}
	for range inquirers {
		wg.Go(func() { f.inquire(ctx) })
	}
	defer f.admitted.ShutDown()
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			f.index.Expire(now)
		}
	}
}

// retryNow ends the backoff of the streams that are failing, once another has
// found the API server to be back. Long pauses thus do not prolong an outage.
func (f *Feed) retryNow() {
	for s := range f.allStreams {
		if s.get().failure != nil {
			s.prompt()
		}
	}
}

// Expect tells the feed that a kind is in use, so that an optional one that was
// installed after berth started is watched at once.
func (f *Feed) Expect(kind *index.Kind) {
	if !kind.Optional {
		return
	}
	for s := range f.allStreams {
		if s.get().absent {
			s.prompt()
		}
	}
}

// Confirm reads a witness from the API server and corrects the index with it.
func (f *Feed) Confirm(ctx context.Context, w index.Witness) error {
	_, err := f.correct(ctx, w, f.client.Get())
	return err
}

// Touch sends an object the empty patch, for the webhook to do the rest: a
// patch that wrote the selector would make berth its field manager, and every
// later server-side apply would conflict. It returns nil if the object is gone.
func (f *Feed) Touch(ctx context.Context, w index.Witness) (*index.Object, error) {
	return f.correct(ctx, w, f.client.Patch(types.MergePatchType).Param("fieldManager", fieldManager).Body([]byte("{}")))
}

// Label adds a label to a Pod. It goes through the status subresource, which takes labels too:
// that right cannot change a Pod's spec.
func (f *Feed) Label(ctx context.Context, pod index.Ref, label index.Label) error {
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Labels: map[string]string{label.Key: label.Value}}})
	if err != nil {
		return err
	}
	err = f.client.Patch(types.MergePatchType).AbsPath(collection(index.Pod, pod.Namespace), pod.Name, "status").
		Param("fieldManager", fieldManager).Body(patch).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Revision reads a ReplicaSet or a ControllerRevision by its name, or else lists them by a selector.
func (f *Feed) Revision(ctx context.Context, namespace, resource, name, selector string) ([]byte, error) {
	request := f.client.Get().AbsPath("/apis/apps/v1").Namespace(namespace).Resource(resource)
	if name == "" {
		return request.Param("labelSelector", selector).DoRaw(ctx)
	}
	return request.Name(name).DoRaw(ctx)
}

func (f *Feed) correct(ctx context.Context, w index.Witness, request *rest.Request) (*index.Object, error) {
	result := request.AbsPath(collection(w.Kind, w.Namespace), w.Name).Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		f.index.Correct(w, nil)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	raw, _ := result.Raw()
	doc, err := index.Parse(w.Kind, raw, f.index.LabelKey())
	if err != nil {
		return nil, err
	}
	f.index.Correct(w, doc.Object)
	return doc.Object, nil
}
