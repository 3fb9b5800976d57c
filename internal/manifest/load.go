package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxInput is how many bytes one Loader reads in all.
const MaxInput = 256 << 20

// StdinName stands for standard input in messages.
const StdinName = "<stdin>"

// Loader reads manifests from files, folders and standard input.
type Loader struct {
	Stdin io.Reader
	// Skipped is told of each file in a folder that holds no Kubernetes object, such as a values.yaml.
	Skipped func(path string)

	size int64
}

// Load reads a file, every .yaml, .yml and .json file under a folder, or standard input for "-".
func (l *Loader) Load(path string) ([]*File, error) {
	var data []byte
	var err error
	if path == "-" {
		path = StdinName
		data, err = l.read(path, l.Stdin, 0)
	} else if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		return l.loadFolder(path)
	} else {
		data, err = l.readFile(path)
	}
	if err != nil {
		return nil, err
	}
	f, err := Parse(path, data)
	if err != nil {
		return nil, err
	}
	return []*File{f}, nil
}

func (l *Loader) loadFolder(root string) ([]*File, error) {
	var paths []string
	var contents [][]byte
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir(), !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}
		data, err := l.readFile(path)
		paths, contents = append(paths, path), append(contents, data)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file", root)
	}
	parsed := make([]*File, len(paths))
	faults := make([][]*Error, len(paths))
	inParallel(len(paths), func(i int) { parsed[i], faults[i] = parse(paths[i], contents[i]) })
	var files []*File
	for i, f := range parsed {
		broken := slices.ContainsFunc(faults[i], func(e *Error) bool { return e != nil && !errors.Is(e, errNotKubernetes) })
		switch err := cmp.Or(faults[i]...); {
		case err == nil:
			files = append(files, f)
		case broken || len(f.Objects) > 0:
			return nil, err
		case l.Skipped != nil:
			l.Skipped(f.Name)
		}
	}
	return files, nil
}

func (l *Loader) readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return l.read(path, f, info.Size())
}

// read takes size as a hint: a pipe has none.
func (l *Loader) read(name string, r io.Reader, size int64) ([]byte, error) {
	left := MaxInput - l.size
	var data []byte
	if size <= left {
		var err error
		if r = io.LimitReader(r, left+1); size == 0 {
			data, err = io.ReadAll(r)
		} else {
			buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
			_, err = buffer.ReadFrom(r)
			data = buffer.Bytes()
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
		size = int64(len(data))
	}
	if size > left {
		return nil, fmt.Errorf("%s: the input is over %d MiB: give berth one namespace at a time", name, MaxInput>>20)
	}
	l.size += size
	return data, nil
}
