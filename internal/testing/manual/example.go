package manual

import (
	"regexp"
	"strings"
)

// Example is a command that a page shows behind "$ ", and the output that the page shows below it.
type Example struct{ Command, Shown string }

var commandAndOutput = regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)")

// Examples returns those of a page, in order.
func Examples(page string) (all []Example) {
	for _, match := range commandAndOutput.FindAllStringSubmatch(page, -1) {
		all = append(all, Example{match[1], match[2]})
	}
	return all
}

// Shows reports whether the page shows this output. There "..." stands for any text, and whole lines may be left out.
func (e Example) Shows(output string) bool {
	pattern := strings.NewReplacer(`\.\.\.`, ".*", "\n", ".*").Replace(regexp.QuoteMeta(e.Shown))
	return regexp.MustCompile("(?s)" + pattern).MatchString(output)
}
