package validate

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
)

// firstNames names a few entries, and counts the rest.
func firstNames(entries []*index.Entry) string {
	const few = 3
	names := namesOf(entries[:min(len(entries), few)])()
	if len(entries) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(entries)-few)
	}
	return strings.Join(names, " and ")
}

// explainHint returns a sentence, with a space before it, that names the command which says why a Service is empty. For a budget it returns "".
func (s subject) explainHint(selector *index.Entry) string {
	isInCluster := selector.ResourceVersion != 0 // The command reads a cluster, and so is of no use for a manifest.
	if selector.Kind != object.Service || !isInCluster || s.policy.InExplain {
		return ""
	}
	return fmt.Sprintf(` "berth explain -n %s service/%s" has the details.`, selector.Namespace, selector.Name)
}

func podsOf(e *index.Entry) string {
	if e.Kind == object.Pod {
		return e.String()
	}
	return "the pods of " + e.String()
}

func whose(r release.Release) string {
	if !r.Known() {
		return "no release"
	}
	return "release " + r.String()
}

// clip makes text that a user wrote fit for a one-line message of bounded size.
func clip(text string) string {
	const most = 200
	if strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Sprintf("%.*q", most, text)
	}
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "..."
	}
	return text
}
