package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/wait"
)

var (
	// sharedKeyPattern matches the keys of the labels that all the applications of one release, team or tier have alike.
	sharedKeyPattern = regexp.MustCompile(`(^|/)(instance|release|heritage|managed-by|part-of|chart|version|env|environment|team|tier)$`)
	// leaderLabelPattern matches the words of a label that pods give themselves, as when they elect a leader.
	leaderLabelPattern = regexp.MustCompile(`(?i)leader|master|primary|active|standby|role|ready`)
)

// difference is how some labels fall short of a selector.
type difference struct {
	// unmet has a phrase for each requirement that the labels do not meet, as in "app=wep in place of app=web".
	unmet []string
	// typos counts those where the value is misspelled, or is under another key.
	typos int
	// partials counts those where one value is the other with words added, as with web and web-api.
	partials int
	// sameApplication is true if the labels do meet a requirement that tells one application from another.
	sameApplication bool

	// The fields below describe the last unmet requirement that is neither a typo nor a partial.
	key string
	// hasKey is true if the labels have that key, with another value.
	hasKey bool
	// mayBeElected is true if the pods may come to meet the requirement when they elect a leader.
	mayBeElected bool
}

func (d difference) String() string { return fmt.Sprintf("%.300s", strings.Join(d.unmet, " and ")) }

// compare returns how some labels fall short of a selector.
func compare(selector object.Selector, labels object.Labels) (d difference) {
	requirements := slices.Clone(selector.Expressions)
	for _, label := range selector.Labels {
		requirements = append(requirements, object.Expression{Key: label.Key, Operator: object.In, Values: []string{label.Value}})
	}
	for _, r := range requirements {
		isMet := object.Selector{Expressions: []object.Expression{r}}.Matches(labels)
		if !isMet {
			d.addUnmet(r, selector, labels)
		} else if r.Operator == object.In && !sharedKeyPattern.MatchString(r.Key) {
			d.sameApplication = true
		}
	}
	return d
}

func (d *difference) addUnmet(r object.Expression, selector object.Selector, labels object.Labels) {
	wanted := r.String()
	var wantedValues []string
	if r.Operator == object.In {
		wantedValues = r.Values
	}
	if len(wantedValues) == 1 {
		wanted = r.Key + "=" + wantedValues[0]
	}

	value, hasKey := labels.Get(r.Key)
	if !hasKey {
		underOtherKey := slices.IndexFunc(labels, func(label object.Label) bool {
			return slices.Contains(wantedValues, label.Value) && !selector.Mentions(label.Key) && label.Value != "true"
		})
		if underOtherKey >= 0 {
			d.unmet = append(d.unmet, labels[underOtherKey].String()+" in place of "+wanted)
			d.typos++
			return
		}
		d.unmet = append(d.unmet, "no label "+wanted)
		d.key, d.hasKey = r.Key, false
		d.mayBeElected = leaderLabelPattern.MatchString(r.String())
		return
	}

	d.unmet = append(d.unmet, r.Key+"="+value+" in place of "+wanted)
	switch {
	case slices.ContainsFunc(wantedValues, func(want string) bool { return isMisspelling(want, value) }):
		d.typos++
	case slices.ContainsFunc(wantedValues, func(want string) bool { return containsWords(want, value) }):
		d.partials++
	default:
		d.key, d.hasKey = r.Key, true
		d.mayBeElected = strings.HasSuffix(strings.ToLower(r.Key), "role") && slices.ContainsFunc(wantedValues, meansLeader)
	}
}

func meansLeader(value string) bool {
	return slices.Contains([]string{"leader", "master", "primary", "active"}, strings.ToLower(value))
}

// isMisspelling reports whether two words are the same but for their case, or but for one letter.
func isMisspelling(a, b string) bool {
	if strings.EqualFold(a, b) {
		return true
	}
	// Words that differ only in a number, such as web-1 and web-2, are two names. So are short words.
	letters := func(word string) string { return strings.Trim(strings.ToLower(word), "-0123456789") }
	return min(len(a), len(b)) >= 4 && letters(a) != letters(b) && wait.Distance(a, b) == 1
}

// containsWords reports whether one name is the other with words added.
func containsWords(a, b string) bool {
	return strings.Contains("-"+a+"-", "-"+b+"-") || strings.Contains("-"+b+"-", "-"+a+"-")
}
