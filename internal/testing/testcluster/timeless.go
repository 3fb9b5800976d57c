package testcluster

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type printable interface {
	metav1.Object
	fmt.Stringer
}

// Timeless takes out of an object what the same manifest, sent again, may change, and prints the rest. With two
// managers, a write of a narrowed selector may move the times and order of managedFields, and so the resourceVersion.
func Timeless(o printable) string {
	o.SetManagedFields(Undated(o.GetManagedFields()))
	o.SetResourceVersion("")
	return o.String()
}

// Undated takes the times out of managedFields, and gives them an order that does not depend on those.
func Undated(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	for i := range entries {
		entries[i].Time = nil
	}
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int { return strings.Compare(a.String(), b.String()) })
	return entries
}
