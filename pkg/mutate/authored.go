package mutate

import (
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
)

// labelAt returns the value of berth's label in one place of an object.
func labelAt(o *index.Object, place index.Changes, key string) (string, bool) {
	switch {
	case o == nil:
		return "", false
	case place == index.Stamp:
		return o.Pods.Get(key)
	case o.Selector == nil:
		return "", false
	default:
		return o.Selector.Labels.Get(key)
	}
}

// authored reports whether the label in one place of a request is its
// author's, which berth never edits. It is if berth.dev/added does not list
// it. It also is if the author has put another value over berth's: a client
// that merges leaves the annotation behind.
func authored(o, stored *index.Object, place index.Changes, key string) bool {
	value, present := labelAt(o, place, key)
	if !present || !o.Added.Has(place) {
		return present
	}
	if stored == nil || !stored.Added.Has(place) {
		return false
	}
	was, _ := labelAt(stored, place, key)
	namesItsRelease := value == o.Claimed.Value && o.Source != release.FromOwnLabel
	return value != was && !namesItsRelease
}
