package inject

import (
	"maps"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// CopiedAnnotation is on a pod template: a JSON object of the annotations that berth copied there from
// the workload. It tells a copy, which follows the workload, from the author's own, which overrides it.
const CopiedAnnotation = "berth.dev/wait-copied"

// NotePrefix opens the key of each annotation in which the controller notes that a revision has passed a target.
const NotePrefix = "berth.dev/passed-"

var waitAnnotations = [...]string{wait.ForAnnotation, wait.TimeoutAnnotation, wait.ConsulTokenAnnotation}

// Request is what an object's annotations ask of its pods.
type Request struct {
	// Values holds the wait annotations that count. It is empty without berth.dev/wait-for.
	Values map[string]string
	// Overridden lists the workload's annotations that lose to a different one on its pod template.
	Overridden []string
	// Copied is true if berth.dev/wait-for comes from the workload, not from its pod template.
	Copied bool

	copies  map[string]string
	podSpec gjson.Result
}

// Asked returns what a stored or already patched object asks for, or what a manifest would on create.
func Asked(doc *index.Document) Request {
	if !Concerns(doc) {
		return Request{}
	}
	return read(doc).asked(nil)
}

func (t *template) readAnnotations() {
	t.annotations, t.outer, t.copies = map[string]string{}, map[string]string{}, map[string]string{}
	for key, value := range query.Field(t.doc, t.doc.Kind.PodPath("metadata.annotations")).ForEach {
		t.annotations[key.Str] = value.String()
	}
	if t.doc.Kind == index.Pod {
		return
	}
	for _, path := range []string{"metadata.annotations", "spec.jobTemplate.metadata.annotations"} {
		annotations := t.doc.JSON(path)
		for _, key := range waitAnnotations {
			if value := gjson.Get(annotations, gjson.Escape(key)).String(); !blank(value) {
				t.outer[key] = value
			}
		}
	}
	for key, value := range gjson.Parse(t.annotations[CopiedAnnotation]).ForEach {
		authors := t.outer[key.Str] != value.Str && t.takenOver(key.Str)
		if t.annotations[key.Str] == value.Str && !authors {
			t.copies[key.Str] = value.Str
		}
	}
}

func blank(value string) bool { return strings.TrimSpace(value) == "" }

func (t *template) authored(key string) bool {
	_, copied := t.copies[key]
	return !copied && !blank(t.annotations[key])
}

// asked takes, of each annotation, the one nearest to the pods. was is nil on create.
func (t *template) asked(was *template) Request {
	r := Request{Values: map[string]string{}, copies: map[string]string{}}
	for _, key := range waitAnnotations {
		own, outer := t.annotations[key], t.outer[key]
		hadSource := was != nil && was.outer[key] != ""
		switch {
		case t.authored(key):
			r.Values[key] = own
			if outer != "" && strings.TrimSpace(outer) != strings.TrimSpace(own) {
				r.Overridden = append(r.Overridden, key)
			}
		case t.undone(key, was):
			r.Values[key], r.copies[key] = own, own
		case outer != "":
			r.Values[key], r.copies[key] = outer, outer
		case !blank(own) && !hadSource:
			// A copy goes when its source does. This one came without it, in a cloned or rolled-back template.
			r.Values[key], r.copies[key] = own, own
		}
	}
	if r.Values[wait.ForAnnotation] == "" {
		return Request{}
	}
	r.Copied = r.copies[wait.ForAnnotation] != ""
	r.podSpec = t.spec
	return r
}

// undone spots "kubectl rollout undo" of a StatefulSet or DaemonSet, which brings back a template with its
// copy and leaves the workload's annotation. To follow that would hold the old pods for the new revision's Job.
func (t *template) undone(key string, was *template) bool {
	return was != nil && t.copies[key] != "" && t.copies[key] != was.copies[key] && t.outer[key] == was.outer[key]
}

// OnWindows reports whether the pods run where berth-wait cannot. cluster may be nil.
func (r Request) OnWindows(cluster Cluster) bool {
	selector := map[string]string{}
	if class := r.podSpec.Get("runtimeClassName").Str; class != "" && cluster != nil {
		maps.Copy(selector, cluster.NodeSelector(class))
	}
	for key, value := range r.podSpec.Get("nodeSelector").ForEach {
		selector[key.Str] = value.Str
	}
	const windows = string(corev1.Windows)
	return r.podSpec.Get("os.name").Str == windows || selector[corev1.LabelOSStable] == windows || selector[corev1.LabelWindowsBuild] != ""
}

// takenOver reports whether the author's manifest has, on the pod template, an annotation that equals
// berth's copy. Only the records that client-side and server-side apply keep can show that.
func (t *template) takenOver(key string) bool {
	path := t.doc.Kind.PodPath("metadata.annotations")
	declares := func(annotations gjson.Result, prefix string) bool {
		return annotations.Get(gjson.Escape(prefix+key)).Exists() && !annotations.Get(gjson.Escape(prefix+CopiedAnnotation)).Exists()
	}
	for _, manager := range query.Field(t.doc, "metadata.managedFields").ForEach {
		if manager.Get("operation").Str == "Apply" && declares(manager.Get("fieldsV1.f:"+strings.ReplaceAll(path, ".", ".f:")), "f:") {
			return true
		}
	}
	applied := query.Annotation(t.doc, corev1.LastAppliedConfigAnnotation)
	return declares(gjson.Get(applied.Str, path), "")
}

// withCopies returns the template's annotations with these copies in place of those that it has.
func (t *template) withCopies(copies map[string]string) map[string]string {
	annotations := maps.Clone(t.annotations)
	if t.doc.Kind == index.Pod {
		return annotations
	}
	delete(annotations, CopiedAnnotation)
	for key := range t.copies {
		delete(annotations, key)
	}
	if len(copies) > 0 {
		maps.Copy(annotations, copies)
		annotations[CopiedAnnotation] = encode(copies)
	}
	return annotations
}
