package engine

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/patch"
	"github.com/berth-project/berth/internal/waits/inject"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// inject adds the operations for the write's waits, and returns the object with them applied.
func (verdict *Verdict) inject(v index.View, w Write, p Policy) (*index.Document, error) {
	// Terraform would undo the change. The Pods of its workloads are injected instead.
	if p.Wait.Image == "" || facts.Of(w.New).Compared {
		return w.New, nil
	}
	p.Wait.LabelKey = p.LabelKey
	inherited := rolloutsWait(v, w)
	asking, err := patched(w.New, inherited, p)
	if err != nil {
		return nil, err
	}
	verdict.Patch = slices.Concat(inherited, inject.Patch(asking, w.Stored, p.Wait))
	doc, err := patched(w.New, verdict.Patch, p)
	switch {
	case err != nil, len(verdict.Patch) == 0:
	case w.DryRun:
		verdict.Warnings = append(verdict.Warnings, describeInjection(w.New, doc))
	case waits(doc) && !waits(w.New) && !waits(w.Stored):
		verdict.Changes = append(verdict.Changes, Wait)
	}
	return doc, err
}

// patched returns doc as the API server would have it after the operations.
func patched(doc *index.Document, operations []patch.Op, p Policy) (*index.Document, error) {
	if len(operations) == 0 {
		return doc, nil
	}
	after, err := patch.Document(doc, operations, p.LabelKey)
	if err == nil {
		after.Ref, after.Claimed, after.Source = doc.Ref, doc.Claimed, doc.Source
		facts.Of(after).Traits = facts.Of(doc).Traits
	}
	return after, err
}

// waits reports whether an object has the init container. doc may be nil.
func waits(doc *index.Document) bool {
	return doc != nil && doc.JSON(doc.Kind.PodPath(fmt.Sprintf("spec.initContainers.#(name==%q)", wait.ContainerName))) != ""
}

// describeInjection says what became of the waits, for a dry run.
func describeInjection(sent, patched *index.Document) string {
	switch {
	case !waits(patched):
		return fmt.Sprintf("berth brings the pods of %s in line with its %s annotation (wait).", sent.Ref, wait.ForAnnotation)
	case waits(sent):
		return fmt.Sprintf("berth updates the init container %s of %s (wait).", wait.ContainerName, sent.Ref)
	default:
		return fmt.Sprintf("berth adds the init container %s to %s (wait).", wait.ContainerName, sent.Ref)
	}
}
