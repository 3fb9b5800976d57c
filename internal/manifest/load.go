package manifest

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// StdinName stands for standard input in messages.
const StdinName = "<stdin>"

// Loader reads manifests from files, folders and standard input.
type Loader struct {
	Stdin io.Reader
	// Exclude holds globs for the files and folders to pass over in a folder.
	Exclude []string

	size int64
}

// Load reads a file, or standard input for "-".
func (l *Loader) Load(path string) (*File, error) {
	read := l.readFile
	if path == "-" {
		path, read = StdinName, func(name string) ([]byte, error) { return l.read(name, l.Stdin, 0) }
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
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
		r = io.LimitReader(r, left+1)
		if size == 0 {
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
		return nil, fmt.Errorf("%s: %w", name, errTooLarge)
	}
	l.size += size
	return data, nil
}
