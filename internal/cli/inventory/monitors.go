package inventory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/kube/lister"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/index"
)

// monitorKind returns the kind of a ServiceMonitor or PodMonitor, and nil for anything else.
func monitorKind(o *manifest.Object) *index.Kind {
	for _, kind := range engine.MonitorKinds() {
		if kind.Name == o.Kind && kind.Group == o.Group() {
			return kind
		}
	}
	return nil
}

// Monitors returns the ServiceMonitors and PodMonitors, which are not in the index.
func (inv *Inventory) Monitors() []*index.Document {
	var docs []*index.Document
	for _, ref := range slices.SortedFunc(maps.Keys(inv.monitors), byRef) {
		docs = append(docs, inv.monitors[ref].Document)
	}
	return docs
}

func byRef(a, b index.Ref) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind.Name, b.Kind.Name), cmp.Compare(a.Name, b.Name))
}

// AddLiveMonitors is AddCluster for the monitors, if the cluster has such kinds.
func (inv *Inventory) AddLiveMonitors(ctx context.Context, c *lister.Lister, namespaces []string) error {
	for _, kind := range engine.MonitorKinds() {
		served, err := c.Serves(ctx, kind)
		if err != nil {
			return fmt.Errorf("cannot read the cluster: %w", err)
		}
		if !served {
			continue
		}
		for _, namespace := range namespaces {
			err := c.List(ctx, kind, namespace, func(page []gjson.Result) error {
				for _, raw := range page {
					// The API server lets a monitor have a selector that is not valid. It scrapes nothing.
					if doc, err := index.Parse(kind, []byte(raw.Raw), inv.Index.LabelKey()); err == nil {
						inv.put(&Item{Document: doc})
					}
				}
				return nil
			})
			if apierrors.IsForbidden(err) {
				inv.Unreadable = append(inv.Unreadable, Unreadable{kind, namespace})
			} else if err != nil {
				return fmt.Errorf("listing %s: %w", kind.Resource, err)
			}
		}
	}
	return nil
}

func (item *Item) isMonitor() bool { return slices.Contains(engine.MonitorKinds(), item.Kind) }
