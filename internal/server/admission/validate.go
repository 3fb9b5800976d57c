package admission

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

const (
	// pendingTime is how long an admitted write counts if no watch confirms it.
	pendingTime = 10 * time.Second
	// confirmTime and maxConfirmations bound what one refusal may cost.
	confirmTime      = 2 * time.Second
	maxConfirmations = 20
)

func (h *Handlers) validate(ctx context.Context, w write) admission.Response {
	var notes []string
	if w.modeWarning != "" {
		notes = append(notes, w.modeWarning)
	}
	if doc := w.doc; w.dryRun && doc.Owner == nil && !doc.Claimed.Known() {
		notes = append(notes, fmt.Sprintf("%s is unowned: nothing on it names a release, so berth does not isolate it. "+
			"Annotate it with %s=NAME, or pipe the manifests through \"berth stamp --release NAME\".", doc.Ref, release.Annotation))
	}
	report := h.judge(w)
	if report.Refused() {
		report = h.confirm(ctx, w, report)
	}
	return h.answer(w, report, notes...)
}

// changesNothing reports whether a workload's update, such as a scaling, leaves
// its pods, its selector and its release as they are.
func (w write) changesNothing() bool {
	template := w.doc.Kind.Template
	return w.stored != nil && template != "" && w.doc.Equivalent(w.stored.Object) &&
		w.doc.JSON(template) == w.stored.JSON(template)
}

// judge applies the rules. A real write that passes counts in the index from
// the same instant.
func (h *Handlers) judge(w write) (report validate.Report) {
	quiet := !w.dryRun && w.changesNothing()
	passes := func(v index.View) bool {
		if !quiet {
			report = validate.Write(v, w.doc.Object, w.storedObject(), w.policy)
		}
		report.Findings = append(report.Findings, waitrule.Check(v, w.doc, w.stored, w.policy)...)
		return !report.Refused()
	}
	if w.dryRun || w.doc.Owner != nil {
		h.Index.Read(w.doc.Namespace, func(v index.View) { passes(v) })
	} else {
		h.Index.Admit(w.doc.Object, time.Now().Add(pendingTime), passes)
	}
	return report
}

// confirm judges again until a refusal rests on something that is known to be
// so: the cache may still hold an object that was just deleted or repaired.
// If the API server cannot say, the cache is the best that is known.
func (h *Handlers) confirm(ctx context.Context, w write, report validate.Report) validate.Report {
	ctx, cancel := context.WithTimeout(ctx, confirmTime)
	defer cancel()
	confirmed := map[index.Ref]bool{}
	for report.Refused() && len(confirmed) < maxConfirmations {
		var doubtful *index.Witness
		for _, f := range report.Findings {
			switch {
			case f.Level != validate.Enforce:
			case f.Witness == nil || confirmed[f.Witness.Ref]:
				return report
			case doubtful == nil:
				doubtful = f.Witness
			}
		}
		if err := h.Cluster.Confirm(ctx, *doubtful); err != nil {
			slog.Warn("refusing on the cache's word", "namespace", doubtful.Namespace, "object", doubtful.String(), "error", err)
			return report
		}
		confirmed[doubtful.Ref] = true
		report = h.judge(w)
	}
	return report
}
