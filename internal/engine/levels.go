package engine

import (
	"maps"
	"slices"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/validate"
)

// Levels overrides the default level of rules. It is a flag value that takes name=level, several
// times or separated by commas. Unlike validate.Levels, it knows every rule of the table.
type Levels map[validate.Rule]validate.Level

// tableLevels holds the default levels that the table's rows give.
var tableLevels = func() Levels {
	levels := Levels{}
	for _, r := range rules {
		if r.level != "" {
			levels[r.name] = r.level
		}
	}
	return levels
}()

// Settable returns the rules whose level can be set.
func Settable() []validate.Rule { return tableLevels.settable() }

// settable is Settable for the checks of the table, which cannot refer to it. l must hold its defaults.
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
func (l *Levels) Set(text string) error { return facts.ParseLevels(l, text, Settable()) }

// String returns the overrides as Set takes them.
func (l Levels) String() string { return facts.FormatLevels(l, Settable()) }

// Type names the flag's argument in help texts.
func (Levels) Type() string { return "name=level" }
