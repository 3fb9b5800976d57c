package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
)

// The integration tests unpack and run the tar archive.
func TestZipHoldsItsFiles(t *testing.T) {
	packed, err := packZip([]file{{name: "plugins/berth/plugin.yaml", data: []byte("name: berth"), mode: 0o644}})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := fs.ReadFile(archive, "plugins/berth/plugin.yaml"); string(got) != "name: berth" {
		t.Errorf("got %q, %v", got, err)
	}
}
