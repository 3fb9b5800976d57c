package inject

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-project/berth/internal/engine/patch"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
)

// patch returns the operations that give the template these parts. They leave no empty list or
// map behind, which in a custom resource would differ from the stored template.
func (t *template) patch(p parts) []patch.Op {
	if !t.spec.IsObject() {
		return nil
	}
	return slices.Concat(
		t.patchAnnotations(t.withCopies(p.copies)),
		t.inits.patch(patch.Pointer(t.doc.Kind.PodPath("spec.initContainers")), p.container),
		t.volumes.patch(patch.Pointer(t.doc.Kind.PodPath("spec.volumes")), p.volume),
	)
}

// keepNotes puts back the notes that a replacement drops, or the same manifest would change the object.
func keepNotes(doc, stored *index.Document) []patch.Op {
	if stored == nil || !strings.Contains(stored.JSON("metadata.annotations"), NotePrefix) {
		return nil
	}
	b := patch.Builder{Doc: doc}
	for key, value := range query.Field(stored, "metadata.annotations").ForEach {
		if strings.HasPrefix(key.Str, NotePrefix) && !query.Annotation(doc, key.Str).Exists() {
			b.Set("metadata.annotations", key.Str, value.Str)
		}
	}
	return b.Ops
}

func (t *template) patchAnnotations(want map[string]string) []patch.Op {
	b, path := patch.Builder{Doc: t.doc}, t.doc.Kind.PodPath("metadata.annotations")
	if len(want) == 0 && len(t.annotations) > 0 {
		return []patch.Op{patch.Remove(patch.Pointer(path))}
	}
	for _, key := range slices.Sorted(maps.Keys(t.annotations)) {
		if _, ok := want[key]; !ok {
			b.Unset(path, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if want[key] != t.annotations[key] {
			b.Set(path, key, want[key])
		}
	}
	return b.Ops
}

func (l list) patch(pointer string, want item) (ops []patch.Op) {
	switch {
	case want.at == l.own.at && patch.Same(want.json, l.own.json):
		return nil
	case len(l.others) == 0 && want.exists():
		return []patch.Op{patch.Add(pointer, []json.RawMessage{json.RawMessage(want.json)})}
	case len(l.others) == 0:
		return []patch.Op{patch.Remove(pointer)}
	}
	if l.own.exists() {
		ops = append(ops, patch.Remove(pointer+"/"+strconv.Itoa(l.own.at)))
	}
	if want.exists() {
		ops = append(ops, patch.Add(pointer+"/"+strconv.Itoa(want.at), json.RawMessage(want.json)))
	}
	return ops
}
