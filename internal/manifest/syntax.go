package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var (
	errNoBreakSpace = errors.New("a no-break space (U+00A0) stands where a plain one is needed")
	errUnrendered   = errors.New(`this is an unrendered template: render it first, as with "helm template"`)

	yamlProblem = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

	// usualCauses explain a line that the parser stumbles over better than the parser does.
	usualCauses = []struct {
		line  *regexp.Regexp
		cause error
	}{
		{regexp.MustCompile(`^\s*\{\{`), errUnrendered},
		{regexp.MustCompile(`^(<{7}|={7}|>{7})(\s|$)`), errors.New("this is an unresolved merge conflict")},
		{regexp.MustCompile("^\\s*```"), errors.New("this is a Markdown code fence: remove it")},
		{regexp.MustCompile(`^\s*(//|/\*)`), errors.New("neither YAML nor JSON has comments of this form")},
		{regexp.MustCompile(`^ *\t`), errors.New("invalid YAML: a tab is used for indentation, where only spaces are allowed")},
		{regexp.MustCompile(`(^ *|[:-])\x{A0}`), errNoBreakSpace},
	}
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
	// Stray text only becomes an error at the next key.
	for _, n := range []int{1 + countLines(text[:afterComments(text)]), max(at-1, 1), at} {
		for _, usual := range usualCauses {
			if n <= at && usual.line.Match(lines[n-1]) {
				return &Error{Line: n, Cause: usual.cause}
			}
		}
	}
	if bytes.Contains(lines[at-1], []byte("{{")) {
		return &Error{Line: at, Cause: errUnrendered}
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
