package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/kustomize/api/types"
)

// argoSource is one of an Application's.
type argoSource struct {
	RepoURL, Path, Chart, TargetRevision, Ref string
	Plugin                                    json.RawMessage
	Directory                                 *struct {
		Recurse          bool
		Include, Exclude string
	}
	Kustomize struct {
		NamePrefix, NameSuffix, Namespace           string
		CommonLabels, CommonAnnotations             map[string]string
		LabelWithoutSelector, LabelIncludeTemplates bool
		Patches                                     []types.Patch
		Components                                  []string
	}
	Helm struct {
		ReleaseName, Namespace, Values string
		ValuesObject                   json.RawMessage
		ValueFiles                     []string
		IgnoreMissingValueFiles        bool
		Parameters                     []struct {
			Name, Value string
			ForceString bool
		}
		FileParameters []struct{ Name, Path string }
	}
}

// application follows an Argo CD Application. Its name is the release's, whatever a chart is rendered as.
func (f *follower) application(j *job) error {
	var spec struct {
		Source      argoSource
		Sources     []argoSource
		Destination struct{ Server, Name, Namespace string }
	}
	if err := j.spec(&spec); err != nil {
		return err
	}
	j.target = spec.Destination.Namespace
	if cluster := strings.TrimSuffix(cmp.Or(spec.Destination.Name, spec.Destination.Server), "/"); cluster != "in-cluster" && !strings.Contains(cluster, "//kubernetes.default") {
		j.remote = cmp.Or(cluster, j.remote)
	}
	if len(spec.Sources) == 0 {
		spec.Sources = []argoSource{spec.Source}
	}
	var all *File
	for _, s := range spec.Sources {
		if s.Ref != "" && s.Path == "" && s.Chart == "" {
			continue
		}
		if output, err := f.argoSource(j, s); err != nil {
			j.skip(err)
		} else if all == nil {
			all = output
		} else {
			all.Objects = append(all.Objects, output.Objects...)
		}
	}
	if all != nil {
		f.deploy(j, Release{File: all, Name: j.Name})
	}
	return nil
}

func (f *follower) argoSource(j *job, s argoSource) (_ *File, err error) {
	r := rendering{release: cmp.Or(s.Helm.ReleaseName, j.Name), repo: f.repo}
	switch {
	case s.Plugin != nil:
		return nil, errors.New("a plugin of Argo CD's builds it")
	case s.Chart != "" && !strings.Contains(s.RepoURL, "://"):
		s.RepoURL = "oci://" + s.RepoURL
		fallthrough
	case s.Chart != "", strings.HasPrefix(s.RepoURL, "oci://"):
		err = f.fetched(&r, remoteChart{Name: s.Chart, Version: s.TargetRevision, Repository: s.RepoURL})
	default:
		r.dir, err = f.locate(s.RepoURL, s.Path)
	}
	switch k := s.Kustomize; {
	case err != nil:
		return nil, err
	case s.Directory == nil && isChart(r.dir):
		if err := f.argoValues(j, s, &r); err != nil {
			return nil, err
		}
		return f.render(j, r, cmp.Or(s.Helm.Namespace, j.target))
	case kustomizationIn(r.dir) != "":
		return f.build(j, r.dir, func(into *kustomization) {
			into.overlay(k.Namespace, k.NamePrefix, k.NameSuffix, k.Patches, k.Components)
			into.label(types.Label{Pairs: k.CommonLabels, IncludeSelectors: !k.LabelWithoutSelector, IncludeTemplates: k.LabelIncludeTemplates}, k.CommonAnnotations)
		})
	}
	return f.directory(j, s, r.dir)
}

func (f *follower) argoValues(j *job, s argoSource, r *rendering) error {
	expand := strings.NewReplacer("$ARGOCD_APP_NAMESPACE", j.target, "$ARGOCD_APP_NAME", j.Name).Replace
	find := func(name string) (string, error) {
		name = expand(name)
		if ref, within, _ := strings.Cut(name, "/"); strings.HasPrefix(name, "$") || ref == "" {
			return f.locate("", within)
		}
		return r.repo.at(r.dir, name)
	}
	for _, name := range s.Helm.ValueFiles {
		path, err := find(name)
		if err := f.valuesFile(j, r, path, err, s.Helm.IgnoreMissingValueFiles); err != nil {
			return err
		}
	}
	if r.values = append(r.values, []byte(s.Helm.Values)); s.Helm.ValuesObject != nil { // It takes the other's place.
		r.values[len(r.values)-1] = s.Helm.ValuesObject
	}
	for _, p := range s.Helm.Parameters {
		value := expand(p.Value)
		if !strings.HasPrefix(value, "{") {
			value = strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
		}
		flag := "--set="
		if p.ForceString {
			flag = "--set-string="
		}
		r.sets = append(r.sets, flag+p.Name+"="+value)
	}
	for _, p := range s.Helm.FileParameters {
		var file rendering
		path, err := find(p.Path)
		if err := f.valuesFile(j, &file, path, err, false); err != nil {
			return err
		}
		r.sets = append(r.sets, "--set-literal="+p.Name+"="+string(file.values[0]))
	}
	return nil
}

// directory reads plain manifests.
func (f *follower) directory(j *job, s argoSource, dir string) (*File, error) {
	var include, exclude string
	if s.Directory != nil {
		include, exclude = s.Directory.Include, s.Directory.Exclude
	}
	matches := func(glob, name string) bool { // Argo CD's * goes past a slash.
		return doublestar.MatchUnvalidated(strings.ReplaceAll(glob, "/", "\x01"), strings.ReplaceAll(name, "/", "\x01"))
	}
	if scripts, _ := filepath.Glob(filepath.Join(dir, "*.jsonnet")); scripts != nil {
		return nil, errors.New("it is Jsonnet")
	}
	all := &File{Name: dir}
	return all, f.manifestsIn(dir, func(string) bool { return s.Directory != nil && s.Directory.Recurse }, func(name string) error {
		if include != "" && !matches(include, name) || matches(exclude, name) {
			j.tree.read[realPath(filepath.Join(dir, name))] = true // Nor is it a loose manifest.
			return nil
		}
		file, err := f.read(dir, name)
		if file != nil {
			j.tree.read[realPath(file.Name)], all.Objects = true, append(all.Objects, file.Objects...)
		}
		return err
	})
}
