package inject

import (
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/engine/podtemplate"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// template is a pod template, or a Pod, split into the author's parts and berth's.
type template struct {
	doc  *index.Document
	spec gjson.Result
	// annotations are the template's own, and outer the wait annotations of the workload around it.
	annotations, outer map[string]string
	// copies are the annotations that berth put there and that nobody has changed since.
	copies         map[string]string
	inits, volumes list
}

// list is the init containers or the volumes: the one with berth's name, and the others.
type list struct {
	own    item
	others []gjson.Result
}

// item is an element of a list. The zero value is none.
type item struct {
	json string
	at   int
}

func (i item) exists() bool { return i.json != "" }

func read(doc *index.Document) *template {
	if doc == nil {
		return nil
	}
	t := &template{doc: doc, spec: query.Field(doc, doc.Kind.PodPath("spec"))}
	t.inits = readList(t.spec.Get("initContainers"), wait.ContainerName)
	t.volumes = readList(t.spec.Get("volumes"), volumeName)
	t.readAnnotations()
	return t
}

func readList(array gjson.Result, ownName string) list {
	var l list
	for i, element := range array.Array() {
		if element.Get("name").Str == ownName && !l.own.exists() {
			l.own = item{element.Raw, i}
		} else {
			l.others = append(l.others, element)
		}
	}
	return l
}

// sameOthers reports whether berth's element has the same neighbours in both lists.
func (l list) sameOthers(m list) bool {
	return slices.EqualFunc(l.others, m.others, func(a, b gjson.Result) bool {
		return a.Get("name").Str == b.Get("name").Str && a.Get("restartPolicy").Str == b.Get("restartPolicy").Str
	})
}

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
