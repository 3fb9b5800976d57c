// Package facts holds what pkg/index and the rules share, but berth does not want to export.
package facts

// TwinMark, in an object's name, opens a suffix that keeps it apart from a manifest of the same
// name. Nothing that users read shows the suffix.
const TwinMark = "\x00"

// FieldError is what index.Parse finds wrong with a field.
type FieldError struct {
	// Path is the field's dotted path, and Problem the rest of a sentence that begins with it.
	Path, Problem string
}

func (e *FieldError) Error() string { return e.Path + e.Problem }
