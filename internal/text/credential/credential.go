// Package credential finds other people's keys, tokens and passwords by their shapes, with the rules of gitleaks.
//
// Huginn's own secrets are known by value, and text.Masker hides those.
package credential

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const (
	masked        = "[secret]"
	passwordInURL = "password-in-url"
)

// Match is one credential in a text.
type Match struct {
	// Rule names its kind, such as stripe-access-token.
	Rule  string
	Value string
}

// Find lists the credentials in a text that is no file.
func Find(text string) []Match { return FindInFile("", text) }

// FindInFile lists those in a file. Its path decides which rules apply: a lockfile's checksums are no credentials.
func FindInFile(path, content string) (found []Match) {
	const shortest = 8 // no rule matches less
	if len(content) < shortest {
		return nil
	}
	set := rules()
	isExempt := set.Allowlist.coversPath(path)
	common := set.Allowlist
	common.Paths = nil
	lower := lowerASCII(content)
	for _, rule := range set.Rules {
		if isExempt && rule.ID != passwordInURL { // a lockfile may hold the address of a private registry
			continue
		}
		for _, value := range rule.find(path, content, lower, common) {
			for _, part := range secretParts(value) {
				found = append(found, Match{rule.ID, part})
			}
		}
	}
	return found
}

var keyMaterial = regexp.MustCompile(`[A-Za-z0-9+/]{20,}=*`)

// secretParts narrows a private key to its encoded lines. Anything may stand between the marks of a key's start and
// end, and masking all of that would hide code from whoever reads a diff.
func secretParts(value string) []string {
	if strings.HasPrefix(value, "-----") {
		return keyMaterial.FindAllString(value, -1)
	}
	return []string{value}
}

// Mask replaces each credential by "[secret]", also where the text repeats it without what gave it away.
// Mask a text before cutting or escaping it, since part of a credential has no known shape.
func Mask(text string) string {
	found := Find(text)
	if len(found) == 0 {
		return text
	}
	// One value may be the start of another, and the first that fits is replaced.
	slices.SortFunc(found, func(a, b Match) int { return len(b.Value) - len(a.Value) })
	var pairs []string
	for _, match := range found {
		pairs = append(pairs, match.Value, masked)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// MaskJSON is Mask for each string of a valid JSON text.
func MaskJSON(data []byte) []byte {
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var value string
		_ = json.Unmarshal(quoted, &value) // in valid JSON, it is a string
		safe := Mask(value)
		if safe != value {
			quoted, _ = json.Marshal(safe) // a string cannot fail
		}
		return quoted
	})
}

// lowerASCII keeps every byte in its place, which strings.ToLower does not.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}
