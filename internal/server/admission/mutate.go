package admission

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/pkg/index"
)

func (h *Handlers) mutate(_ context.Context, w write) admission.Response {
	w.Stage = engine.Mutating
	var verdict engine.Verdict
	var err error
	h.Index.Read(w.New.Namespace, func(v index.View) { verdict, err = engine.Admit(v, w.Write, w.policy) })
	if err != nil {
		return h.failed(err)
	}
	if verdict.Refused() {
		return h.answer(w, verdict.Report)
	}
	for _, f := range verdict.Findings {
		verdict.Warnings = append(verdict.Warnings, f.Message)
	}
	for _, change := range verdict.Changes {
		h.Metrics.Mutations.WithLabelValues(change).Inc()
	}
	return withWarnings(admission.Patched("", verdict.Patch...), verdict.Warnings...)
}
