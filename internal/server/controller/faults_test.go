package controller_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/server/controller"
	"github.com/berth-project/berth/internal/server/metrics"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

func TestNothingIsNarrowedWhileTheClusterIsNotKnown(t *testing.T) {
	for _, fault := range []string{"a stale index", "a mode that cannot be read"} {
		synctest.Test(t, func(t *testing.T) {
			deployment := fixture.Deployment("red", "app=w").Marked(index.Stamp, "red")
			ix := fixture.Index(fixture.Service("red", "app=w"), deployment, deployment.Pod("a"))
			var over, touched atomic.Bool
			c := &controller.Controller{Index: ix, Metrics: metrics.New(ix), Policy: engine.Policy{LabelKey: ix.LabelKey()}, Cluster: controller.Cluster{
				Stale: func(string) bool { return fault == "a stale index" && !over.Load() },
				Mode: func(context.Context, string) (validate.Mode, string, error) {
					if fault != "a stale index" && !over.Load() {
						return validate.ModeEnforce, "", errors.New(fault)
					}
					return validate.ModeEnforce, "", nil
				},
				OnMode: func(func(string)) {},
				Touch: func(context.Context, index.Witness) (*index.Object, error) {
					touched.Store(true)
					return nil, nil
				},
			}}
			var running sync.WaitGroup
			t.Cleanup(running.Wait)
			running.Go(func() { c.Run(t.Context()) })

			time.Sleep(5 * time.Second)
			during := touched.Load()
			over.Store(true)
			time.Sleep(5 * time.Second)
			if during || !touched.Load() {
				t.Errorf("the Service is patched during %s: %v; afterwards: %v", fault, during, touched.Load())
			}
		})
	}
}
