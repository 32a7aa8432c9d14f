package lsp

import (
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/propertytest"
)

func TestMain(m *testing.M) {
	propertytest.FixSeed()
	m.Run()
}

// renameAsAServer edits each "old" by the positions that it has in the text that is sent, and checks that no other byte
// changes.
func renameAsAServer(t interface{ Fatalf(string, ...any) }, content string) {
	doc := &document{content: content}
	var edits []textEdit
	// Servers differ in what ends a line, so this one takes all that any does.
	for number, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n").Replace(doc.sent()), "\n") {
		units := 0
		for _, before := range strings.SplitAfter(line, "old") {
			units += len(utf16.Encode([]rune(before)))
			if strings.HasSuffix(before, "old") {
				edits = append([]textEdit{{span{position{number, units - len("old")}, position{number, units}}, "newer"}}, edits...)
			}
		}
	}
	got, err := doc.edited(edits)
	if err != nil || got != strings.ReplaceAll(content, "old", "newer") {
		t.Fatalf("%q became %q (%v)", content, got, err)
	}
}

func TestEditsLandWhereTheServerMeansThem(t *testing.T) {
	piece := rapid.SampledFrom([]string{"old", " ", "\n", "\r\n", "\r", "\u2028", bom, "é", "😀", "\xff", "\xe2\x80", "x"})
	rapid.Check(t, func(t *rapid.T) { renameAsAServer(t, strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")) })
}

func FuzzEdits(f *testing.F) {
	f.Add(bom+"😀 old\r\nold\xff old", 1, 2, 1, 9)
	f.Fuzz(func(t *testing.T, content string, a, b, c, d int) {
		renameAsAServer(t, content)
		// Whatever range a server sends, replacing it with nothing adds nothing.
		got, err := (&document{content: content}).edited([]textEdit{{Range: span{position{a, b}, position{c, d}}}})
		if err == nil && len(got) > len(content) {
			t.Errorf("%q became %q", content, got)
		}
	})
}

func TestOverlappingEditsAreRefused(t *testing.T) {
	edit := func(from, to int) textEdit { return textEdit{span{position{0, from}, position{0, to}}, "x"} }
	doc := &document{content: "abcdef"}
	got, err := doc.edited([]textEdit{edit(0, 3), edit(2, 4)})
	if err == nil {
		t.Errorf("got %q", got)
	}
	twice, err := doc.edited([]textEdit{edit(0, 3), edit(0, 3)})
	if twice != "xdef" || err != nil {
		t.Errorf("the same edit twice: got %q, %v", twice, err)
	}
}

func TestFindingANameOnItsLine(t *testing.T) {
	doc := &document{content: bom + "😀 subtotal(o.total, total, p.total)\r\n"}
	for name, want := range map[string]int{"total": 21, "o.total": 14, "p.total": 30, ".total": 14, "subtotal": 3, "sub": -1, "total)": -1, "": -1} {
		at, err := doc.find(1, name)
		if (err != nil) != (want < 0) || err == nil && at.Character != want {
			t.Errorf("%q: got %v, %v; want %d", name, at, err, want)
		}
	}
}
