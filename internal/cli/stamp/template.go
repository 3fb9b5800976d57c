package stamp

import (
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
)

// templateChanges reports whether applying a manifest's pod template is sure to change the live
// one. A wrong yes would start a rollout, and a wrong no only puts the stamp off until the next
// upgrade. So whatever defaults, other webhooks or feature gates could explain is no change.
func templateChanges(written, live, labelKey string) bool {
	want, ok := canonical(written, labelKey)
	have, liveOK := canonical(live, labelKey)
	return ok && liveOK && !within(want, have, false)
}

// canonical spells a template as the API server would: 0.5 CPUs as 500m, and unknown fields dropped.
func canonical(text, labelKey string) (gjson.Result, bool) {
	var template corev1.PodTemplateSpec
	if json.Unmarshal([]byte(text), &template) != nil {
		return gjson.Result{}, false
	}
	delete(template.Labels, labelKey)
	if template.Spec.ServiceAccountName != "" {
		template.Spec.DeprecatedServiceAccount = ""
	}
	encoded, err := json.Marshal(template)
	return gjson.ParseBytes(encoded), err == nil
}

// openMaps have keys of the user's choosing, which no API server drops.
var openMaps = []string{"labels", "annotations", "nodeSelector", "limits", "requests"}

// within reports whether have holds all that want says. A plain field that have lacks counts
// only if required, as the server may not know it.
func within(want, have gjson.Result, required bool) bool {
	switch {
	case want.IsObject():
		fields := have.Map()
		for name, value := range want.Map() {
			if !within(value, fields[name], required || slices.Contains(openMaps, name)) {
				return false
			}
		}
		return true
	case want.IsArray():
		items := have.Array()
		for _, value := range want.Array() {
			if !slices.ContainsFunc(items, func(item gjson.Result) bool { return within(value, item, false) }) {
				return false
			}
		}
		return true
	case !have.Exists():
		return !required
	}
	unset := want.Type == gjson.Null || want.Raw == "0" || want.Raw == `""`
	return want.Raw == have.Raw || unset && !required
}
