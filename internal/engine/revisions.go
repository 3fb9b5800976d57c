package engine

import (
	"slices"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/podtemplate"
	"github.com/berth-project/berth/pkg/index"
)

// Revision names an object of the group apps/v1 that holds an earlier pod template of a workload.
type Revision struct {
	Resource, Name string
	// Template is the dotted path of the template in it.
	Template string
}

// maxRevisions bounds what one write may cost. A rollout has two or three.
const maxRevisions = 8

// runningRevisions returns the revisions of a workload that still have pods, if going back to one
// of them could call for another stamp than the usual one. That is rare, so the index does not
// hold templates: it takes a first rollout that is unfinished, or orphans to adopt.
func runningRevisions(v index.View, doc, stored *index.Document) []Revision {
	if doc.Owner != nil || doc.Selector == nil || !doc.HasPods || revisionOf(doc.Object, &index.Entry{}).Resource == "" {
		return nil
	}
	var children []*index.Entry
	if stored == nil {
		children = orphans(v, doc)
	} else {
		children = unsettledChildren(v, doc, stored)
	}
	var revisions []Revision
	for _, child := range children {
		if r := revisionOf(doc.Object, child); len(revisions) < maxRevisions && !slices.Contains(revisions, r) {
			revisions = append(revisions, r)
		}
	}
	return revisions
}

func orphans(v index.View, doc *index.Document) (found []*index.Entry) {
	written := doc.Written(v.LabelKey())
	if !v.Adopts(doc.Object, written, index.Label{}) { // Every pod lacks that label.
		return nil
	}
	for e := range v.Matching(written) {
		if e.Kind == doc.Kind.Adopts && e.Owner == nil {
			found = append(found, e)
		}
	}
	return found
}

// unsettledChildren returns a workload's ReplicaSets and Pods, stopping ones included, if the write changes its template
// and some of them may be of a revision with another stamp than the write would get.
func unsettledChildren(v index.View, doc, stored *index.Document) (found []*index.Entry) {
	key := v.LabelKey()
	if stored.Selector == nil || stored.Selector.Mentions(key) {
		return nil // Every revision has the pin's value.
	}
	stamp, stamped := stored.Pods.Get(key)
	unsettled := !stamped && facts.Of(stored).Moving
	for e := range v.Kept(*stored.Selector, stored.Claimed.Value, "") {
		if e.Owner != nil && v.Root(e).UID == stored.UID {
			value, _ := e.Pods.Get(key)
			found, unsettled = append(found, e), unsettled || value != stamp
		}
	}
	if path := doc.Kind.Template; !unsettled || !podtemplate.Differ(doc.JSON(path), stored.JSON(path), key) {
		return nil
	}
	return found
}

// revisionOf says where the template is that a workload made a child from.
func revisionOf(workload *index.Object, child *index.Entry) Revision {
	hash, _ := child.Pods.Get("controller-revision-hash")
	switch workload.Kind {
	case index.Deployment, index.Rollout:
		if child.Kind == index.Pod {
			return Revision{"replicasets", child.Owner.Name, "spec.template"}
		}
		return Revision{"replicasets", child.Name, "spec.template"}
	case index.StatefulSet:
		return Revision{"controllerrevisions", hash, "data.spec.template"}
	case index.DaemonSet:
		return Revision{"controllerrevisions", workload.Name + "-" + hash, "data.spec.template"}
	default:
		return Revision{}
	}
}
