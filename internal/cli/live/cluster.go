// Package live is the cluster as status, adopt and eject see and change it, with the user's own
// rights. Unlike an audit they need all of a namespace: what they cannot read is an error.
package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/kube/lister"
	"github.com/berth-project/berth/pkg/index"
)

// Cluster is a connection, and the policy to judge its objects by.
type Cluster struct {
	Policy engine.Policy

	lister *lister.Lister
	client dynamic.Interface
}

// New does not contact the server.
func New(config *rest.Config, l *lister.Lister, policy engine.Policy) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	return &Cluster{Policy: policy, lister: l, client: client}, err
}

// API returns the client for a kind in a namespace, which is "" for a kind that has none.
func (c *Cluster) API(kind *index.Kind, namespace string) dynamic.ResourceInterface {
	return c.client.Resource(schema.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Resource}).Namespace(namespace)
}

// Document reads an object as the engine takes it.
func (c *Cluster) Document(kind *index.Kind, o *unstructured.Unstructured) (*index.Document, error) {
	raw, err := o.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return index.Parse(kind, raw, c.Policy.LabelKey)
}

// Object returns a copy of a document that can be edited and sent. It keeps the fields that
// berth's types lack.
func Object(doc *index.Document) (*unstructured.Unstructured, error) {
	o := &unstructured.Unstructured{}
	if err := json.Unmarshal(doc.Raw, &o.Object); err != nil {
		return nil, fmt.Errorf("%s: %w", doc.Ref, err)
	}
	// The items of a list do not say what they are.
	o.SetGroupVersionKind(schema.GroupVersionKind{Group: doc.Kind.Group, Version: doc.Kind.Version, Kind: doc.Kind.Name})
	return o, nil
}

// Await calls check until it returns "" or an error. Any other text says what is still missing,
// and is the error once the timeout has passed.
func Await(ctx context.Context, timeout time.Duration, check func() (missing string, err error)) error {
	deadline := time.Now().Add(timeout)
	for pause := 50 * time.Millisecond; ; pause = min(pause*3/2, 2*time.Second) {
		missing, err := check()
		if err != nil || missing == "" {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s, %s", timeout, missing)
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), errors.New(missing))
		case <-time.After(pause):
		}
	}
}
