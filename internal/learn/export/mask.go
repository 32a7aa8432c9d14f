package export

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// masking hides the operator's secrets, of which some may be newer than a journal, and those that a run came across.
type masking []*text.Masker

func (m masking) text(s string) string {
	for _, masker := range m {
		s = masker.Mask(s)
	}
	// A password that is too short to be hidden everywhere still is where it stands.
	return urlPassword.ReplaceAllString(s, "$1[secret]@")
}

// json masks each string as it reads, however a model has escaped it.
func (m masking) json(s string) string {
	return jsonString.ReplaceAllStringFunc(s, func(quoted string) string {
		value := unquote(quoted)
		masked := m.text(value)
		if masked != value {
			encoded, _ := json.Marshal(masked) // strings cannot fail
			return string(encoded)
		}
		return quoted
	})
}

// unquote gives nothing for what is no JSON string.
func unquote(quoted string) (value string) {
	_ = json.Unmarshal([]byte(quoted), &value)
	return value
}

const (
	secretWords = `secret|token|passw(?:or)?d|credential|(?:api|access|private)[_-]?key`
	secretName  = `(?i:` + secretWords + `)[\w-]*`
	// literal does not start as a placeholder does.
	literal  = `[^\s"'\\$%{<][^\s"'\\]*`
	assigned = `\\?["']? *(?::=|=>|[:=]) *\\?["'](` + literal + `)\\?["']`
)

var (
	jsonString  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	urlPassword = regexp.MustCompile(`(://[^\s/:@"'\\]*:)([^\s/@"'\\$%{<][^\s/@"'\\]*|%[[:xdigit:]]{2}[^\s/@"'\\]*)@`)
	// The last group in each is the secret.
	credentialShapes = []*regexp.Regexp{
		urlPassword,
		regexp.MustCompile(
			`\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|(?:sk-|[sr]k_(?:live|test)_|xox[abeprs]-|glpat-|pypi-)[\w-]{20,}|(?:npm|hf)_[A-Za-z0-9]{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`,
		),
		regexp.MustCompile(`(?i)passw(?:or)?d` + assigned),
	}
	// What these find is often code, so it only counts if it has both a letter and a digit.
	namedShapes = []*regexp.Regexp{
		regexp.MustCompile(`(?i)\b(?:bearer|basic|authorization: token) ([\w.~+/-]{13,}=*)`),
		regexp.MustCompile(secretName + assigned),
		// Without quotes, it must be a variable's, or else look like no expression.
		regexp.MustCompile(
			`(?:` + strings.ToUpper(secretWords) + `)[A-Z_]*(?:=|: )([^\s"'\\$%{<(][^\s"'\\(]*)(?:[\s"'\\]|$)`,
		),
		regexp.MustCompile(secretName + ` *[:=] *((?:[A-Za-z0-9+/-]{12,}|[\w+/-]{32,})=*)(?:[\s&"'\\]|$)`),
	}
	letterAndDigit = regexp.MustCompile(`[a-zA-Z].*\d|\d.*[a-zA-Z]`)
	privateKey     = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END|$)`)
	keyLine        = regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*|[A-Za-z0-9+/]{8,}=+`)
)

// credentials finds other people's by their shapes. A model learns what it is trained on, so beside the known shapes
// this takes looser ones, which would hide too much in a post. What is found once is hidden wherever the run repeats
// it.
func credentials(all []conversation) (found []string) {
	look := func(said string) {
		for _, match := range credential.Find(said) {
			found = append(found, match.Value)
		}
		for _, shape := range credentialShapes {
			for _, match := range shape.FindAllStringSubmatch(said, -1) {
				found = append(found, match[len(match)-1])
			}
		}
		for _, shape := range namedShapes {
			for _, match := range shape.FindAllStringSubmatch(said, -1) {
				if letterAndDigit.MatchString(match[1]) {
					found = append(found, match[1])
				}
			}
		}
		for _, key := range privateKey.FindAllString(said, -1) {
			found = append(found, keyLine.FindAllString(key, -1)...)
		}
	}
	for _, c := range all {
		for _, message := range c.Messages[c.Inherited:] {
			look(message.Text)
			for _, call := range message.Calls {
				look(call.Arguments) // a name and its value may be two strings
				for _, quoted := range jsonString.FindAllString(call.Arguments, -1) {
					look(unquote(quoted))
				}
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
