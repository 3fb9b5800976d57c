package manifest

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// splice replaces the bytes from start to end.
type splice struct {
	start, end int
	text       []byte
}

// apply makes the splices, those at one offset in the order given. It returns nil if two overlap.
func apply(text []byte, splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	out := make([]byte, 0, len(text)+len(text)/8)
	done := 0
	for _, s := range splices {
		if s.start < done {
			return nil
		}
		out = append(append(out, text[done:s.start]...), s.text...)
		done = s.end
	}
	return append(out, text[done:]...)
}

func lineEnding(text []byte) string {
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// layout finds the bytes that YAML nodes were read from. The parser only says where each starts.
type layout struct {
	text  []byte
	lines []span // without their endings
}

type span struct{ start, end int }

func newLayout(text []byte) layout {
	l := layout{text: text}
	for start := 0; ; {
		i := bytes.IndexAny(text[start:], "\r\n\u0085\u2028\u2029") // all that the parser counts
		if i < 0 {
			l.lines = append(l.lines, span{start, len(text)})
			return l
		}
		l.lines = append(l.lines, span{start, start + i})
		start += i
		if bytes.HasPrefix(text[start:], []byte("\r\n")) {
			start++
		}
		_, size := utf8.DecodeRune(text[start:])
		start += size
	}
}

func (l layout) offset(n *yaml.Node) int {
	at := l.lines[n.Line-1].start
	for range n.Column - 1 {
		_, size := utf8.DecodeRune(l.text[at:])
		at += size
	}
	return at
}

// blockEnd returns where the last line of a block mapping's entry ends.
func (l layout) blockEnd(key *yaml.Node) int {
	end, indent := l.lines[key.Line-1].end, key.Column-1
	for _, s := range l.lines[key.Line:] {
		line := l.text[s.start:s.end]
		content := bytes.TrimLeft(line, " \t")
		item := string(content) == "-" || bytes.HasPrefix(content, []byte("- "))
		switch depth := len(line) - len(content); {
		case len(content) == 0:
		case depth > indent, depth == indent && item:
			end = s.end
		case content[0] != '#':
			return end
		}
	}
	return end
}

// flowEnd returns where a flow mapping's entry ends.
func (l layout) flowEnd(key *yaml.Node) int {
	end, depth, last := l.offset(key), 0, byte(',')
	for i := end; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case isBlank(c):
			continue
		case c == '#' && isBlank(l.text[i-1]):
			i += max(bytes.IndexByte(l.text[i:], '\n'), 0)
			continue
		case among(c, `"'`) && among(last, ",:{['"):
			for i++; i < len(l.text)-1 && l.text[i] != c; i++ {
				if c == '"' && l.text[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth == 0 && among(c, ",}"):
			return end
		case c == '}' || c == ']':
			depth--
		}
		end = min(i+1, len(l.text))
		last = l.text[end-1]
	}
	return end
}

func among(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
