package kube

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestSplitListWhereverTheReadsEnd(t *testing.T) {
	items := []string{`{"a":"]}\"[{","b":[{"c":"\\"},[]]}`, `{}`, `{"long":"` + strings.Repeat(`\"x`, 30_000) + `"}`}
	list := `{"kind":"[List", "items": [ ` + strings.Join(items, ",\n") + ` ], "metadata":{"continue":"}","x":[{}]}}`
	const want = `{"kind":"[List", "items": [], "metadata":{"continue":"}","x":[{}]}}`
	for name, wrap := range map[string]func(io.Reader) io.Reader{
		"byte by byte": iotest.OneByteReader, "in halves": iotest.HalfReader, "with the end": iotest.DataErrReader,
	} {
		var got []string
		rest, err := splitList(wrap(strings.NewReader(list)), func(raw []byte) { got = append(got, string(raw)) })
		if err != nil || string(rest) != want || !slices.Equal(got, items) {
			t.Errorf("%s: got %.50q, then %s, %v", name, got, rest, err)
		}
	}
}
