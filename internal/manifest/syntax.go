package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	errUnrendered = errors.New(`this is an unrendered template: render it first, as with "helm template"`)

	yamlProblem    = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	conflictMarker = regexp.MustCompile(`^(<{7}|={7}|>{7})(\s|$)`)
)

// syntaxError turns the parser's complaint about text into the line at fault and its likely cause.
func syntaxError(text []byte, err error) *Error {
	from, problem := 1, err.Error()
	if m := yamlProblem.FindStringSubmatch(problem); m != nil {
		n, _ := strconv.Atoi(m[1])
		from, problem = max(n, 1), m[2]
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	at := faultyLine(text, lines, min(from, len(lines)), err)
	// A stray scalar only becomes an error on the line that follows it.
	for n := max(at-1, 1); n <= at; n++ {
		switch line := lines[n-1]; {
		case bytes.HasPrefix(bytes.TrimSpace(line), []byte("{{")), n == at && bytes.Contains(line, []byte("{{")):
			return &Error{Line: n, Cause: errUnrendered}
		case conflictMarker.Match(line):
			return errorAt(n, "this is an unresolved merge conflict")
		}
	}
	if strings.HasPrefix(strings.TrimLeft(string(lines[at-1]), " "), "\t") {
		problem = "a tab is used for indentation, where only spaces are allowed"
	}
	return errorAt(at, "invalid YAML: %s", problem)
}

// faultyLine finds the first line by which the text fails in this way. The parser itself names
// the start of the enclosing block, which may be far above.
func faultyLine(text []byte, lines [][]byte, from int, want error) int {
	const affordable = 1 << 20 // each probe is a parse
	if len(text) > affordable {
		return from
	}
	return from + sort.Search(len(lines)-from, func(i int) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(bytes.Join(lines[:from+i], nil)))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return !errors.Is(err, io.EOF) && err.Error() == want.Error()
			}
		}
	})
}
