package validate

import (
	"fmt"

	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
)

// Label applies the label rule: a pod template's label must name its release,
// or its pods would pass for another release's. Only the write that sets the
// value is refused. A value that berth added is right even after a move.
func Label(v index.View, o, stored *index.Object, p Policy) (Finding, bool) {
	key := v.LabelKey()
	value, ok := o.Pods.Get(key)
	if !ok || o.Owner != nil || !o.Claimed.Known() || value == o.Claimed.Value {
		return Finding{}, false
	}
	if alias := query.Alias(v, o); alias != "" && alias == value {
		return Finding{}, false
	}
	label := index.Label{Key: key, Value: value}
	set := stored == nil || !stored.Pods.Has(label)
	// A merging client keeps berth's annotation on a value that it overwrites.
	overwritten := set && stored != nil && stored.Added != 0
	if o.Added.Has(index.Stamp) && !overwritten {
		return Finding{}, false
	}
	level := p.Level(RuleLabel, set)
	if level == Off {
		return Finding{}, false
	}
	cause := fmt.Sprintf("%s (release %s) labels its pods %s=%.63q, but that label says which release a pod belongs to.", o.Ref, o.Claimed, key, value)
	return NewFinding(RuleLabel, level, nil, index.NewEntry(o), cause,
		Fix{Text: "remove it"},
		Fix{Text: "set it to " + o.Claimed.Value, Label: index.Label{Key: key, Value: o.Claimed.Value}},
		Fix{Text: "run berth with another --label-key if it means something else in this cluster"}), true
}
