package validate

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleLabel is the name of the rule in this file.
const RuleLabel Rule = "label"

// Pods with another release's value would get that release's traffic. A value that berth added is right even after a rename.
var labelRule = definition{
	name:        RuleLabel,
	description: "A pod template has berth's label, with another value than its release's name.",
	remedy:      "Set the label to the name of the release. If the label's key means something else in your cluster, install berth with another labelKey.",
	level:       Enforce,
	checkWrite:  checkLabelWrite,
	checkState:  checkLabelState,
}

// checkLabelWrite refuses a create that has a wrong value, and an update that sets the value of another release.
func checkLabelWrite(c writeCheck) []problem {
	e, stored := c.entry, c.write.StoredObject()
	label, differs := c.labelThatDiffers()
	hadOwner := stored != nil && stored.Owner != nil
	if !differs || hadOwner || c.onlyScales() {
		return nil
	}
	setsLabel := stored == nil || !stored.PodLabels.Has(label)
	// A client that merges its manifest into the stored object keeps berth's annotation on a value that it overwrites.
	overwritesBerthsValue := setsLabel && stored != nil && stored.Added != 0
	if e.Added.Has(object.Stamp) && !overwritesBerthsValue {
		return nil
	}
	var isRefused bool
	switch {
	case stored == nil:
		// A replacement may have the value that the deleted object had.
		isRefused = c.view.Predecessor(e.Ref, e.Claimed.Value).AuthorsLabelValue != label.Value
	case setsLabel:
		contradictsPin := c.write.Stage == object.Mutating // Only PinnedLabel asks in that stage.
		isRefused = contradictsPin || c.view.HasRelease(label.Value)
	}
	return c.wrongLabel(label, refuseIf(isRefused))
}

func checkLabelState(c stateCheck) []problem {
	label, differs := c.labelThatDiffers()
	if !differs || c.entry.Added.Has(object.Stamp) {
		return nil
	}
	return c.wrongLabel(label, refuse)
}

// labelThatDiffers returns berth's label from the subject's pod template, if its value is no name of the subject's release.
func (s subject) labelThatDiffers() (_ object.Label, differs bool) {
	e := s.entry
	value, hasLabel := e.PodLabels.Get(s.view.LabelKey())
	if !hasLabel || e.Inactive || e.Owner != nil || !e.Claimed.Known() || value == e.Claimed.Value {
		return object.Label{}, false
	}
	isHelmName := value != "" && value == s.view.HelmNameOf(&e.Object)
	return s.berthsLabel(value), !isHelmName
}

func (s subject) wrongLabel(label object.Label, r refusal) []problem {
	e := s.entry
	cause := fmt.Sprintf("%s (release %s) labels its pods %s=%.63q, but that label says which release a pod belongs to.", e.Ref, e.Claimed, label.Key, label.Value)
	right := s.berthsLabel(e.Claimed.Value)
	selectsOnLabel := func(selector *index.Entry) bool {
		return selector.Release == e.Release && selector.Selector != nil && selector.Selector.Labels.Has(label)
	}
	switch {
	case !selectsOnLabel(e) && !s.view.Selecting(e.PodLabels).Any(selectsOnLabel):
		return problemWith(e, r, cause, Fix{"set it to " + right.Value, []Step{{LabelPods, e.Ref, right}}})
	case s.isStored(e):
		return problemWith(e, r, cause+" Selectors depend on it, so it cannot change while they run.")
	default:
		return problemWith(e, r, cause, Fix{"set it to " + right.Value + ", in the release's selectors too", []Step{{Relabel, e.Ref, right}}})
	}
}
