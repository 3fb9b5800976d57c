package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// Fix is one way to end a finding.
type Fix struct {
	// Text says what to do, as a clause with no capital and no full stop.
	Text string
	// Steps say the same as data, so that a test can take them, in their order.
	Steps []Step
}

// Step is one change to an object.
type Step struct {
	Do Action
	On object.Ref
	// Label is the label or annotation that it takes.
	Label object.Label
}

// Action is what a Step does.
type Action uint8

// The actions.
const (
	Annotate           Action = iota
	LabelPods                 // add the label to its pods, and let them roll out
	Select                    // add it to its selector
	Relabel                   // give the label's key that value throughout a release that is not yet deployed
	Rename                    // give such a release another name
	DeployUnderNewName        // deploy a workload under a new name, with the label if there is one, and then delete the old one
	DeployAgainWith           // delete the workload, and deploy it again with the annotation
	Adopt                     // run "berth adopt" for the release that the label names
	Declare                   // declare the port that the label's value names
)

// annotate returns the fix "HOW with KEY=VALUE".
func annotate(how string, e *index.Entry, key, value string) Fix {
	annotation := object.Label{Key: key, Value: value}
	return Fix{fmt.Sprintf("%s with %s", how, annotation), []Step{{Annotate, e.Ref, annotation}}}
}

// nameItsRelease returns the fix that makes an object part of a release.
func nameItsRelease(e *index.Entry, r release.Release) Fix {
	return annotate(fmt.Sprintf("if %s is part of release %s, annotate it", e.Ref, r), e, release.Annotation, r.Value)
}

// shareWith returns the fix that adds the releases of some pods to those that a selector shares with. It returns none if the list would be too long.
// It writes each name as its label value, which means the same and needs no quotes in a shell or in YAML.
func shareWith(how string, selector *index.Entry, pods ...*index.Entry) []Fix {
	var values []string
	for _, entry := range selector.SharedWith() {
		if !isPlainPrefix(entry) {
			entry = release.Named(entry).Value
		}
		values = append(values, entry)
	}
	for _, e := range pods {
		if e.Release.Known() && !selector.SharesWith(e.Release) && !slices.Contains(values, e.Release.Value) {
			values = append(values, e.Release.Value)
		}
	}
	list := strings.Join(values, ",")
	if max(len(list), len(selector.ShareWith)) > object.MaxShareWith {
		return nil
	}
	return []Fix{annotate(how, selector, object.ShareWithAnnotation, list)}
}

// isPlainPrefix reports whether an entry of share-with is the start of a label value, followed by a star.
func isPlainPrefix(entry string) bool {
	prefix, hasStar := strings.CutSuffix(entry, "*")
	example := prefix + "x"
	return hasStar && release.Named(example).Value == example
}

func addToSelector(selector *index.Entry, label object.Label) Fix {
	return Fix{fmt.Sprintf("add %s to its selector", label), []Step{{Select, selector.Ref, label}}}
}

// runAdopt returns the fix that has "berth adopt" restart a release's workloads with the label, and then narrow its selectors.
func runAdopt(selector *index.Entry, label object.Label) Fix {
	return Fix{fmt.Sprintf(`run "berth adopt -n %s %s"`, selector.Namespace, label.Value), []Step{{Adopt, selector.Ref, label}}}
}

// canBeAdopted reports whether "berth adopt" can restart all these workloads.
func canBeAdopted(workloads []*index.Entry) bool {
	return !slices.ContainsFunc(workloads, func(e *index.Entry) bool { return !e.Release.Known() || !e.Kind.CanBeRestarted() })
}

// hasFixedPodLabels reports whether a user cannot change the labels of a workload's pods. An operator would
// undo the change, and the API server refuses a change to a Job's template.
func hasFixedPodLabels(workload *index.Entry) bool {
	return workload.Owner != nil || workload.Kind.FixedTemplate
}

func labelPodsSteps(workloads []*index.Entry, label object.Label) (steps []Step) {
	for _, e := range workloads {
		steps = append(steps, Step{LabelPods, e.Ref, label})
	}
	return steps
}

// labelThenSelect returns the fix that adds a label to pods first, so that the selector is never without them.
func labelThenSelect(selector *index.Entry, workloads []*index.Entry, label object.Label) Fix {
	return Fix{
		Text:  fmt.Sprintf("add %s to the pods of %s and, once they have rolled out, to its selector", label, firstNames(workloads)),
		Steps: append(labelPodsSteps(workloads, label), Step{Select, selector.Ref, label}),
	}
}

// selectOnly returns the fix that adds to a selector a label which all the right pods have, and none of the wrong pods.
// It returns none if there is no such label. berth's own label does not count, since all the pods will come to have it.
func selectOnly(labelKey string, selector *index.Entry, right, wrong []*index.Entry) []Fix {
	if len(right) == 0 {
		return nil
	}
	var best object.Label
	for _, label := range right[0].PodLabels {
		has := func(e *index.Entry) bool { return e.PodLabels.Has(label) }
		lacks := func(e *index.Entry) bool { return !has(e) }
		tellsApart := !slices.ContainsFunc(right, lacks) && !slices.ContainsFunc(wrong, has)
		if !tellsApart || label.Key == labelKey || changesWithUpgrades(label.Key) {
			continue
		}
		if best.Key == "" || strings.HasSuffix(label.Key, "component") {
			best = label
		}
	}
	if best.Key == "" {
		return nil
	}
	return []Fix{addToSelector(selector, best)}
}

// changesWithUpgrades guesses from a label's key whether its value differs from one revision or pod to the next.
func changesWithUpgrades(key string) bool {
	return slices.ContainsFunc([]string{"version", "chart", "hash", "revision", "pod-"}, func(word string) bool { return strings.Contains(key, word) })
}
