package server

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

func TestTheCollectorsPaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	paceCollector()
	becomes := func(fits func(percent uint64) bool) {
		testcluster.Eventually(t, func() error {
			runtime.GC()
			setting := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			if metrics.Read(setting); !fits(setting[0].Value.Uint64()) {
				return fmt.Errorf("GOGC is %d", setting[0].Value.Uint64())
			}
			return nil
		})
	}
	index := make([]byte, 64<<20)
	becomes(func(percent uint64) bool { return percent == headroomPercent })
	runtime.KeepAlive(index)
	becomes(func(percent uint64) bool { return percent > 100 })
}
