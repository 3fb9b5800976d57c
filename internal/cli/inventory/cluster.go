package inventory

import (
	"context"
	"errors"
	"fmt"
	"path"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/berth-project/berth/pkg/index"
)

const pageSize = "500"

// Cluster reads from an API server with the user's own rights. It only ever sends GET.
type Cluster struct {
	client *rest.RESTClient
	// Progress, if set, is told after each page how many objects have been read.
	Progress func(kind *index.Kind, objects int)
}

// Unreadable is a kind that the user may not list in a namespace, or in all of them for "".
type Unreadable struct {
	Kind      *index.Kind
	Namespace string
}

func (u Unreadable) String() string {
	if u.Namespace == "" {
		return fmt.Sprintf("you may not list %s across all namespaces", u.Kind.Resource)
	}
	return fmt.Sprintf("you may not list %s in namespace %s", u.Kind.Resource, u.Namespace)
}

// NewCluster does not contact the server.
func NewCluster(config *rest.Config) (*Cluster, error) {
	config = dynamic.ConfigFor(config)
	config.AcceptContentTypes = "application/json"
	config.QPS = -1 // few requests are in flight, and the server has its own limits
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	return &Cluster{client: client}, err
}

// AddCluster adds every object that berth understands in the namespaces, or in all of them for "".
// Kinds that the user may not list go to Unreadable. If that is all of them, it fails.
func (inv *Inventory) AddCluster(ctx context.Context, c *Cluster, namespaces []string) error {
	var lists []Unreadable
	for _, kind := range index.Kinds() {
		served, err := c.serves(ctx, kind)
		if err != nil {
			return fmt.Errorf("cannot read the cluster: %w", err)
		}
		for _, namespace := range namespaces {
			if served {
				lists = append(lists, Unreadable{kind, namespace})
			}
		}
	}
	var mu sync.Mutex
	items := make([][]*Item, len(lists))
	forbidden := make([]bool, len(lists))
	total := 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, l := range lists {
		group.Go(func() error {
			err := c.list(ctx, l.Kind, l.Namespace, func(page []gjson.Result) error {
				for _, raw := range page {
					item, err := inv.liveItem(l.Kind, raw)
					if err != nil {
						return err
					}
					items[i] = append(items[i], item)
				}
				mu.Lock()
				defer mu.Unlock()
				if total += len(page); c.Progress != nil {
					c.Progress(l.Kind, total)
				}
				return nil
			})
			if forbidden[i] = apierrors.IsForbidden(err); err != nil && !forbidden[i] {
				return fmt.Errorf("listing %s: %w", l.Kind.Resource, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, l := range lists {
		if forbidden[i] {
			inv.Unreadable = append(inv.Unreadable, l)
		}
		for _, item := range items[i] {
			inv.put(item)
		}
	}
	if len(lists) > 0 && len(inv.Unreadable) == len(lists) {
		return fmt.Errorf("%s, nor any other kind that berth reads", inv.Unreadable[0])
	}
	return nil
}

// serves asks discovery about a custom resource. Listing would not tell: a kind that does not
// exist is forbidden to most users.
func (c *Cluster) serves(ctx context.Context, kind *index.Kind) (bool, error) {
	if !kind.Optional {
		return true, nil
	}
	body, err := get(ctx, c.client.Get().AbsPath(groupPath(kind)))
	switch {
	case apierrors.IsNotFound(err):
		return false, nil
	case apierrors.IsForbidden(err):
		return true, nil
	}
	return gjson.GetBytes(body, `resources.#(name=="`+kind.Resource+`")`).Exists(), err
}

func (c *Cluster) list(ctx context.Context, kind *index.Kind, namespace string, page func([]gjson.Result) error) error {
	for token := ""; ; {
		request := c.client.Get().AbsPath(groupPath(kind)).NamespaceIfScoped(namespace, namespace != "").
			Resource(kind.Resource).Param("limit", pageSize)
		if token != "" {
			request.Param("continue", token)
		}
		body, err := get(ctx, request)
		// A listing that outlasts etcd's history is offered a token to go on from the present.
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Continue != "" && status.ErrStatus.Continue != token {
			token = status.ErrStatus.Continue
			continue
		}
		if err != nil {
			return err
		}
		list := gjson.ParseBytes(body)
		if !gjson.ValidBytes(body) || !list.Get("items").Exists() {
			return errors.New("the server's answer is not a Kubernetes list")
		}
		if err := page(list.Get("items").Array()); err != nil {
			return err
		}
		if token = list.Get("metadata.continue").Str; token == "" {
			return nil
		}
	}
}

// get returns the server's own Status as the error, which DoRaw would not.
func get(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.Do(ctx)
	body, _ := result.Raw()
	return body, result.Error()
}

func groupPath(kind *index.Kind) string {
	if kind.Group == "" {
		return path.Join("/api", kind.Version)
	}
	return path.Join("/apis", kind.Group, kind.Version)
}

// Namespaces returns the names of the cluster's namespaces.
func (c *Cluster) Namespaces(ctx context.Context) ([]string, error) {
	var names []string
	err := c.list(ctx, &index.Kind{Version: "v1", Resource: "namespaces"}, "", func(page []gjson.Result) error {
		for _, namespace := range page {
			names = append(names, namespace.Get("metadata.name").Str)
		}
		return nil
	})
	return names, err
}
