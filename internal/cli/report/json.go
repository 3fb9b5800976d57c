package report

import (
	"encoding/json"
	"io"

	"github.com/berth-project/berth/internal/cli/audit"
)

// JSON writes {"findings": [...]}, with [] for none.
func JSON(w io.Writer, findings []audit.Finding) error {
	return Encode(w, struct {
		Findings []audit.Finding `json:"findings"`
	}{append([]audit.Finding{}, findings...)})
}

// Encode writes a value as indented JSON.
func Encode[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
