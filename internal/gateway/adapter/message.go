package adapter

import (
	"strings"
	"unicode/utf16"
)

// Message is one of Huginn's own. It is a stored format.
type Message struct {
	// Key is the same for each try at one message, and has at most 25 characters.
	Key     string   `json:"key"`
	Text    Text     `json:"text"`
	Buttons []Button `json:"buttons,omitempty"`
}

// Button is shown below a message. Its Data has at most 64 bytes.
type Button struct {
	Label string `json:"label"`
	Data  string `json:"data"`
}

// Text is what a message says. An adapter shows each span's text as it is, so that it pings nobody and unfurls nothing.
type Text []Span

// Span is a part of a text in one style.
type Span struct {
	Style Style  `json:"style,omitempty"`
	Text  string `json:"text"`
	// Target is the address of a Link, or the account of a Mention.
	Target string `json:"target,omitempty"`
}

// Style is how a span is shown.
type Style string

// The styles. Only Huginn's own words are ever a Link or a Mention.
const (
	Plain Style = ""
	Bold  Style = "bold"
	// Code is within one line, and a Block has lines of its own.
	Code    Style = "code"
	Block   Style = "block"
	Link    Style = "link"
	Mention Style = "mention"
)

// String is the text without its styles.
func (t Text) String() string {
	var plain strings.Builder
	for _, span := range t {
		plain.WriteString(span.Text)
	}
	return plain.String()
}

// Length counts UTF-16 code units. No service counts a text as longer than that.
func Length(s string) (units int) {
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}
