package inventory

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/pkg/release"
)

// Sources are the files and folders that a user has named.
type Sources struct {
	// Together are applied to one cluster.
	Together *Manifests
	// Folders is true if any was a folder.
	Folders bool
	// Files and Objects count what was taken in. The objects are of any kind.
	Files, Objects int
	Passed         []manifest.Passed
	Gaps           []manifest.Gap
	Faults         []error
	// Applications counts the objects of deploy tools that were followed.
	Applications int

	apart []*root
}

// root is one of a folder's several kustomizations, or one of its clusters.
type root struct {
	folder, cluster string
	*Manifests
}

// in returns the manifests of a root.
func (s *Sources) in(folder, cluster string) *Manifests {
	if folder == "" && cluster == "" {
		return s.Together
	}
	if i := slices.IndexFunc(s.apart, func(r *root) bool { return r.folder == folder && r.cluster == cluster }); i >= 0 {
		return s.apart[i].Manifests
	}
	s.apart = append(s.apart, &root{folder, cluster, &Manifests{Namespace: s.Together.Namespace, LabelKey: s.Together.LabelKey}})
	return s.apart[len(s.apart)-1].Manifests
}

// Add reads a path. It fails on a bad file only if the user named that very file.
func (s *Sources) Add(ctx context.Context, loader *manifest.Loader, path string, owner release.Release) error {
	load, named := loader.LoadAsFolder, true
	if info, err := os.Stat(path); path != "-" && err == nil && info.IsDir() {
		load, named, s.Folders = loader.LoadFolder, false, true
	}
	folder, err := load(ctx, path)
	if err != nil {
		return err
	}
	s.Files, s.Passed = s.Files+len(folder.Built), append(s.Passed, folder.Passed...)
	for _, fault := range folder.Faults {
		s.fail(fault)
	}
	for _, f := range folder.Loose {
		if err := s.Together.Add(f, owner); err != nil && named {
			return err
		} else if s.count(f, err) {
			s.Files++
		}
	}
	s.addBuilt(folder, path, owner)
	return nil
}

// addBuilt takes in what a folder's kustomizations and deploy tools make, and the gaps in that. Several
// kustomizations, or several clusters, are kept apart.
func (s *Sources) addBuilt(folder *manifest.Folder, path string, owner release.Release) {
	rootOf := func(dir string) string {
		if len(folder.Builds) < 2 || dir == filepath.Clean(path) {
			return ""
		}
		return dir
	}
	for _, build := range folder.Builds {
		s.count(build, s.in(rootOf(build.Name), "").Add(build, owner))
	}
	clusterOf := func(cluster string) string { return cluster }
	if !slices.ContainsFunc(folder.Releases, func(r manifest.Release) bool { return r.Cluster != folder.Releases[0].Cluster }) {
		clusterOf = func(string) string { return "" }
	}
	for _, r := range folder.Releases {
		if err := s.in("", clusterOf(r.Cluster)).add(r.File, release.Named(r.Name), r.Guessed); err != nil {
			folder.Gaps = append(folder.Gaps, manifest.Gap{Application: r.Application, Reason: err.Error(), Namespace: r.Namespace, Cluster: r.Cluster})
		} else {
			s.Objects, s.Applications = s.Objects+len(r.Objects), s.Applications+1
		}
	}
	told := map[manifest.Gap]bool{}
	for _, gap := range folder.Gaps {
		if gap.Root != "" {
			s.in(rootOf(filepath.Dir(gap.Root)), "").Makers.add("", "")
		} else {
			s.in("", clusterOf(gap.Cluster)).Makers.add(gap.Namespace, "")
		}
		if gap.Root = ""; !told[gap] {
			told[gap], s.Gaps = true, append(s.Gaps, gap)
		}
	}
}

// count reports whether a file was taken in.
func (s *Sources) count(f *manifest.File, err error) bool {
	if err != nil {
		s.fail(err)
		return false
	}
	s.Objects += len(f.Objects)
	return true
}

// fail notes a fault once, however many roots share its file.
func (s *Sources) fail(fault error) {
	text := fault.Error()
	if !slices.ContainsFunc(s.Faults, func(known error) bool { return known.Error() == text }) {
		s.Faults = append(s.Faults, fault)
	}
}

// Namespaces returns those of the Items of all the manifests, sorted.
func (s *Sources) Namespaces() []string {
	names := sets.New(s.Together.Namespaces()...)
	for _, root := range s.apart {
		names.Insert(root.Namespaces()...)
	}
	return sets.List(names)
}

// AddSources lays the manifests over the cluster's objects, so call it after AddCluster.
func (inv *Inventory) AddSources(s *Sources) {
	for _, root := range s.apart {
		if len(root.Items) > 0 {
			inv.addApart(root)
		}
	}
	inv.AddAll(s.Together)
}
