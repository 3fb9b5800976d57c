package docs_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/berth-project/berth/internal/testing/manual"
)

func TestReferenceOfChartValues(t *testing.T) {
	values, err := yaml.Parse(read(t, "charts/berth/values.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	table := manual.NewTable("Value", "Default", "Meaning")
	addValues(t, table, "", values.YNode())
	manual.Generated(t, "../../docs/configuration.md", "chart values", table.String())
}

// addValues adds a row for each key that has a comment. A key without one must be a group of keys that have theirs.
func addValues(t *testing.T, table *manual.Table, prefix string, mapping *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		name := prefix + key.Value
		isGroup := value.Kind == yaml.MappingNode && len(value.Content) > 0
		switch {
		case key.HeadComment != "":
			table.Add("`"+name+"`", "`"+onOneLine(t, value)+"`", meaningOf(t, key.HeadComment))
		case isGroup:
			addValues(t, table, name+".", value)
		default:
			t.Errorf("values.yaml has no comment above %s", name)
		}
	}
}

func onOneLine(t *testing.T, value *yaml.Node) string {
	if value.Kind != yaml.ScalarNode {
		value.Style = yaml.FlowStyle
	}
	text, err := yaml.String(value)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(text)
}

var pageAndAnchor = regexp.MustCompile(`docs/(\w+\.md)(#[-a-z]+)?`)

// meaningOf joins the lines of a comment, and makes a link of each page that the comment names.
func meaningOf(t *testing.T, comment string) string {
	text := strings.Join(strings.Fields(regexp.MustCompile(`(?m)^#`).ReplaceAllString(comment, "")), " ")
	return pageAndAnchor.ReplaceAllStringFunc(text, func(address string) string {
		page, anchor, _ := strings.Cut(address, "#")
		i := max(slices.Index(anchors(t, page), anchor), 0) // TestEveryRelativeLinkResolves reports a wrong anchor.
		title := heading.FindAllStringSubmatch(prose(t, page), -1)[i][1]
		return fmt.Sprintf("[%s](%s)", title, strings.TrimPrefix(address, "docs/"))
	})
}
