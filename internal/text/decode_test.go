package text

import "testing"

func TestOnlyAByteOrderMarkChangesTheEncoding(t *testing.T) {
	for saved, want := range map[string]string{"": "", "é": "é", "\ufeffé\r\n": "é\r\n", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é"} {
		got, err := Decode([]byte(saved))
		if err != nil || got != want {
			t.Errorf("%q is read as %q: %v", saved, got, err)
		}
	}
	for saved, line := range map[string]int{"a\ncaf\xe9": 2, "a\x00b\x00": 1, "\x00a\x00b": 1, "\xff\xfe\x00\x00a\x00\x00\x00": 1} {
		got, err := Decode([]byte(saved))
		if err != (EncodingError{line}) { //nolint:errorlint // it is not wrapped
			t.Errorf("%q is read as %q: %v", saved, got, err)
		}
	}
}
