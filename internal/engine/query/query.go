// Package query has the questions about a view or a document that several rules ask, and that
// pkg/index does not export.
package query

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
)

// ByName orders entries by kind and name.
func ByName(a, b *index.Entry) int {
	return cmp.Or(cmp.Compare(a.Kind.Name, b.Kind.Name), cmp.Compare(a.Name, b.Name))
}

// Sorted returns, by kind and name, the entries that pass the test, which may be nil.
func Sorted(entries iter.Seq[*index.Entry], test func(*index.Entry) bool) (found []*index.Entry) {
	for e := range entries {
		if test == nil || test(e) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, ByName)
	return found
}

// Any reports whether any of the entries passes the test, which may be nil.
func Any(entries iter.Seq[*index.Entry], test func(*index.Entry) bool) bool {
	for e := range entries {
		if test == nil || test(e) {
			return true
		}
	}
	return false
}

// Roots returns, sorted, the workloads and bare Pods of the pods that pass the test, which may be
// nil. Pods of a controller that the index does not know count once.
func Roots(v index.View, pods iter.Seq[*index.Entry], test func(*index.Entry) bool) []*index.Entry {
	roots := Sorted(pods, test)
	for i, e := range roots {
		roots[i] = v.Root(e)
	}
	slices.SortFunc(roots, ByName)
	operated := func(e *index.Entry) bool { return e.Kind == index.Pod && e.Owner != nil }
	return slices.CompactFunc(slices.Compact(roots), func(a, b *index.Entry) bool { return operated(a) && operated(b) && *a.Owner == *b.Owner })
}

// Serves reports whether e, if a Service selects it, is one of its endpoints.
func Serves(e *index.Entry, service *index.Object) bool {
	published := e.Ready || service.UnreadyEndpoints
	return e.Kind == index.Pod && published
}

// Alias returns the label value of the other name that o's release goes by, or "".
func Alias(v index.View, o *index.Object) string {
	return facts.In(v).Alias(o.Claimed.Value, o.Source, facts.Of(o).Also)
}

// Field returns the value at a dotted path.
func Field(doc *index.Document, path string) gjson.Result { return gjson.Parse(doc.JSON(path)) }

// Annotation returns one of an object's own annotations.
func Annotation(doc *index.Document, key string) gjson.Result {
	return Field(doc, "metadata.annotations."+gjson.Escape(key))
}
