package kube

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadListWhereverTheReadsEnd(t *testing.T) {
	items := []string{`{"a":"]}\"[{","b":[{"c":"\\"},[]]}`, `{}`, `{"long":"` + strings.Repeat(`\"x`, 30_000) + `"}`}
	list := `{"kind":"[List", "items": [ ` + strings.Join(items, ",\n") + ` ], "metadata":{"continue":"}","resourceVersion":"7","x":[{}]}}`
	for name, wrap := range map[string]func(io.Reader) io.Reader{
		"byte by byte": iotest.OneByteReader, "in halves": iotest.HalfReader, "with the end": iotest.DataErrReader,
	} {
		var got []string
		rest, err := readList(wrap(strings.NewReader(list)), func(raw []byte) { got = append(got, string(raw)) })
		if err != nil || rest.Continue != "}" || rest.ResourceVersion != "7" || !slices.Equal(got, items) {
			t.Errorf("%s: got %.50q, then %+v, %v", name, got, rest, err)
		}
	}
}

// What a list lacks is swept from the index, so a part must never pass for the whole.
func TestOnlyAWholeListIsOne(t *testing.T) {
	const list = `{"metadata":{"resourceVersion":"7"},"items":[{"a":1},{"b":2}]}`
	texts := []string{`{"items":[]}`, `null`, `<html>`}
	for end := range len(list) {
		texts = append(texts, list[:end])
	}
	for _, text := range texts {
		if _, err := readList(strings.NewReader(text), func([]byte) {}); err == nil {
			t.Errorf("%q passes for a list", text)
		}
	}
}
