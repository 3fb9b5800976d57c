package engine_test

import (
	"encoding/json"
	"testing"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/index"
)

// "kubectl replace" makes a new manager of the selector, and may bring or drop a whole field.
func TestAReplacementMayAddOrDropAField(t *testing.T) {
	managed := func(o fixture.Object, manager, field string) fixture.Object {
		return o.Set("metadata.managedFields", json.RawMessage(`[{"manager":"`+manager+`","operation":"Update","fieldsV1":{"f:spec":{"`+field+`":{}}}}]`))
	}
	plain := fixture.Service("red", "app=w")
	for name, full := range map[string]fixture.Object{
		"labels":     plain.Labelled("tier=web"),
		"finalizers": plain.Set("metadata.finalizers", []string{"example.com/hold"}),
	} {
		for _, pair := range [][2]fixture.Object{{plain, full}, {full, plain}} {
			stored, sent := managed(pair[0].Marked(index.Narrow, "red"), "helm", "f:ports"), managed(pair[1], "kubectl-replace", "f:selector")
			after := sent.Patched(admit(t, fixture.Index(stored), sent, map[string]*index.Document{sent.UID(): stored.Doc()}).Patch).Doc()
			if !after.Added.Has(index.Narrow) || engine.ManagesSelector(after, "kubectl-replace") || after.JSON("metadata."+name) != sent.Doc().JSON("metadata."+name) {
				t.Errorf("%s: the Service becomes %s", name, after.Raw)
			}
		}
	}
}
