package manifest

import (
	"bytes"
	"cmp"
	"slices"
)

// readItems reads a List as kubectl prints it, side by side, as one document for each item. A
// whole cluster would otherwise be one parse on one core. It returns nil for any other document,
// and if the items do not stand by themselves, as with an alias from one to another.
func (d *document) readItems(aliases *aliasBudget) []*document {
	head, _, found := bytes.Cut(d.text, []byte("\nitems:"+lineEnding(d.text)+"- "))
	if !found {
		return nil
	}
	start := len(head) + len("\nitems:"+lineEnding(d.text))
	var items []*document
	end, number := start, d.line+countLines(d.text[:start])
	for line := range bytes.Lines(d.text[start:]) {
		if len(items) > maxObjects {
			return nil
		}
		if bytes.HasPrefix(line, []byte("- ")) {
			items = append(items, &document{start: d.start + end, line: number})
		} else if !isBlank(line[0]) && line[0] != '#' {
			break
		}
		end, number = end+len(line), number+1
		last := items[len(items)-1]
		last.text = d.text[last.start-d.start : end]
	}

	frame, err := parseYAML(slices.Concat(d.text[:start], d.text[end:]))
	if err != nil {
		return nil
	}
	entries := (&converter{budget: aliases}).entries(frame)
	if e := find(entries, "items"); e == nil || e.value.ShortTag() != "!!null" || scalarAt(entries, "kind") != "List" {
		return nil
	}
	faults := make([]*Error, len(items))
	inParallel(len(items), func(i int) { faults[i] = items[i].read(aliases) })
	if cmp.Or(faults...) != nil {
		return nil
	}
	return append([]*document{{start: d.start, chatter: d.chatter}}, items...)
}
