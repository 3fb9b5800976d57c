package inject

import (
	"iter"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/engine/podtemplate"
	"github.com/berth-project/berth/pkg/wait"
)

// sameAs reports whether two templates are equal apart from what berth adds.
func (t *template) sameAs(u *template, labelKey string) bool {
	strip := func(pod *corev1.PodTemplateSpec) {
		pod.Annotations = nil
		pod.Spec.InitContainers = slices.DeleteFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == wait.ContainerName })
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volumeName })
	}
	path := t.doc.Kind.Template
	return maps.Equal(t.withCopies(nil), u.withCopies(nil)) && !podtemplate.DifferApartFrom(t.doc.JSON(path), u.doc.JSON(path), strip, labelKey)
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
