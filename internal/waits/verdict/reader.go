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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	backoff "k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/berth-project/berth/pkg/wait"
)

const (
	requestTimeout = 30 * time.Second
	retryPause     = 500 * time.Millisecond
)

var (
	errNotInstalled  = errors.New("its kind is not installed")
	errClusterScoped = errors.New("its kind is not namespaced, and a pod can wait only for objects of its own namespace")
)

// reader runs a Reflector for each awaited collection, and restarts it itself. Reflector.Run would hide
// why it cannot read, and back off for half a minute after a kind is installed or a right is granted.
type reader struct {
	discovery rest.Interface
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	// retries is shared, so that many kinds that cannot be read load the API server no more than a few.
	retries flowcontrol.RateLimiter
}

func (r *reader) follow(ctx context.Context, of collection, w *watched) {
	var logged status
	backoff.UntilWithContext(ctx, func(ctx context.Context) {
		gvr, err := r.resolve(ctx, of.resource)
		if err == nil {
			err = r.reflect(ctx, of.namespace, gvr, w)
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		s := explain(err, gvr)
		if s != logged {
			slog.Info("cannot read an awaited kind", "namespace", of.namespace, "group", of.group, "resource", of.name, "error", err)
		}
		logged = s
		w.reset(s, nil)
		_ = r.retries.Wait(ctx) // It fails only when ctx ends.
	}, retryPause)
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
		return schema.GroupVersion{Group: of.group, Version: "v1"}.WithResource(of.name), nil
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

// reflect keeps w current until the watch breaks. Of ConfigMaps it reads only the metadata.
func (r *reader) reflect(ctx context.Context, namespace string, gvr schema.GroupVersionResource, w *watched) error {
	source := listWatch(r.dynamic.Resource(gvr).Namespace(namespace))
	if w.of == configMaps {
		source = listWatch(r.metadata.Resource(gvr).Namespace(namespace))
	}
	options := cache.ReflectorOptions{Name: gvr.Resource, Backoff: &backoff.Backoff{Duration: retryPause, Jitter: 4}}
	return cache.NewReflectorWithOptions(source, nil, w, options).ListAndWatchWithContext(ctx)
}

func listWatch[L runtime.Object](client interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}) *cache.ListWatch {
	var watchErr error
	return &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (w watch.Interface, _ error) {
			w, watchErr = client.Watch(ctx, options)
			return w, watchErr
		},
		// A Reflector lists only after it has tried to watch. With the right to list alone, the verdict would flap.
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if apierrors.IsForbidden(watchErr) {
				return nil, watchErr
			}
			options.ResourceVersion = "" // An older state could show a deleted object, and a pass is final.
			return client.List(ctx, options)
		},
	}
}
