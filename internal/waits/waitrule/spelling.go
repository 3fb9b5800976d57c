package waitrule

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/waits/inject"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
	"github.com/berth-project/berth/pkg/wait"
)

var (
	// authorsAnnotations are those that an author may write, and ownAnnotations those that berth does.
	authorsAnnotations = []string{
		wait.ForAnnotation, wait.TimeoutAnnotation, wait.ConsulTokenAnnotation, release.Annotation, index.ShareWithAnnotation, facts.WaiveAnnotation,
	}
	ownAnnotations = []string{index.AddedAnnotation, inject.CopiedAnnotation, wait.StatusAnnotation, facts.PutBackAnnotation}
	ofNamespaces   = map[string]string{validate.ModeLabel: "a label", facts.RulesAnnotation: "an annotation"}
)

// unknownAnnotations warns of each annotation under berth.dev/ that means nothing, on an object or its templates.
func (j *judge) unknownAnnotations(doc *index.Document) {
	paths := []string{"metadata.annotations"}
	if doc.Kind.Template != "" {
		paths = append(paths, doc.Kind.PodPath("metadata.annotations"))
	}
	if doc.Kind == index.CronJob {
		paths = append(paths, "spec.jobTemplate.metadata.annotations")
	}
	var unknown []string
	for _, path := range paths {
		for _, key := range keysUnder("berth.dev/", doc.JSON(path)) {
			known := slices.Contains(authorsAnnotations, key) || slices.Contains(ownAnnotations, key) || strings.HasPrefix(key, inject.NotePrefix)
			if !known && !slices.Contains(unknown, key) && len(unknown) < validate.MaxFindings {
				unknown = append(unknown, key)
			}
		}
	}
	for _, key := range unknown {
		key = key[:min(len(key), 100)]
		if as := ofNamespaces[key]; as != "" {
			j.report(RuleAnnotation, false, index.NewEntry(doc.Object), nil, nil, "has the annotation %q, which counts only as %s of its Namespace.", key, as)
			continue
		}
		nearest := slices.MinFunc(authorsAnnotations, func(a, b string) int {
			return cmp.Compare(levenshtein.ComputeDistance(key, a), levenshtein.ComputeDistance(key, b))
		})
		j.report(RuleAnnotation, false, index.NewEntry(doc.Object), nil, nil,
			"has the annotation %q, which berth does not know. The nearest that it does is %s.", key, nearest)
	}
}

// keysUnder returns the keys of a JSON object that have a prefix. It decodes no value, since kubectl's
// last-applied annotation is as large as the object.
func keysUnder(prefix, object string) (keys []string) {
	if !strings.Contains(object, `"`+prefix) {
		return nil
	}
	for _, key := range gjson.Get(object, "@keys").ForEach {
		if strings.HasPrefix(key.Str, prefix) {
			keys = append(keys, key.Str)
		}
	}
	return keys
}

// dottedName could be a name and a namespace. One with a version in it, as in migrate-1.2, could not.
var dottedName = regexp.MustCompile(`^[^.]+\.[a-z][^.]*$`)

// foreignWorkloads warns of deployment/db.other. A name may have a dot, so it is no fault, and nothing is
// said once there is such an object.
func (j *judge) foreignWorkloads(waiter *index.Entry) {
	for _, t := range targetsOf(&waiter.Object) {
		if kind := WorkloadKind(t); kind != nil && dottedName.MatchString(t.Name) && j.view.Get(kind, t.Name) == nil {
			j.report(RuleAnnotation, false, waiter, nil, nil, "waits for %s, and its own namespace has no %s named %q. "+
				`Only a Service may be in another namespace; write "service/%s".`, t, kind.Name, t.Name, t.Name)
		}
	}
}
