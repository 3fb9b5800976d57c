package releasemap

import (
	"strings"

	"github.com/berth-project/berth/internal/cli/terminal"
)

type branch struct {
	text     string
	children []branch
}

func (b branch) write(out *strings.Builder, indent string) {
	out.WriteString(b.text + "\n")
	for i, child := range b.children {
		fork, stem := "├── ", "│   "
		if i == len(b.children)-1 {
			fork, stem = "└── ", "    "
		}
		out.WriteString(indent + fork)
		child.write(out, indent+stem)
	}
}

// Tree draws the map for a terminal.
func (m Map) Tree(s terminal.Style) string {
	if len(m) == 0 {
		return "There are no selectors or pods to draw.\n"
	}
	var out strings.Builder
	crossings := 0
	for _, ns := range m {
		root := branch{text: s.Paint(terminal.Bold, "namespace "+ns.name)}
		for _, nodes := range ns.releases {
			release := branch{text: s.Paint(terminal.Cyan, nodes[0].owner())}
			for _, n := range nodes {
				release.children = append(release.children, n.branch(s))
				for _, selected := range n.selects {
					if selected.crosses {
						crossings++
					}
				}
			}
			root.children = append(root.children, release)
		}
		root.write(&out, "")
		out.WriteByte('\n')
	}
	if crossings == 0 {
		return out.String() + s.Paint(terminal.Green, "No crossings.") + "\n"
	}
	return out.String() + s.Paint(terminal.Red, terminal.Count(crossings, "crossing")+".") + ` "berth audit" has the fixes.` + "\n"
}

func (n *node) branch(s terminal.Style) branch {
	b := branch{text: s.Paint(terminal.Bold, n.String())}
	add := func(text string) { b.children = append(b.children, branch{text: text}) }
	if n.selector != "" {
		b.text += "  " + s.Paint(terminal.Faint, n.selector)
		if len(n.selects) == 0 {
			add(s.Paint(terminal.Yellow, "selects nothing"))
		}
	}
	for _, selected := range n.selects {
		switch text := "selects " + n.describe(selected.pods); {
		case selected.crosses:
			add(s.Paint(terminal.Red, text+"  ✗ crossing"))
		case selected.shared:
			add(s.Paint(terminal.Plain, text) + "  " + s.Paint(terminal.Green, "shared"))
		default:
			add(s.Paint(terminal.Plain, text))
		}
	}
	for _, w := range n.waits {
		var providers []string
		for _, provider := range w.providers {
			providers = append(providers, n.describe(provider))
		}
		text := s.Paint(terminal.Plain, "waits for "+w.target)
		if joined := strings.Join(providers, ", "); joined != "" && !strings.EqualFold(joined, w.target) {
			text += "  " + s.Paint(terminal.Faint, "→ "+joined)
		}
		add(text)
	}
	return b
}

// describe names another node, and its release if that is not n's.
func (n *node) describe(other *node) string {
	if other.Release == n.Release {
		return other.String()
	}
	return other.String() + " (" + other.owner() + ")"
}
