package admission

import (
	"encoding/json"
	"fmt"

	apply "github.com/evanphx/json-patch/v5"
	"gomodules.xyz/jsonpatch/v2"

	"github.com/berth-project/berth/internal/waits/inject"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// inject returns the operations for the write's waits, and the object with them
// applied. Stamping starts from that object, because an injection is a change
// to the template and putting back a stored one is not.
func (h *Handlers) inject(w write) ([]jsonpatch.Operation, *index.Document, error) {
	operations := inject.Patch(w.doc, w.stored, h.Inject)
	if len(operations) == 0 {
		return nil, w.doc, nil
	}
	text, err := json.Marshal(operations)
	if err != nil {
		return nil, nil, err
	}
	patch, err := apply.DecodePatch(text)
	if err != nil {
		return nil, nil, err
	}
	raw, err := patch.Apply(w.doc.Raw)
	if err != nil {
		return nil, nil, err
	}
	doc, err := h.parse(w.doc.Kind, raw, w.doc.Namespace)
	return operations, doc, err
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
