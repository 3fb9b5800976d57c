package deploy

import (
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/wait"
)

// outlasting are the annotations that an upgrade leaves on a live object, unless Helm wrote them.
var outlasting = []string{release.Annotation, index.ShareWithAnnotation, facts.WaiveAnnotation, facts.PutBackAnnotation, wait.ForAnnotation}

// sent returns a manifest as the webhook would see it. stored may be nil.
func (p *planner) sent(item *inventory.Item, stored *index.Document) (*index.Document, error) {
	annotations := map[string]string{}
	if !isHook(item) {
		annotations[release.HelmAnnotation] = p.release.Name
	}
	for _, key := range outlasting {
		if stored != nil && annotation(item.Document, key) == "" && addedByHand(stored, key) {
			annotations[key] = annotation(stored, key)
		}
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Namespace: item.Namespace, Annotations: annotations}})
	if err != nil {
		return nil, err
	}
	raw, err := jsonpatch.MergePatch(item.Raw, patch)
	if err != nil {
		return nil, err
	}
	doc, err := index.Parse(item.Kind, raw, p.live.Index.LabelKey())
	if err != nil || stored == nil {
		return doc, err
	}
	doc.UID = stored.UID
	if item.Kind == index.Job || item.Kind == index.Pod {
		doc.Idle, doc.Ready = stored.Idle, stored.Ready // An update does not run it again.
	}
	return doc, nil
}

// addedByHand reports whether a live object has an annotation that is not Helm's to remove. Helm's
// field manager is named after its program, so it is told by the annotation that it writes.
func addedByHand(live *index.Document, key string) bool {
	helms := func(manager gjson.Result) bool {
		owned := manager.Get("fieldsV1.f:metadata.f:annotations").Map()
		return owned["f:"+key].Exists() && owned["f:"+release.HelmAnnotation].Exists()
	}
	return annotation(live, key) != "" && !slices.ContainsFunc(query.Field(live, "metadata.managedFields").Array(), helms)
}
