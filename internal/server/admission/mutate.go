package admission

import (
	"context"
	"log/slog"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/pkg/index"
)

func (h *Handlers) mutate(ctx context.Context, w write) admission.Response {
	w.Stage = engine.Mutating
	var verdict engine.Verdict
	var err error
	admit := func(v index.View) { verdict, err = engine.Admit(v, w.Write, w.policy) }
	h.Index.Read(w.New.Namespace, admit)
	if len(verdict.Needs) > 0 {
		w.Revisions = h.templates(ctx, w.New.Namespace, verdict.Needs)
		h.Index.Read(w.New.Namespace, admit)
	}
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

// templates leaves out a revision that cannot be read. At worst the write then replaces its pods,
// where a failure would hold up a rollback.
func (h *Handlers) templates(ctx context.Context, namespace string, revisions []engine.Revision) (templates []string) {
	ctx, cancel := context.WithTimeout(ctx, confirmTime)
	defer cancel()
	for _, r := range revisions {
		raw, err := h.Cluster.Revision(ctx, namespace, r)
		if err != nil {
			slog.Warn("cannot read a revision", "namespace", namespace, "resource", r.Resource, "name", r.Name, "error", err)
			continue
		}
		for _, template := range gjson.GetBytes(raw, r.Template).Array() {
			templates = append(templates, template.Raw)
		}
	}
	return templates
}
