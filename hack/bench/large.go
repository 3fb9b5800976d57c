package main

import (
	"context"
	"fmt"
	"time"

	"github.com/berth-project/berth/internal/testing/load"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

const (
	largeNamespaces = 500
	largeReleases   = 10_000
	podsPerRelease  = 15
)

func largeNamespace(release int) string { return fmt.Sprintf("team-%03d", release%largeNamespaces) }

// largeCluster measures a replica that lists its Services, Deployments, ReplicaSets
// and Pods from a proxy that makes them up. All else is the real API server's.
func (r *rig) largeCluster(ctx context.Context) error {
	releases := min(largeReleases, r.count(largeReleases))
	progress("Feeding berth %d Pods", releases*podsPerRelease)
	namespace := largeNamespace(0)
	if err := load.Each(ctx, min(largeNamespaces, releases), func(ctx context.Context, i int) error {
		return r.CreateNamespace(ctx, largeNamespace(i), nil)
	}); err != nil {
		return err
	}
	collections, err := r.largeCollections(ctx, releases)
	if err != nil {
		return err
	}
	return r.withReplica(ctx, collections, func(berth *testcluster.Berth, took time.Duration) error {
		where := fmt.Sprintf("%d Services and %d Pods in %d namespaces", releases, releases*podsPerRelease, min(largeNamespaces, releases))
		if err := r.straight(ctx, berth, namespace, where); err != nil {
			return err
		}
		r.out.heading("Footprint, "+where, "")
		if err := r.memory(ctx, berth, 200); err != nil {
			return err
		}
		r.out.note("at this size the real berth lists from a stand-in for the API server, in pages: copies of one stored release")
		r.out.note("with a Deployment and a ReplicaSet for each Service, and Pods of %.1f KB; ready after %s",
			float64(len(collections[3].Item(0)))/1000, took.Round(100*time.Millisecond))
		return nil
	})
}
