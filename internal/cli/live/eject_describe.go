package live

import (
	"fmt"
	"strings"

	"github.com/berth-project/berth/pkg/object"
)

// Lines returns the plan for people.
func (p *Ejection) Lines() []string {
	if !p.HasSteps() && !p.HasObstacles() {
		return []string{p.outcome()}
	}
	lines := []string{"Namespace " + p.Namespace + ":"}
	if p.changesMode && !p.HasObstacles() {
		lines = append(lines, "  "+p.describeSwitch())
	}
	for _, saved := range p.unfinished {
		lines = append(lines, "  "+p.describeFinish(saved))
	}
	if p.HasObstacles() {
		return append(lines, p.obstacleLines()...)
	}
	for _, doc := range p.tied {
		lines = append(lines, "  "+p.describe(doc))
	}
	return lines
}

func (p *Ejection) obstacleLines() []string {
	lines := []string{"  cannot be freed, so nothing is changed:"}
	if len(p.unfinished) > 0 {
		lines = []string{"  change nothing else, because:"}
	}
	for _, obstacle := range p.obstacles {
		lines = append(lines, "  - "+obstacle)
	}
	if p.wouldCross {
		lines = append(lines,
			"  For a selector that would cross, do one of these:",
			"  - Move one of the two releases out of the namespace.",
			fmt.Sprintf("  - Write the label %s into the manifests, with the values that the selector and the pods have now. Deploy, and then remove the annotation %s from that object.",
				p.cluster.Policy.LabelKey, object.AddedAnnotation),
			"  - Pass --allow-crossing, if the crossing does no harm.")
	}
	return lines
}

func (p *Ejection) describeSwitch() string {
	return fmt.Sprintf("label the namespace %s=%s", object.ModeLabel, p.mode)
}

func (p *Ejection) describeFinish(saved *object.Document) string {
	return fmt.Sprintf("finish creating %s again, from %s", saved.Ref, p.saved.path(saved.Ref))
}

func (p *Ejection) describe(doc *object.Document) string {
	if doc.Kind.FixedSelector {
		return fmt.Sprintf("unpin %s: save it, delete it without its pods, and create it again", doc.Ref)
	}
	return fmt.Sprintf("widen %s to %s", doc.Ref, doc.Selector.Without(p.cluster.Policy.LabelKey)) + p.crossings[doc.Ref]
}

// outcome says how things stand once the plan is carried out.
func (p *Ejection) outcome() string {
	subject := "Namespace " + p.Namespace
	if len(p.Releases) > 0 {
		subject = "In namespace " + p.Namespace + ", " + strings.Join(p.Releases, " and ")
	}
	if len(p.labelledByClient) > 0 {
		return fmt.Sprintf("%s still has berth's label in the selector of %s, from its manifests or from a copy of a live object. "+
			"If the manifests lack the label, write it into them before berth goes.", subject, strings.Join(p.labelledByClient, ", "))
	}
	if len(p.leftovers) > 0 {
		return subject + " still needs the keeper. " + strings.Join(p.leftovers, " ")
	}
	return subject + " is free of berth."
}
