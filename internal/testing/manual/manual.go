// Package manual helps tests to keep the docs true. It reads the commands that a page shows, and keeps the generated parts of the docs current.
//
// A generated part stands between two comments:
//
//	<!-- generated: NAME -->
//	<!-- end -->
//
// A test makes the part's text from the code, and calls [Generated]. "make docs" runs those tests so that they rewrite the pages.
package manual

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

// Generated fails the test unless the named part of a page has this text. With BERTH_UPDATE_GOLDEN=1 it rewrites the part instead.
func Generated(t *testing.T, page, name, text string) {
	t.Helper()
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	start, end := "<!-- generated: "+name+" -->\n", "<!-- end -->\n"
	before, rest, hasStart := strings.Cut(string(data), start)
	old, after, hasEnd := strings.Cut(rest, end)
	if !hasStart || !hasEnd {
		t.Errorf("%s lacks these two lines, between which \"make docs\" writes:\n%s%s", page, start, end)
		return
	}
	text = "\n" + strings.TrimSpace(text) + "\n\n"
	if old == text {
		return
	}
	if os.Getenv("BERTH_UPDATE_GOLDEN") == "" {
		t.Errorf("%q in %s is stale; run \"make docs\" (-page +code):\n%s", name, page, cmp.Diff(old, text))
		return
	}
	if err := os.WriteFile(page, []byte(before+start+text+end+after), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Table is a Markdown table.
type Table struct{ text strings.Builder }

// NewTable returns a table that has only its headings.
func NewTable(headings ...string) *Table {
	t := &Table{}
	t.Add(headings...)
	t.text.WriteString(strings.Repeat("| --- ", len(headings)) + "|\n")
	return t
}

// Add adds a row.
func (t *Table) Add(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(&t.text, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	t.text.WriteString("|\n")
}

func (t *Table) String() string { return t.text.String() }

// Flags returns a table of the flags that --help shows, apart from --help itself.
func Flags(flags *pflag.FlagSet) string {
	table := NewTable("Flag", "Default", "Meaning")
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		argument, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + argument)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		table.Add("`"+name+"`", defaultOf(f), strings.ToUpper(usage[:1])+usage[1:]+".")
	})
	return table.String()
}

func defaultOf(f *pflag.Flag) string {
	value := strings.Trim(f.DefValue, "[]")
	if value == "" || value == "false" {
		return ""
	}
	return "`" + value + "`"
}
