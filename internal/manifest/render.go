package manifest

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// style is how a document lays its maps out.
type style struct {
	newline string
	step    int
}

// blockEntry writes a key and its value, for a mapping whose keys stand at indent.
func (s style) blockEntry(name string, value gjson.Result, indent int) string {
	return scalar(name, false) + ":" + s.blockValue(value, indent)
}

// blockValue writes what follows the colon.
func (s style) blockValue(value gjson.Result, indent int) string {
	if value.Type == gjson.String {
		return " " + scalar(value.Str, false)
	}
	if !hasKeys(value) {
		return " " + flowValue(value)
	}
	var b strings.Builder
	for key, value := range value.ForEach {
		b.WriteString(s.lineBreak(indent+s.step) + s.blockEntry(key.Str, value, indent+s.step))
	}
	return b.String()
}

func (s style) lineBreak(indent int) string { return s.newline + strings.Repeat(" ", indent) }

func flowEntry(name string, value gjson.Result) string {
	return scalar(name, true) + ": " + flowValue(value)
}

func flowValue(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsObject():
		for key, value := range value.ForEach {
			parts = append(parts, flowEntry(key.Str, value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, flowValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case value.Type == gjson.String:
		return scalar(value.Str, true)
	}
	return value.Raw
}

var plainScalar = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._/,-]*$`)

// scalar quotes whatever some version of YAML could read as anything but this string.
func scalar(s string, inFlow bool) string {
	ambiguous := oldBoolean(s) != "" || strings.EqualFold(s, "null")
	if splits := inFlow && strings.Contains(s, ","); ambiguous || splits || !plainScalar.MatchString(s) {
		return strconv.Quote(s) // Go's escapes are a subset of YAML's
	}
	return s
}

func hasKeys(value gjson.Result) bool {
	return value.IsObject() && strings.TrimSpace(value.Raw[1:]) != "}"
}
