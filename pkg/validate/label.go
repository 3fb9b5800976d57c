package validate

import (
	"fmt"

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
	label := index.Label{Key: key, Value: value}
	set := stored == nil || !stored.Pods.Has(label)
	// A merging client keeps berth's annotation on a value that it overwrites.
	if overwritten := set && stored != nil && stored.Added != 0; o.Added.Has(index.Stamp) && !overwritten {
		return Finding{}, false
	}
	level := p.Level(RuleLabel, set)
	if level == Off {
		return Finding{}, false
	}
	return Finding{
		Rule: RuleLabel, Level: level, Namespace: o.Namespace, Pods: PartyOf(index.NewEntry(o)),
		Message: fmt.Sprintf("%s (release %s) labels its pods %s=%.63q, but that label says which release a pod belongs to. "+
			"Remove it or set it to %s. If it means something else in this cluster, run berth with another --label-key.",
			o.Ref, o.Claimed, key, value, o.Claimed.Value),
	}, true
}
