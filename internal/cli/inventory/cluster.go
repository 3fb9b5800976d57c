package inventory

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/berth-project/berth/internal/kube/lister"
	"github.com/berth-project/berth/pkg/index"
)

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

// AddCluster adds every object that berth understands in the namespaces, or in all of them for "".
// Kinds that the user may not list go to Unreadable. If that is all of them, it fails. progress is told
// after each page how many objects have been read.
func (inv *Inventory) AddCluster(ctx context.Context, c *lister.Lister, namespaces []string, progress func(kind *index.Kind, objects int)) error {
	var lists []Unreadable
	for _, kind := range index.Kinds() {
		served, err := c.Serves(ctx, kind)
		if err != nil {
			return fmt.Errorf("cannot read the cluster: %w", err)
		}
		for _, namespace := range namespaces {
			if served {
				lists = append(lists, Unreadable{kind, namespace})
			}
		}
	}
	for _, namespace := range namespaces {
		settings, _ := c.Settings(ctx, namespace) // An audit does not ask for the right to read them.
		maps.Copy(inv.settings, settings)
	}
	inv.Live = true
	var mu sync.Mutex
	items := make([][]*Item, len(lists))
	forbidden := make([]bool, len(lists))
	total := 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, l := range lists {
		group.Go(func() error {
			err := c.List(ctx, l.Kind, l.Namespace, func(page []gjson.Result) error {
				for _, raw := range page {
					item, err := inv.liveItem(l.Kind, raw)
					if err != nil {
						return err
					}
					items[i] = append(items[i], item)
				}
				mu.Lock()
				defer mu.Unlock()
				total += len(page)
				progress(l.Kind, total)
				return nil
			})
			forbidden[i] = apierrors.IsForbidden(err)
			if err != nil && !forbidden[i] {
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
