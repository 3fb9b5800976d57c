package inject

import (
	"iter"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
)

// sameAs reports whether two templates are equal apart from what berth adds.
func (t *template) sameAs(u *template, labelKey string) bool {
	return slices.Equal(t.doc.Pods.Without(labelKey), u.doc.Pods.Without(labelKey)) &&
		maps.Equal(t.withCopies(nil), u.withCopies(nil)) &&
		slices.EqualFunc(t.inits.others, u.inits.others, same) && slices.EqualFunc(t.volumes.others, u.volumes.others, same) &&
		maps.EqualFunc(t.restOfSpec(), u.restOfSpec(), same)
}

// restOfSpec returns the fields of the pod spec to which berth adds nothing, those newer than our types included.
func (t *template) restOfSpec() map[string]gjson.Result {
	fields := t.spec.Map()
	delete(fields, "initContainers")
	delete(fields, "volumes")
	return fields
}

func sameJSON(a, b string) bool { return same(gjson.Parse(a), gjson.Parse(b)) }

// same compares two values whatever their layout and the order of their keys. It decodes only where
// their text differs: a decoded template takes many times the memory of its text.
func same(a, b gjson.Result) bool {
	switch {
	case a.Raw == b.Raw:
		return true
	case a.IsObject() && b.IsObject():
		return maps.EqualFunc(a.Map(), b.Map(), same)
	case a.IsArray() && b.IsArray():
		return sameElements(a, b)
	default:
		return a.Type == b.Type && a.Type != gjson.JSON && a.Value() == b.Value()
	}
}

// sameElements walks both arrays in step, and holds one element of each.
func sameElements(a, b gjson.Result) bool {
	next, stop := iter.Pull2(b.ForEach)
	defer stop()
	for _, element := range a.ForEach {
		if _, other, ok := next(); !ok || !same(element, other) {
			return false
		}
	}
	_, _, longer := next()
	return !longer
}
