// Package lister reads a cluster once, as raw JSON and with the user's own rights. It only ever sends GET.
package lister

import (
	"context"
	"errors"
	"path"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/berth-project/berth/pkg/index"
)

const pageSize = "500"

// Lister is safe for concurrent use.
type Lister struct{ client *rest.RESTClient }

// New does not contact the server.
func New(config *rest.Config) (*Lister, error) {
	config = dynamic.ConfigFor(config)
	config.AcceptContentTypes = "application/json"
	config.QPS = -1 // few requests are in flight, and the server has its own limits
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	return &Lister{client: client}, err
}

// Serves asks discovery about a custom resource. Listing would not tell: a kind that does not
// exist is forbidden to most users.
func (c *Lister) Serves(ctx context.Context, kind *index.Kind) (bool, error) {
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

// List calls page with the objects of a kind in a namespace, or in all of them for "".
func (c *Lister) List(ctx context.Context, kind *index.Kind, namespace string, page func([]gjson.Result) error) error {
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
		token = list.Get("metadata.continue").Str
		if token == "" {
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
