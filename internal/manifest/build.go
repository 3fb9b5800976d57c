package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// builder runs kustomize, and is the disk as kustomize sees it: what it reads counts toward the
// input's limits, and its kustomizations name nothing to clone. All keys are real paths.
type builder struct {
	filesys.FileSystem
	loader   *Loader
	folder   string
	contents map[string][]byte
	// resources has a key for each path that a kustomization lists as one, and the file once it is read.
	resources map[string]*File
	// tried holds the files that any build read, and built those that a successful one did.
	tried, built map[string]bool

	attempt
}

// attempt is the state of one build.
type attempt struct {
	dir, realDir string
	read         map[string]bool
	gaps         []Gap
	// readable are the audited folder, and those of the kustomizations so far.
	readable []string
	// fault is the first that berth found. kustomize would bury it in its own error, or drop it.
	fault error
}

func newBuilder(l *Loader, folder string) *builder {
	return &builder{
		FileSystem: filesys.MakeFsOnDisk(), loader: l, folder: realPath(folder),
		contents: map[string][]byte{}, resources: map[string]*File{}, tried: map[string]bool{}, built: map[string]bool{},
	}
}

// build adds to the folder the output of the kustomization in a file, or why there is none.
func (b *builder) build(path string, folder *Folder) {
	dir := filepath.Dir(path)
	b.attempt = attempt{dir: dir, realDir: realPath(dir), read: map[string]bool{realPath(path): true}, readable: []string{b.folder}}
	output, err := b.run(path)
	maps.Copy(b.tried, b.read)
	folder.Gaps = append(folder.Gaps, b.gaps...)
	switch {
	case err == nil:
		maps.Copy(b.built, b.read)
		folder.Builds = append(folder.Builds, output)
	case b.fault != nil:
		folder.Faults = append(folder.Faults, b.fault)
	case len(b.gaps) > 0:
		folder.Gaps = append(folder.Gaps, Gap{path, fmt.Sprintf("the rest, which does not build without what is left out (%.300v)", err)})
	default:
		folder.Faults = append(folder.Faults, fmt.Errorf("%s: kustomize cannot build it: %w", path, err))
	}
}

func (b *builder) run(path string) (*File, error) {
	resources, err := b.offline(path)
	if err != nil {
		return nil, err
	}
	output := &File{Name: b.dir}
	for _, r := range resources.Resources() {
		text, err := r.MarshalJSON()
		if err != nil {
			return nil, err
		}
		f, err := Parse(path, text)
		if err != nil {
			return nil, err
		}
		for _, o := range f.Objects {
			b.trace(o, r)
		}
		output.Objects = append(output.Objects, f.Objects...)
	}
	return output, nil
}

// offline calls kustomize. It has no option to keep it from fetching a file by URL, or from
// printing advice, so for that time the process has no default transport, log or standard error.
func (b *builder) offline(path string) (resources resmap.ResMap, err error) {
	transport, stderr, logs := http.DefaultTransport, os.Stderr, log.Writer()
	defer func() {
		http.DefaultTransport, os.Stderr = transport, stderr
		log.SetOutput(logs)
		if cause := recover(); cause != nil { // Some malformed patches make it panic.
			err = fmt.Errorf("%v", cause)
		}
	}()
	http.DefaultTransport = &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) {
		b.gaps = append(b.gaps, Gap{path, r.URL.Redacted()})
		return nil, errors.New("berth fetches nothing")
	}}
	os.Stderr = nil
	log.SetOutput(io.Discard)
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified     // the order of "kustomize build"
	options.LoadRestrictions = types.LoadRestrictionsNone // see mayRead
	return krusty.MakeKustomizer(options).Run(b, b.realDir)
}

// trace points an object at the one that it was built from, whose name may have gained a prefix
// or a suffix. A generated object stays with the kustomization.
func (b *builder) trace(o *Object, r *resource.Resource) {
	origin, _ := r.GetOrigin() // Without one, kustomize cannot tell.
	if origin == nil {
		return
	}
	f := b.resources[realPath(filepath.Join(b.realDir, origin.Path))]
	if f == nil {
		return
	}
	fit := func(source *Object) int {
		if strings.Contains(o.Name, source.Name) {
			return len(source.Name)
		}
		return 0
	}
	for _, source := range f.Objects {
		if best := o.source == nil || fit(source) > fit(o.source); source.Kind == o.Kind && best {
			o.source, o.File, o.Line = source, source.File, source.Line
		}
	}
}

// ReadFile is how kustomize reads every file.
func (b *builder) ReadFile(path string) ([]byte, error) {
	// kustomize tries each base as a file first, and each of a kustomization's names.
	if !b.Exists(path) || b.IsDir(path) {
		return nil, fmt.Errorf("%s is not a file", b.shown(path))
	}
	b.read[realPath(path)] = true
	read := b.readResource
	if isKustomization(path) {
		read = b.readKustomization
	}
	data, err := read(path)
	b.fault = cmp.Or(b.fault, err)
	return data, err
}

// mayRead is looser than kustomize's default, which Flux and many repositories turn off. It still
// keeps a kustomization from putting any file of the machine into a report.
func (b *builder) mayRead(path string) bool {
	return slices.ContainsFunc(b.readable, func(dir string) bool {
		relative, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(relative)
	})
}

func (b *builder) readKustomization(path string) ([]byte, error) {
	k, err := b.kustomization(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.shown(path), err)
	}
	b.readable = append(b.readable, filepath.Dir(path))
	for _, part := range k.leftOut {
		b.gaps = append(b.gaps, Gap{b.shown(path), part})
	}
	for _, name := range k.Resources {
		if key := realPath(filepath.Join(filepath.Dir(path), name)); b.resources[key] == nil {
			b.resources[key] = nil
		}
	}
	return json.Marshal(k.Kustomization)
}

// readResource parses a file of manifests before kustomize does, for the lines of its objects and faults.
func (b *builder) readResource(path string) ([]byte, error) {
	path = realPath(path)
	if !b.mayRead(path) {
		return nil, fmt.Errorf("%s: the kustomization uses %s, which is outside it and the folder that is audited", b.dir, b.shown(path))
	}
	data, err := b.content(path)
	if f, listed := b.resources[path]; err != nil || !listed || f != nil {
		return data, err
	}
	f, faults := parse(b.shown(path), data)
	if fault := firstBroken(faults); fault != nil {
		return nil, fault
	}
	b.resources[path] = f
	return data, nil
}

func (b *builder) kustomization(path string) (*kustomization, error) {
	data, err := b.content(realPath(path))
	if err != nil {
		return nil, err
	}
	return parseKustomization(data)
}

// content reads a file once, however many roots share it.
func (b *builder) content(path string) ([]byte, error) {
	if data, ok := b.contents[path]; ok {
		return data, nil
	}
	data, err := b.loader.readFile(path)
	if err == nil {
		b.contents[path] = data
	}
	return data, err
}

// shown writes a real path as the user wrote that of the root.
func (b *builder) shown(path string) string {
	if relative, err := filepath.Rel(b.realDir, path); err == nil {
		return filepath.Join(b.dir, relative)
	}
	return path
}
