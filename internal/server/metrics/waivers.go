package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/pkg/index"
)

// EndingWaivers exports the number of waivers that are about to end.
func (m *Metrics) EndingWaivers(ix *index.Index) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "berth_waivers_ending", Help: "Waivers that end within 14 days.",
	}, func() float64 {
		n, now := 0, time.Now()
		for _, namespace := range ix.Namespaces() {
			ix.Read(namespace, func(v index.View) { n += engine.WaiversEnding(v, now, now.AddDate(0, 0, 14)) })
		}
		return float64(n)
	})
}
