package inventory

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-project/berth/pkg/object"
)

// Deployment is one of a folder's several kustomizations or clusters, and not the Kubernetes kind. The folder's other
// Deployments are for other clusters or other times, so their objects never meet.
type Deployment struct {
	// Root is the folder of the kustomization, or else Cluster has the name.
	Root, Cluster string
	// WarnOnly is true for the files of an application that was not checked. They are judged as they lie on the
	// disk, which may not be what is deployed, so nothing in them is refused.
	WarnOnly bool
	*Inventory
	Clashes []Clash

	// written counts the Deployment's own objects, without the cluster's.
	written int
}

// addSeparate lays a deployment over the cluster's objects alone, so call it before Add.
func (inv *Inventory) addSeparate(g *group) {
	m := g.Manifests
	own := New(inv.Index.LabelKey())
	own.Live = inv.Live
	own.Served = inv.Served
	own.Namespaces = inv.Namespaces
	own.auditOnly = maps.Clone(inv.auditOnly)
	namespaces := m.Namespaces()
	for _, item := range inv.Listed {
		if slices.Contains(namespaces, item.Namespace) && !isAuditOnly(item.Kind) {
			own.put(item)
			own.Listed = append(own.Listed, item)
		}
	}
	own.AddAll(m)
	inv.Separate = append(inv.Separate, Deployment{
		Root:      g.kustomization,
		Cluster:   g.cluster,
		WarnOnly:  g.unchecked != "",
		Inventory: own,
		Clashes:   m.Clashes,
		written:   len(m.Items) + len(m.AuditOnly),
	})
}

// AddAll is Add for each of the manifests.
func (inv *Inventory) AddAll(m *Manifests) {
	for _, item := range slices.Concat(m.Items, m.AuditOnly) {
		inv.Add(item)
	}
	inv.Manifests = append(inv.Manifests, m.All()...)
	maps.Copy(inv.Operators, m.Operators)
}

// Extent returns the number of objects and their namespaces, including those of the Separate deployments.
func (inv *Inventory) Extent() (objects int, namespaces []string) {
	objects = len(inv.items) + len(inv.auditOnly)
	namespaces = inv.Index.Namespaces()
	for _, d := range inv.Separate {
		objects += d.written
		namespaces = append(namespaces, d.Index.Namespaces()...)
	}
	return objects, sets.List(sets.New(namespaces...))
}

// KustomizationPair is the folders of two kustomizations, and a namespace that both name.
type KustomizationPair struct{ First, Second, Namespace string }

// LikelySideBySide returns two kustomizations that were judged apart, although they look like two applications
// in one namespace and not like two variants of one. It returns nil if it finds none.
func (inv *Inventory) LikelySideBySide() *KustomizationPair {
	firstIn := map[string]Deployment{}
	for _, d := range inv.Separate {
		if d.Root == "" || d.WarnOnly {
			continue
		}
		for _, namespace := range d.namedNamespaces() {
			first, isTaken := firstIn[namespace]
			if !isTaken {
				firstIn[namespace] = d
			} else if !d.isVariantOf(first) {
				return &KustomizationPair{First: first.Root, Second: d.Root, Namespace: namespace}
			}
		}
	}
	return nil
}

// namedNamespaces returns the namespaces that the manifests themselves name.
func (d Deployment) namedNamespaces() []string {
	names := sets.New[string]()
	for _, item := range d.Manifests {
		names.Insert(item.Manifest.Namespace)
	}
	return sets.List(names.Delete(""))
}

// isVariantOf reports whether two deployments have an object of the same name, or one from the same file.
func (d Deployment) isVariantOf(other Deployment) bool {
	refs, files := sets.New[object.Ref](), sets.New[string]()
	for _, item := range other.Manifests {
		if item.Kind.Name != "Namespace" {
			refs.Insert(item.Ref)
			files.Insert(item.Manifest.File)
		}
	}
	return slices.ContainsFunc(d.Manifests, func(item *Item) bool { return refs.Has(item.Ref) || files.Has(item.Manifest.File) })
}
