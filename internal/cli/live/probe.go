package live

import (
	"context"
	"fmt"
	"net/http"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/pkg/index"
)

// Answer is what becomes of the writes to a namespace.
type Answer uint8

// The answers.
const (
	Silent   Answer = iota // no webhook of berth's sees them
	SameKey                // one does, with the policy's label key
	OtherKey               // one does, with another
)

const (
	probeName = "berth-probe"
	probe     = `{"apiVersion": "v1", "kind": "Service",
		"metadata": {"name": %[1]q, "namespace": %[3]q, "annotations": {"berth.dev/release": %[1]q, "berth.dev/added": "narrow"}},
		"spec": {"clusterIP": "None", "selector": {%[1]q: "true", %[2]q: %[1]q}}}`
)

// Probe asks by a dry run, which takes no cluster-wide right. It sends a Service that is narrowed
// already. In every mode, berth takes the selector from its manager if it knows the key, and
// corrects the object if it does not.
func (c *Cluster) Probe(ctx context.Context, namespace string) (Answer, error) {
	doc, err := index.Parse(index.Service, fmt.Appendf(nil, probe, probeName, c.Policy.LabelKey, namespace), c.Policy.LabelKey)
	if err == nil {
		doc, err = c.Send(ctx, http.MethodPost, doc, probeName, true)
	}
	switch {
	case err != nil:
		return Silent, fmt.Errorf("asking berth by the dry run of a Service: %w", err)
	case doc.Added == 0 || len(doc.Selector.Labels) != 2:
		return OtherKey, nil
	case engine.ManagesSelector(doc, probeName):
		return Silent, nil
	default:
		return SameKey, nil
	}
}
