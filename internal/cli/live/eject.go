package live

import (
	"context"
	"slices"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/mutate"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

// Ejection is what it takes to free a namespace, or some of its releases, from berth. Selectors go back to what
// their authors wrote. Pod templates keep the label, since taking it out would restart their pods.
type Ejection struct {
	cluster *Cluster
	Scope
	saved         savedWorkloads
	allowCrossing bool

	// mode is a mode in which berth does not put the label back.
	mode validate.Mode
	// changesMode is true unless the namespace is in that mode already.
	changesMode bool
	// unfinished are the workloads that an earlier run saved, and may have deleted.
	unfinished []*object.Document
	// tied are the objects whose selector is to lose berth's label. See isTied.
	tied []*object.Document
	// notNarrowed holds the UIDs of the Services and budgets that lacked berth's label when the plan was made.
	notNarrowed []string
	// labelledByClient names the objects whose client has sent berth's label. The plan leaves them as they are.
	labelledByClient []string
	// leftovers say what will still need the keeper after the ejection.
	leftovers []string
	// crossings says, for each selector, which other release it will reach once it is widened.
	crossings map[object.Ref]string
	obstacles []string
	// wouldCross is true if one of the obstacles is a selector that would reach another release.
	wouldCross bool
}

// PlanEjection reads the namespace, and what an interrupted run has left on this machine.
func PlanEjection(ctx context.Context, c *Cluster, scope Scope, allowCrossing bool) (*Ejection, error) {
	inv, err := c.Read(ctx, scope.Namespace)
	if err != nil {
		return nil, err
	}
	namespace := inv.Namespaces[scope.Namespace]
	p := &Ejection{cluster: c, Scope: scope, allowCrossing: allowCrossing, crossings: map[object.Ref]string{}}
	p.saved, err = savedWorkloadsOf(namespace.UID)
	if err != nil {
		return nil, err
	}
	p.unfinished, err = p.saved.load(c.Policy.LabelKey)
	if err != nil {
		return nil, err
	}
	inv.Index.Read(scope.Namespace, func(v index.View) {
		p.gather(v, inv)
		for _, left := range leftovers(v, inv) {
			if scope.covers(left.release) {
				p.leftovers = append(p.leftovers, left.text)
			}
		}
		saved := func(r release.Release) bool {
			return slices.ContainsFunc(p.unfinished, func(doc *object.Document) bool { return doc.Claimed.Value == r.Value })
		}
		err = scope.check(v, saved)
		if err == nil {
			err = p.findHarms(ctx, v, inv)
		}
	})
	if err != nil {
		return nil, err
	}
	p.chooseMode(namespace)
	return p, nil
}

// gather sorts the objects in the scope by where the label in their selector came from.
func (p *Ejection) gather(v index.View, inv *inventory.Inventory) {
	for _, item := range inv.Listed {
		if !p.covers(v.WithJointRelease(item.Document).Claimed) {
			continue
		}
		switch {
		case isTied(item.Document):
			p.tied = append(p.tied, item.Document)
		case isLabelled(item.Document):
			p.labelledByClient = append(p.labelledByClient, item.String())
		case item.Kind.Narrowable():
			p.notNarrowed = append(p.notNarrowed, item.UID)
		}
	}
	// A workload that was saved and never deleted starts over, from its present state.
	p.unfinished = slices.DeleteFunc(p.unfinished, func(saved *object.Document) bool {
		return slices.ContainsFunc(p.tied, func(doc *object.Document) bool { return doc.Ref == saved.Ref })
	})
}

// chooseMode switches berth off if the whole namespace is ejected. If some releases stay, they need berth,
// so chooseMode picks a mode in which berth adds no label.
func (p *Ejection) chooseMode(namespace kube.Namespace) {
	if len(p.Releases) == 0 {
		p.mode = validate.ModeOff
		p.changesMode = namespace.Mode != string(validate.ModeOff)
		return
	}
	now := validate.Mode(p.cluster.Install.mode(namespace.Labels))
	switch {
	case len(p.tied) == 0:
		p.mode = now // No label is taken out, so none could be put back.
	case now == validate.ModeOff || now == validate.ModeWarn:
		p.mode = now // These modes add no label.
	case len(p.crossings) > 0:
		p.mode = validate.ModeWarn
	default:
		p.mode = validate.ModeValidate
	}
	p.changesMode = p.mode != now
}

// unlistSelectorLabel changes AddedAnnotation so that it no longer lists the selector's label as berth's.
func unlistSelectorLabel(b *mutate.Builder) {
	if b.Doc.Added.Has(object.Stamp) {
		b.Set("metadata.annotations", object.AddedAnnotation, object.Stamp.String())
	} else {
		b.Unset("metadata.annotations", object.AddedAnnotation)
	}
}

// removeSelectorLabel gives an object the selector that its author wrote, and takes off the label by which the keeper finds a Service.
func (p *Ejection) removeSelectorLabel(b *mutate.Builder) {
	unlistSelectorLabel(b)
	b.Unset(b.Doc.Kind.MatchLabelsPath(), p.cluster.Policy.LabelKey)
	b.Unset("metadata.labels", object.NarrowedLabel)
}

// HasSteps reports whether the plan has anything to do.
func (p *Ejection) HasSteps() bool {
	if len(p.unfinished) > 0 {
		return true // A deleted workload is created again, whatever else stands in the way.
	}
	if p.HasObstacles() {
		return false
	}
	return p.changesMode || len(p.tied) > 0
}

// HasObstacles reports whether the ejection would do harm.
func (p *Ejection) HasObstacles() bool { return len(p.obstacles) > 0 }
