package validate_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/testing/manual"
	"github.com/berth-project/berth/pkg/validate"
)

const rulesPage = "../../docs/rules.md"

func TestReferenceOfRules(t *testing.T) {
	examples := ruleExamples()
	table := manual.NewTable("Rule", "Default", "What it finds")
	for _, rule := range slices.Sorted(slices.Values(validate.Rules())) {
		level := validate.Policy{Mode: validate.ModeEnforce}.Level(rule)
		table.Add(fmt.Sprintf("[`%s`](#%[1]s)", rule), fmt.Sprintf("`%s`", level), markdown(validate.Describe(rule)))

		example := examples[rule]
		i := slices.IndexFunc(example.findings, func(f validate.Finding) bool { return f.Rule == rule })
		if i < 0 {
			t.Errorf("the rule %s needs an example that it finds; its example has: %s", rule, summary(example.findings))
			continue
		}
		manual.Generated(t, rulesPage, "rule "+string(rule), fmt.Sprintf(entryOfRule,
			rule, markdown(validate.Describe(rule)), level, checkedBy(rule, example), example.situation,
			endOfSentence.ReplaceAllString(example.findings[i].Message, "$1\n$2"), markdown(validate.Remedy(rule))))
	}
	manual.Generated(t, rulesPage, "table of rules", table.String())
}

const entryOfRule = `### %s

%s

**Default:** ` + "`%s`" + `. **Checked by:** %s.

**Example.** %s

` + "```text\n%s\n```" + `

**Remedy.** %s`

var (
	endOfSentence = regexp.MustCompile(`(\.) (["A-Z]|berth )`)
	quotedCommand = regexp.MustCompile(`"([^"]+)"`)
	qualifiedKey  = regexp.MustCompile(`\b(berth\.dev|app\.kubernetes\.io)/[-a-z]+`)
)

// markdown sets the commands and the keys in a rule's plain text as code.
func markdown(text string) string {
	return qualifiedKey.ReplaceAllString(quotedCommand.ReplaceAllString(text, "`$1`"), "`$0`")
}

func checkedBy(rule validate.Rule, e example) string {
	if e.checkedBy != "" {
		return e.checkedBy
	}
	var parts []string
	webhook, controller, audit := validate.AskedBy(rule)
	if webhook {
		parts = append(parts, "the webhook")
	}
	if controller {
		parts = append(parts, "the controller")
	}
	if audit {
		parts = append(parts, "an audit")
	}
	return strings.Join(parts, ", ")
}
