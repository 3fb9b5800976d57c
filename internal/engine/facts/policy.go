package facts

import (
	"fmt"
	"slices"
	"strings"
)

// The annotations with which people vary the policy.
const (
	// RulesAnnotation, on a Namespace, overrides the cluster's levels.
	RulesAnnotation = "berth.dev/rules"
	// WaiveAnnotation, on an object, turns a rule's refusals into warnings until a date.
	WaiveAnnotation = "berth.dev/waive"
)

// OneOf returns text if it is valid, and otherwise an error that lists what is.
func OneOf[T ~string](what, text string, valid ...T) (T, error) {
	if slices.Contains(valid, T(text)) {
		return T(text), nil
	}
	names := make([]string, len(valid))
	for i, v := range valid {
		names[i] = string(v)
	}
	return "", fmt.Errorf("%.63q is not a %s; use one of %s", text, what, strings.Join(names, ", "))
}

// ParseLevels adds to levels a list of name=level for these rules.
func ParseLevels[M ~map[Rule]Level, Rule, Level ~string](levels *M, text string, rules []Rule) error {
	for setting := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(setting, "=")
		rule, err := OneOf("rule", strings.TrimSpace(name), rules...)
		if err != nil {
			return err
		}
		level, err := OneOf[Level]("level", strings.TrimSpace(value), "enforce", "warn", "off")
		if err != nil {
			return err
		}
		if *levels == nil {
			*levels = M{}
		}
		(*levels)[rule] = level
	}
	return nil
}

// FormatLevels is the reverse of ParseLevels.
func FormatLevels[Rule, Level ~string](levels map[Rule]Level, rules []Rule) string {
	var settings []string
	for _, rule := range rules {
		if level, ok := levels[rule]; ok {
			settings = append(settings, string(rule)+"="+string(level))
		}
	}
	return strings.Join(settings, ",")
}
