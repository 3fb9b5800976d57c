package kube

import (
	"errors"
	"io"
)

// splitList reads a JSON list and calls item with each object of its array, as
// that arrives. It returns the list without them. It looks only at brackets and
// quotes: a json.Decoder would take most of the time that berth needs to start.
func splitList(r io.Reader, item func(raw []byte)) (rest []byte, err error) {
	const arrayDepth = 2
	var (
		chunk                      = make([]byte, 32<<10)
		current                    []byte
		depth                      int
		inArray, inString, escaped bool
	)
	for err == nil {
		var n, from int
		n, err = r.Read(chunk)
		for i, c := range chunk[:n] {
			if !inArray {
				rest = append(rest, c)
			}
			switch {
			case escaped:
				escaped = false
			case inString:
				escaped, inString = c == '\\', c != '"'
			case c == '"':
				inString = true
			case c == '{' || c == '[':
				if depth++; depth == arrayDepth {
					inArray = c == '['
				} else if inArray && depth == arrayDepth+1 {
					current, from = current[:0], i
				}
			case c == '}' || c == ']':
				if depth--; inArray && depth == arrayDepth {
					current = append(current, chunk[from:i+1]...)
					item(current)
				} else if inArray && depth < arrayDepth {
					inArray, rest = false, append(rest, c)
				}
			}
		}
		if inArray && depth > arrayDepth {
			current = append(current, chunk[from:n]...)
		}
	}
	if errors.Is(err, io.EOF) {
		return rest, nil
	}
	return nil, err
}
