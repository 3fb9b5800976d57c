package admission

import (
	"context"
	"fmt"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/berth-project/berth/internal/server/metrics"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/mutate"
	"github.com/berth-project/berth/pkg/validate"
)

func (h *Handlers) mutate(_ context.Context, w write) admission.Response {
	injection, doc, err := h.inject(w)
	if err != nil {
		h.Metrics.Decided(metrics.NoRule, metrics.Failed)
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("berth cannot add the waits of %s: %w", w.doc.Ref, err))
	}
	var result mutate.Result
	var refusal validate.Report
	h.Index.Read(w.doc.Namespace, func(v index.View) {
		options := mutate.Options{Add: w.policy.Mode == validate.ModeEnforce, Pin: !h.NoPins}
		result = mutate.Mutate(v, mutate.Write{New: doc, Stored: w.stored}, options)
		// A label that contradicts a pin fails the API server's validation, with
		// a puzzling message, before the validating webhook is asked.
		if w.stored != nil && w.stored.Added.Has(index.Pin) {
			if f, ok := validate.Label(v, w.doc.Object, w.stored.Object, w.policy); ok {
				refusal.Findings = []validate.Finding{f}
			}
		}
	})
	if refusal.Refused() {
		return h.answer(w, refusal)
	}

	warnings := result.Warnings
	for _, f := range refusal.Findings {
		warnings = append(warnings, f.Message)
	}
	switch {
	case len(injection) == 0:
	case w.dryRun:
		warnings = append(warnings, describeInjection(w.doc, doc))
	case waits(doc) && !waits(w.doc) && !waits(w.stored):
		h.Metrics.Mutations.WithLabelValues(metrics.ChangeWait).Inc()
	}
	for _, edit := range result.Edits {
		switch {
		case w.dryRun:
			warnings = append(warnings, edit.String())
		case edit.Action == mutate.Add:
			h.Metrics.Mutations.WithLabelValues(edit.Place.String()).Inc()
		case edit.Action == mutate.Remove && edit.Place == index.Narrow:
			h.Metrics.Mutations.WithLabelValues(metrics.ChangeWiden).Inc()
		}
	}
	return withWarnings(admission.Patched("", append(injection, result.Patch...)...), warnings...)
}
