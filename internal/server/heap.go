package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow by the larger of these before it is collected.
const (
	headroomBytes   = 5 << 20
	headroomPercent = 30
)

// paceCollector sets GOGC after each collection, unless the user has set it.
// Nearly all of berth's heap is the index, and requests make little garbage, so
// Go's doubling would waste memory in a large cluster, while a low fixed
// percentage would collect all the time in a small one.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// The next collection finds this object unreachable.
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}

// gcPercent counts a tiny heap as 4 MiB, the least that the runtime does.
func gcPercent(liveBytes uint64) int {
	return max(headroomPercent, int(100*headroomBytes/max(liveBytes, 4<<20)))
}
