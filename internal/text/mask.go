package text

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const (
	masked = "[secret]"
	// addedLimit is how many added secrets are remembered. They are tokens that last an hour, and
	// Mask knows a forgotten one by its shape.
	addedLimit = 512
)

var tokenShapes = regexp.MustCompile(`g(?:h[pour]_[A-Za-z0-9]{36,}|hs_[\w.-]{35,}[\w-]|ithub_pat_\w{36,})`)

// Masker hides secrets in text. It is safe for concurrent use, and a nil Masker knows no secret.
//
// A value under 8 bytes, or a mere word under 12 such as "postgres", is not treated as a secret:
// hiding it would mangle ordinary text and show what it is.
type Masker struct {
	fixed []string

	mu    sync.RWMutex
	added [][]string
}

// NewMasker returns a Masker that never forgets the given secrets.
func NewMasker(secrets ...string) *Masker {
	m := &Masker{}
	for _, secret := range secrets {
		m.fixed = append(m.fixed, spellings(secret)...)
	}
	return m
}

// Add hides a short-lived secret too. Only the 512 most recently added are remembered.
func (m *Masker) Add(secret string) {
	forms := spellings(secret)
	if m == nil || forms == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.added = slices.DeleteFunc(m.added, func(known []string) bool { return slices.Equal(known, forms) })
	m.added = append(m.added, forms)
	m.added = slices.Delete(m.added, 0, max(len(m.added)-addedLimit, 0))
}

// Holds reports whether s contains a known secret, plain or encoded. The mere shape of a token
// does not count, since repositories keep made-up ones in their tests.
func (m *Masker) Holds(s string) bool { return len(m.find(s)) > 0 }

// Mask replaces known secrets, plain or encoded, and anything shaped like a GitHub token by "[secret]".
func (m *Masker) Mask(s string) string {
	places := append(m.find(s), tokenShapes.FindAllStringIndex(s, -1)...)
	if len(places) == 0 {
		return s
	}
	slices.SortFunc(places, func(a, b []int) int { return a[0] - b[0] })
	var out strings.Builder
	done := 0
	for _, place := range places {
		if place[0] >= done {
			out.WriteString(s[done:place[0]] + masked)
		}
		done = max(done, place[1])
	}
	return out.String() + s[done:]
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// MaskJSON is Mask for the strings of a JSON text, which stays valid whatever the secrets look like.
func (m *Masker) MaskJSON(data []byte) []byte {
	plain := string(data)
	if m.Mask(plain) == plain {
		return data
	}
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var value string
		_ = json.Unmarshal(quoted, &value) // what is no string becomes an empty one
		quoted, _ = json.Marshal(m.Mask(value))
		return quoted
	})
}

// find gives the start and end of each known secret in s. They may overlap.
func (m *Masker) find(s string) (places [][]int) {
	if m == nil {
		return nil
	}
	look := func(forms []string) {
		for _, form := range forms {
			for from := 0; ; {
				at := strings.Index(s[from:], form)
				if at < 0 {
					break
				}
				places = append(places, []int{from + at, from + at + len(form)})
				from += at + len(form)
			}
		}
	}
	look(m.fixed)
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, forms := range m.added {
		look(forms)
	}
	return places
}

// spellings lists the ways in which programs commonly print secret.
func spellings(secret string) []string {
	secret = strings.TrimSpace(secret)
	isWord := !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(secret) < 8 || isWord && len(secret) < 12 {
		return nil
	}
	quoted := strconv.Quote(secret)
	forms := []string{
		secret,
		quoted[1 : len(quoted)-1],
		url.QueryEscape(secret),
		url.PathEscape(secret),
		url.User(secret).String(),
	}
	// A tool call's arguments are JSON, and are stored within JSON.
	forms = append(forms, escapeJSON(secret), escapeJSON(escapeJSON(secret)), escapeJSON(quoted[1:len(quoted)-1]))
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(secret)))
		// Inside longer text, as in a Basic header, the secret starts at any of three offsets.
		// Only the characters that depend on it alone are known.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			forms = append(forms, encoded[(offset*8+5)/6:(offset+len(secret))*8/6])
		}
	}
	// A private key may be shown a line at a time, or indented. Its armour is no secret.
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= 20 && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// escapeJSON differs from strconv.Quote in that it also escapes <, > and &.
func escapeJSON(s string) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return string(quoted[1 : len(quoted)-1])
}
