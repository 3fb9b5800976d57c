package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/validate"
)

// Levels overrides the default level of rules. It is a flag value that takes name=level, several
// times or separated by commas. Unlike validate.Levels, it knows every rule of the table.
type Levels map[validate.Rule]validate.Level

// tableLevels holds the default levels that the table's rows give.
var tableLevels = func() Levels {
	levels := Levels{}
	for _, r := range rules {
		for name := range r.finds {
			if r.level != "" {
				levels[name] = r.level
			}
		}
	}
	return levels
}()

// Settable returns the rules whose level can be set.
func Settable() []validate.Rule { return tableLevels.settable() }

// settable is Settable for the checks of the table, which cannot refer to it. l must be resolved.
func (l Levels) settable() []validate.Rule {
	names := validate.Rules()
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// over returns l, and base for the rules that l leaves out. It changes neither.
func (l Levels) over(base Levels) Levels {
	if len(l) == 0 {
		return base
	}
	merged := make(Levels, len(l)+len(base))
	maps.Copy(merged, base)
	maps.Copy(merged, l)
	return merged
}

// Set reads name=level. Its error lists the valid names or levels.
func (l *Levels) Set(text string) error {
	for setting := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(setting, "=")
		rule, err := oneOf("rule", name, Settable())
		if err != nil {
			return err
		}
		level, err := oneOf("level", value, []validate.Level{validate.Enforce, validate.Warn, validate.Off})
		if err != nil {
			return err
		}
		*l = Levels{rule: level}.over(*l)
	}
	return nil
}

// String returns the overrides as Set takes them.
func (l Levels) String() string {
	var settings []string
	for _, rule := range slices.Sorted(maps.Keys(l)) {
		settings = append(settings, fmt.Sprintf("%s=%s", rule, l[rule]))
	}
	return strings.Join(settings, ",")
}

// Type names the flag's argument in help texts.
func (Levels) Type() string { return "name=level" }

func oneOf[T ~string](what, text string, valid []T) (T, error) {
	text = strings.TrimSpace(text)
	if slices.Contains(valid, T(text)) {
		return T(text), nil
	}
	names := make([]string, len(valid))
	for i, v := range valid {
		names[i] = string(v)
	}
	return "", fmt.Errorf("%.63q is not a %s; use one of %s", text, what, strings.Join(names, ", "))
}
