package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// blanks maps each word to replace to its text in the i-th copy.
type blanks map[string]func(i int) string

// stencil returns a function that makes copies of text. It finds the blanks once,
// because a gigabyte of copies is made on the CPUs that berth is measured on.
func stencil(text []byte, fill blanks) func(i int) []byte {
	words := slices.Collect(maps.Keys(fill))
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	spans := regexp.MustCompile(strings.Join(words, "|")).FindAllIndex(text, -1)
	return func(i int) []byte {
		out, done := make([]byte, 0, len(text)), 0
		for _, span := range spans {
			out = append(out, text[done:span[0]]...)
			out = append(out, fill[string(text[span[0]:span[1]])](i)...)
			done = span[1]
		}
		return append(out, text[done:]...)
	}
}
