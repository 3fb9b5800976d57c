//go:build integration

// Package faults_test puts berth through faults and extremes. Each test has a
// cluster of its own.
package faults_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth-project/berth/internal/testing/load"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

// rig is a cluster with one namespace. Its methods fail the test on an error.
type rig struct {
	*testcluster.Cluster
	t  *testing.T
	ns *testcluster.Namespace
}

var noControllers = testcluster.Options{NoControllers: true}

func newRig(t *testing.T, options testcluster.Options) rig {
	t.Helper()
	cluster := testcluster.StartFor(t, options)
	return rig{cluster, t, cluster.Namespace(t)}
}

func (r rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) release(name string) load.Release { return load.Release{Namespace: r.ns.Name, Name: name} }

func (r rig) create(objects ...client.Object) {
	r.t.Helper()
	for _, object := range objects {
		r.check(r.Objects.Create(r.t.Context(), object))
	}
}

// replica returns a ready replica that is not registered.
func (r rig) replica(options testcluster.BerthOptions) *testcluster.Berth {
	r.t.Helper()
	berth, err := r.StartBerth(r.t.Context(), options)
	r.check(err)
	return berth
}

func (r rig) register(addr string) {
	r.t.Helper()
	_, err := r.RegisterBerth(r.t.Context(), addr)
	r.check(err)
}

// balance registers a balancer in front of replicas.
func (r rig) balance(replicas ...*testcluster.Berth) *load.Balancer {
	r.t.Helper()
	balancer, err := load.NewBalancer(r.CA, replicas...)
	r.check(err)
	r.t.Cleanup(balancer.Close)
	r.register(balancer.Addr)
	return balancer
}

func (r rig) proxy(collections ...*load.Collection) *load.APIProxy {
	r.t.Helper()
	proxy, err := load.NewAPIProxy(r.Cluster, collections...)
	r.check(err)
	r.t.Cleanup(proxy.Close)
	return proxy
}

func (r rig) metric(berth *testcluster.Berth, name string, labels ...string) int {
	r.t.Helper()
	metrics, err := berth.Metrics(r.t.Context())
	r.check(err)
	return int(metrics.Sum(name, labels...))
}

func (r rig) awaitMetric(want int, berth *testcluster.Berth, name string, labels ...string) {
	r.t.Helper()
	testcluster.Eventually(r.t, func() error {
		if got := r.metric(berth, name, labels...); got != want {
			return fmt.Errorf("%s%v is %d, want %d", name, labels, got, want)
		}
		return nil
	})
}
