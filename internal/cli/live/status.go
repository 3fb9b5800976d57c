package live

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

// Status is the answer for a namespace, or for all.
type Status struct {
	Releases []*Release `json:"releases"`
	Waiting  []Waiting  `json:"waiting"`
	// Problems include those of applications that have no release, and so no row.
	Problems []Problem `json:"problems"`
	Install
	WebhookAnswers Answers `json:"webhookAnswers"`
	// NeedsBerth is true if pods wait for its verdicts. NeedsKeeper is true if berth has left something that only the
	// keeper, or else the webhook, keeps right on an upgrade: a label that a selector needs, or an init container.
	NeedsBerth  bool `json:"needsBerth"`
	NeedsKeeper bool `json:"needsKeeper"`
	// Leftovers says what needs the keeper and is not for "berth eject" to take out.
	Leftovers []string `json:"leftovers,omitempty"`
	// Namespace is the one that was read, or "" for all.
	Namespace string `json:"-"`

	namespaces map[string]kube.Namespace
}

// Release is one row.
type Release struct {
	Namespace    string `json:"namespace"`
	Name         string `json:"name"`
	IdentifiedBy string `json:"identifiedBy"`
	Mode         string `json:"mode"`
	State        State  `json:"state"`
	// Pins, Narrowed and Waits count the objects that depend on berth.
	Pins     int    `json:"pins"`
	Narrowed int    `json:"narrowed"`
	Waits    int    `json:"waits"`
	Next     string `json:"next"`

	source release.Source
}

// ReadStatus looks at a namespace, or at all of them for "".
func ReadStatus(ctx context.Context, c *Cluster, namespace string) (*Status, error) {
	inv, err := c.Read(ctx, namespace, object.Autoscaler)
	if err != nil {
		return nil, err
	}
	s := &Status{Releases: []*Release{}, Problems: []Problem{}, Waiting: []Waiting{}, Install: c.Install, Namespace: namespace, namespaces: inv.Namespaces}
	scope := inv.Scope()
	scope.MaxPerObject = 1
	for _, name := range inv.Index.Namespaces() {
		inv.Index.Read(name, func(v index.View) { s.addNamespace(v, inv, name, scope, c.Policy) })
	}
	for _, item := range inv.Listed {
		s.NeedsKeeper = s.NeedsKeeper || isTied(item.Document)
		s.Waiting = append(s.Waiting, waiting(item.Document)...)
	}
	s.WebhookAnswers = s.askWebhook(ctx, c)
	return s, nil
}

// rows has the releases of a namespace, by their label values.
type rows map[string]*Release

// named returns the row of a release, or nil.
func (r rows) named(name string) *Release { return r[release.Named(name).Value] }

func (s *Status) addNamespace(v index.View, inv *inventory.Inventory, name string, scope validate.Scope, p validate.Policy) {
	namespace := inv.Namespaces[name].Labels
	releases := newRows(v, inv, s.mode(namespace))
	for _, e := range v.All().Sorted(hasState) {
		row := releases[e.Release.Value]
		if row == nil {
			continue
		}
		if state := stateOf(v, e, p); state.worseThan(row.State) {
			row.State, row.Next = state, s.next(v, namespace, state, e, p)
		}
	}
	findings := validate.Audit(v, scope, p).Findings
	s.addProblems(releases, problemsOf(v, findings))
	s.countWaits(releases, findings)
	for _, left := range leftovers(v, inv) {
		s.NeedsKeeper = true
		s.Leftovers = append(s.Leftovers, left.text)
	}
	for _, value := range slices.Sorted(maps.Keys(releases)) {
		s.Releases = append(s.Releases, releases[value])
	}
}

// newRows returns a row for each release, which says how the release is known and how many of its selectors have berth's label.
func newRows(v index.View, inv *inventory.Inventory, mode string) rows {
	releases := rows{}
	for _, e := range v.All().Sorted(func(e *index.Entry) bool { return e.Owner == nil && e.Release.Known() }) {
		row := cmp.Or(releases[e.Release.Value], &Release{Namespace: e.Namespace, Name: e.Release.Name, Mode: mode, State: Isolated})
		releases[e.Release.Value] = row
		if row.IdentifiedBy == "" || e.Source < row.source {
			row.source, row.IdentifiedBy = e.Source, identifiedBy(e)
		}
		if !isTied(inv.Document(e.Ref)) {
			continue
		}
		if e.Kind.Narrowable() {
			row.Narrowed++
		} else {
			row.Pins++
		}
	}
	return releases
}

func (s *Status) addProblems(releases rows, problems []Problem) {
	s.Problems = append(s.Problems, problems...)
	for _, problem := range problems {
		if row := releases.named(problem.Release); row != nil && row.State == Isolated {
			row.State, row.Next = HasProblem, problem.next
		}
	}
}

// countWaits counts the workloads whose pods need berth's verdict to start.
func (s *Status) countWaits(releases rows, findings []validate.Finding) {
	for _, f := range findings {
		if f.Rule != validate.RuleObjectWait {
			continue
		}
		s.NeedsBerth = true
		if row := releases.named(f.Pods.Release); row != nil {
			row.Waits++
		}
	}
}

func identifiedBy(e *index.Entry) string {
	switch {
	case e.Guessed:
		return "guess"
	case e.Source == release.FromAnnotation:
		return "annotation"
	case e.Source == release.FromHelm:
		return "helm"
	case e.Source == release.FromArgoCD:
		return "argocd"
	default:
		return "label"
	}
}
