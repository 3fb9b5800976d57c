// Package releasemap draws who selects whose pods, and who waits for whom.
package releasemap

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/internal/waits/waitrule"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// Map is the namespaces in which there is anything to draw.
type Map []namespace

type namespace struct {
	name     string
	releases [][]*node // by name, with the objects of no release last
}

// node is an object that someone wrote, or that a controller unknown to berth made.
type node struct {
	validate.Party
	id       int
	selector string // of a Service, budget or policy
	selects  []selection
	waits    []waiting
}

type selection struct {
	pods *node
	// crosses is what the audit says. shared: it would, but for berth.dev/share-with.
	crosses, shared bool
}

type waiting struct {
	target    string
	providers []*node
}

// New reads the map from an index. document returns the JSON of an uncontrolled object.
func New(ix *index.Index, policy engine.Policy, document func(index.Ref) *index.Document) Map {
	var m Map
	b := builder{policy: policy, scope: engine.Scope{Document: document}}
	for _, name := range ix.Namespaces() {
		ix.Read(name, func(v index.View) {
			if releases := b.read(v); len(releases) > 0 {
				m = append(m, namespace{name, releases})
			}
		})
	}
	return m
}

type builder struct {
	policy engine.Policy
	scope  engine.Scope
	nodes  map[*index.Entry]*node // of the namespace being read
	count  int
}

func (b *builder) node(e *index.Entry) *node {
	if b.nodes[e] == nil {
		b.count++
		b.nodes[e] = &node{Party: validate.PartyOf(e), id: b.count}
	}
	return b.nodes[e]
}

func (b *builder) read(v index.View) [][]*node {
	b.nodes = map[*index.Entry]*node{}
	crossings := map[[2]index.Ref]bool{}
	for _, f := range engine.Inspect(v, b.scope, b.policy).Findings {
		if f.Selector.Release != f.Pods.Release {
			crossings[[2]index.Ref{f.Detail.Selector, f.Detail.Pods}] = true
		}
	}
	for _, e := range query.Sorted(v.All(), func(e *index.Entry) bool { return e.Active() && v.Root(e) == e }) {
		if ownPods := e.HasPods && e.Owner == nil; e.Selector == nil && !ownPods {
			continue
		}
		n := b.node(e)
		if e.Selector == nil {
			continue
		}
		isWorkload := e.Kind.Role == index.RoleWorkload
		if !isWorkload {
			n.selector = cmp.Or(e.Selector.String(), "every pod")
		}
		for _, pods := range query.Roots(v, v.Matching(*e.Selector), nil) {
			s := selection{crosses: crossings[[2]index.Ref{e.Ref, pods.Ref}]}
			s.shared = !s.crosses && pods.Release.Value != e.Release.Value && e.Shares(pods.Release)
			// That a workload selects its own pods goes without saying.
			if !isWorkload || s.crosses || s.shared {
				s.pods = b.node(pods)
				n.selects = append(n.selects, s)
			}
		}
	}
	for _, edge := range waitrule.Edges(v) {
		w := waiting{target: edge.Target.String()}
		for _, provider := range edge.Providers {
			w.providers = append(w.providers, b.node(provider))
		}
		n := b.node(edge.Waiter)
		n.waits = append(n.waits, w)
	}
	return b.byRelease()
}

// byRelease puts what selects before what is selected.
func (b *builder) byRelease() [][]*node {
	kinds := index.Kinds()
	entries := slices.SortedFunc(maps.Keys(b.nodes), func(x, y *index.Entry) int {
		const last = "\xff"
		return cmp.Or(cmp.Compare(cmp.Or(x.Release.Name, last), cmp.Or(y.Release.Name, last)),
			cmp.Compare(slices.Index(kinds, x.Kind), slices.Index(kinds, y.Kind)), cmp.Compare(x.Name, y.Name))
	})
	var releases [][]*node
	for i, e := range entries {
		if i == 0 || e.Release.Name != entries[i-1].Release.Name {
			releases = append(releases, nil)
		}
		releases[len(releases)-1] = append(releases[len(releases)-1], b.nodes[e])
	}
	return releases
}

func (n *node) String() string { return n.Kind + "/" + n.Name }

func (n *node) owner() string {
	if n.Release == "" {
		return "no release"
	}
	return "release " + n.Release
}
