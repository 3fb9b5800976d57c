package inject

import (
	"maps"
	"slices"

	merge "github.com/evanphx/json-patch/v5"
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

// sameJSON compares two small objects, whatever their layout. Either may be absent.
func sameJSON(a, b string) bool {
	if a == "" || b == "" {
		return a == b
	}
	return merge.Equal([]byte(a), []byte(b))
}
