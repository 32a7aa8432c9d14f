package text

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// EncodingError says where a file stops being text.
type EncodingError struct{ Line int }

// EncodingAdvice is what to tell someone whose file has an EncodingError.
const EncodingAdvice = "this is not UTF-8 text, nor UTF-16 with a byte order mark; save the file as UTF-8"

func (e EncodingError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, EncodingAdvice) }

// Decode reads UTF-8, or the encoding that a byte order mark names. It guesses at no other: its error is an
// EncodingError.
func Decode(data []byte) (string, error) {
	decoded := Unmarked(string(data))
	number := 0
	for line := range strings.Lines(decoded) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", EncodingError{number}
		}
	}
	return decoded, nil
}

// Unmarked turns text that begins with a byte order mark into UTF-8 without one. It leaves any other text as it is.
func Unmarked(s string) string {
	decoded, _, _ := transform.String(unicode.BOMOverride(transform.Nop), s) // it replaces what it cannot read
	return decoded
}

// UnmarkedReader is Unmarked for a stream.
func UnmarkedReader(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}
