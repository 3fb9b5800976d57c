package manifest

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// toUTF8 undoes what editors and shells do to text when they save it.
func toUTF8(data []byte) ([]byte, *Error) {
	if wide := wideEncoding(data); wide != nil {
		var err error
		data, err = wide.NewDecoder().Bytes(data)
		if err != nil {
			return nil, errorAt(1, "cannot decode the text: %w", err)
		}
	}
	data = bytes.TrimLeft(data, byteOrderMark)
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	// Files joined with cat keep their marks.
	if mark := []byte("\n" + byteOrderMark); bytes.Contains(data, mark) {
		data = bytes.ReplaceAll(data, mark, []byte("\n"))
	}
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(data[i:])
			if r == utf8.RuneError && size == 1 {
				return nil, errorAt(1+countLines(data[:i]), "byte 0x%02X is not UTF-8: save the file as UTF-8", c)
			}
			i += size - 1
		case c < ' ' && c != '\n' && c != '\r' && c != '\t':
			return nil, errorAt(1+countLines(data[:i]), "control character 0x%02X is not allowed in YAML or JSON", c)
		}
	}
	return data, nil
}

// wideEncoding tells UTF-16 and UTF-32 by their mark, or by the zero bytes around a first ASCII character.
func wideEncoding(data []byte) encoding.Encoding {
	switch start := string(data[:min(len(data), 4)]); {
	case len(start) < 2:
		return nil
	case start == "\xFF\xFE\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case start == "\x00\x00\xFE\xFF":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case start[:2] == "\xFF\xFE", start[0] != 0 && start[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case start[:2] == "\xFE\xFF", start[0] == 0 && start[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }
