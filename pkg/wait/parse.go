package wait

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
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
	for text := range split(list) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		target, err := ParseTarget(text)
		if strings.Contains(text, ",") {
			err = bad(strings.TrimSpace(text), `has a comma, which ends a target: in a URL, write "%2C"`, "")
		}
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

// split yields the targets of a list. Where a comma has cut a URL's credentials or query, it yields the
// URL whole: only so can a message tell which part to hide.
func split(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(list) {
			for pieces := strings.Split(line, ","); len(pieces) > 0; {
				n := span(pieces)
				if !yield(strings.Join(pieces[:n], ",")) {
					return
				}
				pieces = pieces[n:]
			}
		}
	}
}

var opensURL = regexp.MustCompile(`^\s*[A-Za-z]+://`)

// span returns how many of the pieces make up the first target. No valid target but a URL has an "@".
func span(pieces []string) int {
	n := 1
	if !strings.Contains(pieces[0], "://") {
		return n
	}
	inQuery := strings.Contains(pieces[0], "?")
	for i := 1; i < len(pieces) && !opensURL.MatchString(pieces[i]); i++ {
		piece := pieces[i]
		inQuery = inQuery && !strings.HasPrefix(piece, " ")
		if strings.Contains(piece, "@") {
			n = i + 1
		} else if inQuery && strings.TrimSpace(piece) != "" {
			if _, err := parseObject(strings.TrimSpace(piece)); err != nil {
				n = i + 1
			}
		}
	}
	return n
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
