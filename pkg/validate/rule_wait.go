package validate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/wait"
)

// RuleWait is the name of the rule in this file.
const RuleWait Rule = "wait"

var waitRule = definition{
	name:        RuleWait,
	description: "A wait annotation is not valid, or has no effect.",
	remedy:      "Correct the annotation. The message gives the nearest valid form.",
	level:       Enforce,
	checkWrite:  checkWaitWrite,
	checkState:  checkWaitState,
}

func checkWaitWrite(c writeCheck) (problems []problem) {
	e, w := c.entry, c.write
	if e.Owner == nil && !e.Inactive {
		problems = c.unknownAnnotations(w.New)
	}
	problems = append(problems, c.waitsAreDisabled()...)
	if c.canChangeWaits() {
		problems = append(problems, c.checkWaitAnnotations(w.New, w.Stored)...)
	} else if c.concernsWaits() && !maps.Equal(w.New.RequestedWait().Values, w.Stored.RequestedWait().Values) {
		problems = append(problems, waitProblem(e, neverRefuse, "keeps the waits that it was created with, because its containers cannot change.", "delete it and create it again"))
	}
	if c.isWaiter() {
		problems = append(problems, c.workloadsInOtherNamespaces()...)
	}
	return problems
}

func checkWaitState(c stateCheck) (problems []problem) {
	if c.entry.Owner == nil {
		problems = c.unknownAnnotations(c.document())
		if disabled := c.waitsAreDisabled(); disabled != nil {
			return append(problems, disabled...)
		}
		problems = append(problems, c.checkWaitAnnotations(c.document(), nil)...)
	}
	if c.isWaiter() {
		problems = append(problems, c.workloadsInOtherNamespaces()...)
	}
	return problems
}

func (s subject) waitsAreDisabled() []problem {
	if !s.policy.Wait.Disabled || s.entry.WaitFor == "" || s.entry.Owner != nil {
		return nil
	}
	return []problem{waitProblem(s.entry, neverRefuse, "has "+wait.ForAnnotation+", but berth is installed without waits (wait.enabled=false), so nothing holds its pods back.")}
}

// checkWaitAnnotations refuses a mistake that the stored object does not have. It warns where
// valid annotations do not do what their author may think. stored may be nil.
func (s subject) checkWaitAnnotations(doc, stored *object.Document) (problems []problem) {
	request, storedRequest := doc.RequestedWait(), stored.RequestedWait()
	if mistakes := s.mistakesIn(request); len(mistakes) > 0 {
		isNew := !sets.New(s.mistakesIn(storedRequest)...).HasAll(mistakes...)
		return []problem{waitProblem(s.entry, refuseIf(isNew && doc.Owner == nil), "cannot wait as it asks. "+strings.Join(mistakes, ". ")+".")}
	}
	warn := func(rest string, fixTexts ...string) {
		problems = append(problems, waitProblem(s.entry, neverRefuse, rest, fixTexts...))
	}
	for _, key := range request.Overridden {
		warn(fmt.Sprintf("has %s on its pod template too, and only that one counts.", key), "keep one of the two")
	}
	if request.Copied && doc.ManagedByTerraform {
		warn("does not wait, because Terraform would undo a change to it.", "put "+wait.ForAnnotation+" on its pod template")
		return problems
	}
	if stored == nil {
		return problems
	}
	waitsAlready := stored.HasWaitContainer() // A manifest never has berth's copy of the annotation.
	if request.Copied && doc.PodAnnotation(wait.ForAnnotation) == "" && !waitsAlready {
		warn("does not wait yet, because berth starts no rollout. It will once its pod template or " + wait.ForAnnotation + " changes.")
	} else if storedRequest.Copied && len(request.Values) == 0 {
		// Helm 3 sends nothing for an annotation that moves to the pod template, where berth's equal copy already is.
		warn("no longer waits.", "if you meant that, nothing is left to do; if you have only moved "+wait.ForAnnotation+" to its pod template, apply the manifest once more")
	}
	return problems
}

// mistakesIn returns a sentence, without its full stop, for each mistake in the wait annotations.
func (s subject) mistakesIn(request object.WaitRequest) (mistakes []string) {
	if _, err := wait.ParseSpec(request.Values); err != nil {
		mistakes = strings.Split(err.Error(), "\n")
	}
	if request.OnWindows(s.policy.Wait.Cluster) {
		mistakes = append(mistakes, "Its pods run on Windows, and berth-wait only on Linux; remove "+wait.ForAnnotation)
	}
	return mistakes
}

// namespaceKeys are berth's keys that have a meaning only on a Namespace, and what each must be there.
var namespaceKeys = map[string]string{object.ModeLabel: "a label", object.RulesAnnotation: "an annotation"}

// unknownAnnotations warns of each annotation under berth.dev/ that means nothing, on an object or its templates.
func (s subject) unknownAnnotations(doc *object.Document) (problems []problem) {
	var unknown []string
	for _, key := range doc.BerthAnnotationKeys() {
		if !object.KnownKey(key) && !slices.Contains(unknown, key) && len(unknown) < MaxFindings {
			unknown = append(unknown, key)
		}
	}
	for _, key := range unknown {
		key = key[:min(len(key), 100)]
		rest := fmt.Sprintf("has the annotation %q, which berth does not know. The nearest known annotation is %s.", key, nearestKey(key))
		if form := namespaceKeys[key]; form != "" {
			rest = fmt.Sprintf("has the annotation %q, which counts only as %s of its Namespace.", key, form)
		}
		problems = append(problems, waitProblem(s.entry, neverRefuse, rest))
	}
	return problems
}

func nearestKey(key string) string {
	return slices.MinFunc(object.AuthorsKeys(), func(a, b string) int {
		return cmp.Compare(levenshtein.ComputeDistance(key, a), levenshtein.ComputeDistance(key, b))
	})
}

// nameDotNamespacePattern matches what could be a name and a namespace. A name with a version in it, as in migrate-1.2, could not.
var nameDotNamespacePattern = regexp.MustCompile(`^[^.]+\.[a-z][^.]*$`)

// workloadsInOtherNamespaces warns of a target such as deployment/db.other. A name may have a dot,
// so that target is valid, and nothing is said once there is a workload of that name.
func (s subject) workloadsInOtherNamespaces() (problems []problem) {
	for _, t := range s.entry.Targets() {
		kind := object.TargetKind(t)
		if kind != nil && nameDotNamespacePattern.MatchString(t.Name) && s.view.Get(kind, t.Name) == nil {
			problems = append(problems, waitProblem(s.entry, neverRefuse, fmt.Sprintf("waits for %s, and its own namespace has no %s named %q. "+
				`Only a Service may be in another namespace; write "service/%s".`, t, kind.Name, t.Name, t.Name)))
		}
	}
	return problems
}
