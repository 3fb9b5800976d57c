package verdict

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/berth-project/berth/pkg/wait"
)

const (
	pageSize       = 100
	requestTimeout = 30 * time.Second
	watchTimeout   = 10 * time.Minute
	retryPause     = 500 * time.Millisecond
)

var (
	errNotInstalled  = errors.New("its kind is not installed")
	errClusterScoped = errors.New("its kind is not namespaced, and a pod can wait only for objects of its own namespace")
)

// reader lists and watches awaited objects. An informer would hide why it cannot, and back off for
// half a minute after a kind is installed or a right is granted.
type reader struct {
	discovery rest.Interface
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	// retries is shared, so that many kinds that cannot be read load the API server no more than a few.
	retries flowcontrol.RateLimiter
}

func newReader(config *rest.Config, discovery rest.Interface) (*reader, error) {
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	return &reader{discovery, dynamicClient, metadataClient, flowcontrol.NewTokenBucketRateLimiter(10, 10)},
		errors.Join(dynamicErr, metadataErr)
}

func (r *reader) follow(ctx context.Context, of collection, w *watched) {
	var logged status
	for {
		gvr, err := r.resolve(ctx, of.resource)
		if err == nil {
			err = r.stream(ctx, of, gvr, w)
		}
		if err != nil && ctx.Err() == nil {
			s := explain(err, gvr)
			if s != logged {
				slog.Info("cannot read an awaited kind", "namespace", of.namespace, "group", of.group, "resource", of.name, "error", err)
			}
			logged = s
			w.reset(s, nil)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryPause):
		}
		if err != nil && r.retries.Wait(ctx) != nil {
			return
		}
	}
}

func explain(err error, gvr schema.GroupVersionResource) status {
	switch {
	case errors.Is(err, errClusterScoped):
		return status{wait.Failed, err.Error()}
	case errors.Is(err, errNotInstalled), apierrors.IsNotFound(err):
		return waiting(errNotInstalled.Error())
	case apierrors.IsForbidden(err) && gvr.Resource != "":
		return waiting(fmt.Sprintf(`berth may not read it: grant its ServiceAccount "list" and "watch" on %s in this namespace`, gvr.GroupResource()))
	default:
		return waiting("berth cannot read it just now, and its log says why")
	}
}

// resolve finds a resource by its plural, singular, kind or short name, in the group's preferred
// version or else in the first that has it.
func (r *reader) resolve(ctx context.Context, of resource) (schema.GroupVersionResource, error) {
	gvr := schema.GroupVersionResource{Group: of.group}
	if of.builtIn() {
		return schema.GroupVersionResource{Group: of.group, Version: "v1", Resource: of.name}, nil
	}
	get := func(into runtime.Object, path string) error {
		return r.discovery.Get().AbsPath("/apis", path).Timeout(requestTimeout).Do(ctx).Into(into)
	}
	var group metav1.APIGroup
	if err := get(&group, of.group); err != nil {
		return gvr, err
	}
	for _, version := range slices.Compact(slices.Insert(group.Versions, 0, group.PreferredVersion)) {
		var list metav1.APIResourceList
		if err := get(&list, version.GroupVersion); err != nil {
			return gvr, err
		}
		for _, candidate := range list.APIResources {
			names := append([]string{candidate.Name, candidate.SingularName, strings.ToLower(candidate.Kind)}, candidate.ShortNames...)
			switch {
			case strings.Contains(candidate.Name, "/") || !slices.Contains(names, of.name):
			case !candidate.Namespaced:
				return gvr, errClusterScoped
			default:
				gvr.Version, gvr.Resource = version.Version, candidate.Name
				return gvr, nil
			}
		}
	}
	return gvr, errNotInstalled
}

// stream lists a collection and follows it until the watch ends. Of ConfigMaps it reads only the metadata.
func (r *reader) stream(ctx context.Context, of collection, gvr schema.GroupVersionResource, w *watched) error {
	if of.resource == configMaps {
		return stream(ctx, r.metadata.Resource(gvr).Namespace(of.namespace), of.resource, w)
	}
	return stream(ctx, r.dynamic.Resource(gvr).Namespace(of.namespace), of.resource, w)
}

type list interface {
	runtime.Object
	metav1.ListInterface
}

type listWatcher[L list] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func stream[L list](ctx context.Context, client listWatcher[L], of resource, w *watched) error {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout+requestTimeout)
	defer cancel()
	items, revision, err := listAll(ctx, client, of)
	if err != nil {
		return err
	}
	// The watch opens first, so that having only "list" gives one steady verdict.
	watcher, err := client.Watch(ctx, metav1.ListOptions{ResourceVersion: revision, TimeoutSeconds: new(int64(watchTimeout.Seconds()))})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	w.reset(ready, items)
	for event := range watcher.ResultChan() {
		switch object, ok := event.Object.(metav1.Object); {
		case !ok: // an error, which a new listing cures or explains
			return nil
		case event.Type == watch.Deleted:
			w.set(object.GetName(), nil)
		default:
			w.set(object.GetName(), new(readItem(of, object)))
		}
	}
	return nil
}

func listAll[L list](ctx context.Context, client listWatcher[L], of resource) (items map[string]item, revision string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	items = map[string]item{}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := client.List(ctx, options)
		if err != nil {
			return nil, "", err
		}
		err = meta.EachListItem(page, func(element runtime.Object) error {
			object, err := meta.Accessor(element)
			if err == nil {
				items[object.GetName()] = readItem(of, object)
			}
			return err
		})
		if options.Continue = page.GetContinue(); options.Continue == "" || err != nil {
			return items, page.GetResourceVersion(), err
		}
	}
}
