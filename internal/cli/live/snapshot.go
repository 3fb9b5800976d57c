package live

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
)

// Snapshot is the objects of a namespace, or of all.
type Snapshot struct {
	*index.Index
	// Documents holds, for each namespace, the uncontrolled objects and the Pods that are pending.
	Documents map[string][]*index.Document

	byRef map[index.Ref]*index.Document
}

// Document returns an uncontrolled object. Of any other it returns only what the index has.
func (s *Snapshot) Document(ref index.Ref) *index.Document { return s.byRef[ref] }

// Read lists a namespace, or all of them for "".
func (c *Cluster) Read(ctx context.Context, namespace string) (*Snapshot, error) {
	s := &Snapshot{Index: index.New(c.Policy.LabelKey), Documents: map[string][]*index.Document{}, byRef: map[index.Ref]*index.Document{}}
	for _, kind := range index.Kinds() {
		served, err := c.lister.Serves(ctx, kind)
		if err == nil && served {
			err = c.lister.List(ctx, kind, namespace, func(page []gjson.Result) error { return s.add(kind, page) })
		}
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
	}
	return s, nil
}

func (s *Snapshot) add(kind *index.Kind, page []gjson.Result) error {
	for _, item := range page {
		doc, err := index.Parse(kind, []byte(item.Raw), s.LabelKey())
		if err != nil {
			return fmt.Errorf("%s %q: %w", kind.Name, item.Get("metadata.name").Str, err)
		}
		if doc.Owner == nil || query.Field(doc, "status.phase").Str == "Pending" {
			s.Documents[doc.Namespace] = append(s.Documents[doc.Namespace], doc)
		} else {
			doc = &index.Document{Object: doc.Object}
		}
		s.byRef[doc.Ref] = doc
		s.Put(doc.Object)
	}
	return nil
}

// Get reads one object afresh.
func (c *Cluster) Get(ctx context.Context, ref index.Ref) (*index.Document, error) {
	o, err := c.API(ref.Kind, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return c.Document(ref.Kind, o)
}
