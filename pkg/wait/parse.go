package wait

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// MaxTargets is the most targets that one pod may wait for.
const MaxTargets = 32

const maxTargetLength = 2048

// SyntaxError describes text that the grammar does not accept. It holds no URL's credentials.
type SyntaxError struct {
	Text    string // the bad text
	Problem string
	Nearest string // the nearest valid form, with capitals for what is missing; may be empty
}

func (e *SyntaxError) Error() string {
	message := fmt.Sprintf("%s %s", quote(e.Text), e.Problem)
	if e.Nearest != "" {
		message += "; write " + quote(e.Nearest)
	}
	return message
}

func quote(text string) string {
	const most = 120
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "..."
	}
	return fmt.Sprintf("%q", text)
}

func bad(text, problem, nearest string) error {
	return &SyntaxError{Text: redact(text), Problem: problem, Nearest: redact(nearest)}
}

// Parse reads a list of targets separated by commas or new lines, dropping blanks and repeats.
// It returns the valid targets even beside an error, which joins one *SyntaxError for each bad one.
func Parse(list string) ([]Target, error) {
	var targets []Target
	var errs []error
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		target, err := ParseTarget(text)
		switch {
		case err == nil && slices.Contains(targets, target):
		case len(targets)+len(errs) == MaxTargets:
			problem := fmt.Sprintf("is one target too many: a pod can wait for at most %d", MaxTargets)
			return targets, errors.Join(append(errs, bad(strings.TrimSpace(text), problem, ""))...)
		case err != nil:
			errs = append(errs, err)
		default:
			targets = append(targets, target)
		}
	}
	return targets, errors.Join(errs...)
}

// ParseTarget reads one target. Its error is a *SyntaxError.
func ParseTarget(text string) (Target, error) {
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, unicode.IsSpace) {
		return Target{}, bad(text, "has a space in it", withoutSpaces(text))
	}
	parse := parseObject
	if strings.Contains(text, "://") {
		parse = parseNetwork
	}
	target, err := parse(text)
	if err == nil && len(target.Text()) > maxTargetLength {
		return Target{}, bad(text, fmt.Sprintf("is longer than %d characters", maxTargetLength), "")
	}
	return target, err
}

// withoutSpaces guesses what the spaces stood for: commas between targets, or a slash after a kind.
func withoutSpaces(text string) string {
	words := strings.Fields(text)
	switch {
	case !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(strings.Trim(w, "/"), "/") }):
		return strings.Join(words, ", ")
	case words[0] == "-": // a YAML list inside the string
		return strings.Join(words[1:], "")
	case strings.Contains(text, "://"):
		return strings.Join(words, "%20")
	case !strings.Contains(text, "/"):
		return strings.Join(words, "/")
	}
	return strings.Join(words, "")
}
