package inject

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"gomodules.xyz/jsonpatch/v2"

	"github.com/berth-project/berth/pkg/index"
)

// patch returns the operations that give the template these parts. They leave no empty list or
// map behind, which in a custom resource would differ from the stored template.
func (t *template) patch(p parts) []jsonpatch.Operation {
	if !t.spec.IsObject() {
		return nil
	}
	return slices.Concat(
		t.patchAnnotations(t.withCopies(p.copies)),
		t.inits.patch(t.pointer("spec.initContainers"), p.container),
		t.volumes.patch(t.pointer("spec.volumes"), p.volume),
	)
}

// keepNotes puts back the notes that a replacement drops, or the same manifest would change the object.
func keepNotes(doc, stored *index.Document) (operations []jsonpatch.Operation) {
	if stored == nil || !strings.Contains(stored.JSON("metadata.annotations"), NotePrefix) {
		return nil
	}
	annotations := gjson.Parse(doc.JSON("metadata.annotations"))
	for key, value := range gjson.Parse(stored.JSON("metadata.annotations")).ForEach {
		if strings.HasPrefix(key.Str, NotePrefix) && !annotations.Get(gjson.Escape(key.Str)).Exists() {
			operations = append(operations, add("/metadata/annotations/"+escaper.Replace(key.Str), value.Str))
		}
	}
	if operations != nil && !annotations.IsObject() {
		return slices.Insert(operations, 0, add("/metadata/annotations", map[string]string{}))
	}
	return operations
}

func (t *template) pointer(field string) string {
	return "/" + strings.ReplaceAll(t.doc.Kind.PodPath(field), ".", "/")
}

var escaper = strings.NewReplacer("~", "~0", "/", "~1")

func (t *template) patchAnnotations(want map[string]string) []jsonpatch.Operation {
	path := t.pointer("metadata.annotations")
	switch {
	case maps.Equal(want, t.annotations):
		return nil
	case len(want) == 0:
		return []jsonpatch.Operation{remove(path)}
	case !gjson.Parse(t.doc.JSON(t.doc.Kind.PodPath("metadata"))).IsObject():
		return []jsonpatch.Operation{add(t.pointer("metadata"), map[string]map[string]string{"annotations": want})}
	case len(t.annotations) == 0:
		return []jsonpatch.Operation{add(path, want)}
	}
	var operations []jsonpatch.Operation
	for _, key := range slices.Sorted(maps.Keys(t.annotations)) {
		if _, ok := want[key]; !ok {
			operations = append(operations, remove(path+"/"+escaper.Replace(key)))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if want[key] != t.annotations[key] {
			operations = append(operations, add(path+"/"+escaper.Replace(key), want[key]))
		}
	}
	return operations
}

func (l list) patch(path string, want item) []jsonpatch.Operation {
	switch {
	case want.at == l.own.at && sameJSON(want.json, l.own.json):
		return nil
	case len(l.others) == 0 && want.exists():
		return []jsonpatch.Operation{add(path, []json.RawMessage{json.RawMessage(want.json)})}
	case len(l.others) == 0:
		return []jsonpatch.Operation{remove(path)}
	}
	var operations []jsonpatch.Operation
	if l.own.exists() {
		operations = append(operations, remove(path+"/"+strconv.Itoa(l.own.at)))
	}
	if want.exists() {
		operations = append(operations, add(path+"/"+strconv.Itoa(want.at), json.RawMessage(want.json)))
	}
	return operations
}

func add(path string, value any) jsonpatch.Operation {
	return jsonpatch.NewOperation("add", path, value)
}

func remove(path string) jsonpatch.Operation { return jsonpatch.NewOperation("remove", path, nil) }
