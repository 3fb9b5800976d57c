package manifest

import (
	"bytes"
	"regexp"
)

// helmChatter is what Helm prints on standard output while it fetches a chart and its dependencies.
var helmChatter = regexp.MustCompile(`\A(?:(?:Pulled: |Digest: |Signed by: |Using Key With Fingerprint: |Chart Hash Verified: |` +
	`Hang tight while |Getting updates for |\.\.\.Successfully got |Update Complete\. |Saving \d+ charts|Downloading \S+ from repo |` +
	`Deleting outdated charts).*(?:\n|\z))+`)

// split cuts text at its document markers, so that the documents can be read side by side and
// written back one by one. The markers belong to no document. It stops once past maxObjects.
func split(text []byte) []*document {
	var documents []*document
	start, startLine := 0, 1
	add := func(end int) {
		if len(bytes.TrimSpace(text[start:end])) == 0 {
			return
		}
		d := &document{start: start, line: startLine, text: text[start:end]}
		if start == 0 {
			d.skipChatter(len(helmChatter.Find(d.text)))
		}
		documents = append(documents, d)
		// The chatter of a second render in the same stream trails the first one's last document.
		at := bytes.LastIndex(d.text, []byte("\nPulled: ")) + 1
		if rest := d.text[at:]; at > 0 && len(helmChatter.Find(rest)) == len(rest) {
			d.text = d.text[:at]
			documents = append(documents, &document{start: end, chatter: len(rest)})
		}
	}
	offset, number := 0, 1
	for line := range bytes.Lines(text) {
		if len(documents) > maxObjects {
			return documents
		}
		if width := markerWidth(line); width > 0 {
			add(offset)
			start, startLine = offset+width, number
		}
		offset += len(line)
		number++
	}
	add(len(text))
	return documents
}

func (d *document) skipChatter(n int) {
	d.chatter = n
	d.start += n
	d.line += countLines(d.text[:n])
	d.text = d.text[n:]
}

// markerWidth is the length of the "---", "..." or directive that line starts with, and of the blanks behind it.
func markerWidth(line []byte) int {
	if bytes.HasPrefix(line, []byte("%YAML ")) {
		return len(bytes.TrimRight(line, "\r\n"))
	}
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return 0
	}
	if len(line) > 3 && bytes.IndexByte([]byte(" \t\r\n#"), line[3]) < 0 {
		return 0
	}
	return len(line) - len(bytes.TrimLeft(line[3:], " \t"))
}
