package publish

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/text/markdown"
)

func TestOnlyHuginnsOwnPartIsRewritten(t *testing.T) {
	const start, footer = "<!-- huginn:pull:v1 first -->\n", "<sub>Run `first` · 3 steps</sub>"
	old, now := describe("", "first", "Old.\n\n"+footer), describe("", "second", "New.")
	for name, test := range map[string][2]string{
		"untouched":             {old, now},
		"notes on both sides":   {"Above.\r\n" + strings.ReplaceAll(old, "\n", "\r\n") + "\r\n\r\nBelow.", "Above.\r\n" + now + "\r\n\r\nBelow."},
		"without an end marker": {start + "Old.\n\n" + footer + "\r\n\r\nBelow.", now + "\r\n\r\nBelow."},
		"the same, cut short":   {start + "Old.\n\n_The last 1,200 bytes did not fit._\nBelow.", now + "\nBelow."},
		"no end at all":         {start + "Mine now.", now + "\n\nMine now."},
		"replaced":              {"Mine now.", "Mine now.\n\n" + now},
		"emptied":               {"", now},
	} {
		got := describe(test[0], "second", "New.")
		again := describe(got, "second", "New.")
		if got != test[1] || again != got {
			t.Errorf("%s: got %q and then %q, want %q", name, got, again, test[1])
		}
	}
}

func TestHuginnsPartGivesWayToALongNote(t *testing.T) {
	note := "\n\n" + strings.Repeat("A note.\n", 5000)
	got := describe(describe("", "first", "Old.")+note, "second", "**Proven.**\n\n"+strings.Repeat("More.\n\n", 9000))
	if len(got) > markdown.Limit || !strings.HasSuffix(got, note) || !strings.Contains(got, "**Proven.**") {
		t.Errorf("got %d bytes: %.200q", len(got), got)
	}
}
