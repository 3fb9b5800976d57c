package releasemap

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Mermaid draws the map as a flowchart. Selections are solid, crossings thick and red, and waits dotted.
func (m Map) Mermaid() string {
	var boxes strings.Builder
	var c chart
	for i, ns := range m {
		fmt.Fprintf(&boxes, "  subgraph ns%d[%s]\n", i+1, label("namespace "+ns.name))
		for _, nodes := range ns.releases {
			fmt.Fprintf(&boxes, "    subgraph r%d[%s]\n", nodes[0].id, label(nodes[0].owner()))
			for _, n := range nodes {
				shape := "[%s]"
				if n.selector != "" {
					shape = "([%s])"
				}
				fmt.Fprintf(&boxes, "      n%d"+shape+"\n", n.id, label(n.String()))
				c.addLinks(n)
			}
			boxes.WriteString("    end\n")
		}
		boxes.WriteString("  end\n")
	}
	text := "flowchart LR\n" + boxes.String() + strings.Join(c.links, "")
	if len(c.crossings) > 0 {
		text += "  linkStyle " + strings.Join(c.crossings, ",") + " stroke:red,color:red\n"
	}
	return text
}

type chart struct {
	links     []string
	crossings []string // positions in links, which is how Mermaid styles them
}

func (c *chart) addLinks(n *node) {
	link := func(arrow, to string) { c.links = append(c.links, fmt.Sprintf("  n%d %s %s\n", n.id, arrow, to)) }
	for _, s := range n.selects {
		arrow := "-->"
		if s.crosses {
			arrow = "==>|crossing|"
			c.crossings = append(c.crossings, fmt.Sprint(len(c.links)))
		} else if s.shared {
			arrow = "-->|shared|"
		}
		link(arrow, fmt.Sprint("n", s.pods.id))
	}
	for _, w := range n.waits {
		if len(w.providers) == 0 {
			link("-.->|waits for|", fmt.Sprintf("t%d{{%s}}", len(c.links), label(w.target)))
		}
		for _, provider := range w.providers {
			link("-.->|"+label("waits for "+w.target)+"|", fmt.Sprint("n", provider.id))
		}
	}
}

var markup = regexp.MustCompile(`[^\pL\pN ./=?-]`)

// label quotes text. Mermaid reads HTML and Markdown even in quotes, and turns URLs into links,
// so all but plain characters are written as entities.
func label(text string) string {
	return `"` + markup.ReplaceAllStringFunc(text, func(char string) string {
		r, _ := utf8.DecodeRuneInString(char)
		return fmt.Sprintf("#%d;", r)
	}) + `"`
}
