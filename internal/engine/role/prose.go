package role

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/text"
)

// MaxProse is how many bytes are kept of a text that a model hands in.
const MaxProse = 6000

// Prose makes a model's text safe to store and to show.
func Prose(said string) string { return text.Cut(strings.TrimSpace(text.Terminal(said)), MaxProse) }

// Obstacles writes out what stands against a proof.
func Obstacles(result proof.Proof) string {
	var all strings.Builder
	for _, remark := range result.Blocking() {
		all.WriteString(remark.Summary + "\n" + strings.Join(remark.Items, "\n") + "\n" + remark.Detail + "\n")
	}
	return all.String()
}
