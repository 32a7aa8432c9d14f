package markdown

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/text"
)

var (
	github = goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	// acted is what GitHub acts on in rendered text outside code.
	acted    = regexp.MustCompile(`(?i)@[a-z0-9]|#[0-9]|gh-[0-9]|/issues/[0-9]|https?://`)
	harmless = strings.Fields("p code pre em strong ul ol li blockquote")

	fragments = []string{
		"@someone", "@", "#", "7", "closes #7", "GH-7", "o/r#7", "https://example.com/o/r/issues/7", "www.example.com", "a@example.com", "&#64;", "&commat;", "&num;",
		"<!-- huginn:status -->", "<!--", "<img src=x>", "</details>", "<code>", "</code>", "![a](b)", "[a]: b", "[^1]", "[ ] ", "[skip ci]", "Signed-off-by: x",
		"`", "``", "```", "~~~", "```suggestion\n", longRun, "\\", "|", "*", "**", "_", "$$", "---", "===", "# ", "> ", "- ", "+ ", "1. ", ":",
		"\n", "\n", "\n\n", "\r", " ", "    ", "\t", "\u00a0", "a", "é😀", "\x00", "\xff", "\x1b[0m",
	}
	hostile = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 30), func(parts []string) string { return strings.Join(parts, "") })
)

func render(t rapid.TB, markdown string) string {
	var page bytes.Buffer
	err := github.Convert([]byte(markdown), &page)
	if err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// checkInert renders markdown, and returns its text. Own are the elements that the caller put around it.
func checkInert(t rapid.TB, markdown string, own ...string) (shown string) {
	t.Helper()
	page := render(t, markdown+"\n\nThe end.")
	if !strings.HasSuffix("\n"+page, "\n<p>The end.</p>\n") || strings.Contains(markdown, "<!-- huginn") || markdown != text.Clean(markdown) {
		t.Fatalf("%q breaks out: %q", markdown, page)
	}
	var open []string
	tokens := html.NewTokenizer(strings.NewReader(strings.TrimSuffix(page, "<p>The end.</p>\n")))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		switch {
		case token.Type == html.TextToken:
			shown += token.Data
			if !slices.Contains(open, "code") && acted.MatchString(token.Data) {
				t.Fatalf("%q leaves %q live", markdown, token.Data)
			}
		case token.Type == html.StartTagToken && slices.Contains(slices.Concat(harmless, own), token.Data):
			open = append(open, token.Data)
		case token.Type == html.EndTagToken && len(open) > 0 && open[len(open)-1] == token.Data:
			open = open[:len(open)-1]
		default:
			t.Fatalf("%q makes %s: %q", markdown, token, page)
		}
	}
	if len(open) > 0 {
		t.Fatalf("%q leaves %v open", markdown, open)
	}
	return shown
}

func checkAll(t rapid.TB, s string, limit int) {
	prose := Prose(s)
	if strings.Contains(render(t, prose), `class="language-suggestion"`) {
		t.Fatalf("%q offers a commit", prose)
	}
	checkInert(t, Prose(s))
	unspaced := func(s string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(s, zeroWidthSpace, "")), "")
	}
	for _, code := range []string{Code(s), Block("go", s), Block(s, s)} {
		shown := checkInert(t, code)
		if unspaced(shown) != unspaced(text.Terminal(s)) {
			t.Fatalf("%q shows %q", code, shown)
		}
	}
	for _, line := range []string{Inline(s), Code(s)} {
		checkInert(t, line)
		checkInert(t, "- "+line)
		shown := checkInert(t, "| a | b |\n|-|-|\n| "+line+" | last |", "table", "thead", "tbody", "tr", "th", "td")
		if !strings.HasSuffix(unspaced(shown), "last") {
			t.Fatalf("%q breaks a table", line)
		}
	}
	plain := Plain(s)
	if regexp.MustCompile(`(?im)@[a-z0-9]|#[0-9]|gh-[0-9]|/issues/[0-9]|\[skip ci\]|^Signed-off-by:|^---`).MatchString(plain) {
		t.Fatalf("Plain gives %q", plain)
	}
	fitted := Fit(limit, Prose(s), "<details><summary>Log</summary>\n\n"+Block("", s)+"\n\n</details>", Inline(s))
	checkInert(t, fitted, "details", "summary")
	if len(fitted) > limit {
		t.Fatalf("%q is over %d bytes", fitted, limit)
	}
}

func TestNoTextActsOrBreaksOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkAll(t, hostile.Draw(t, "text"), rapid.IntRange(0, 400).Draw(t, "limit")) })
}

func FuzzInert(f *testing.F) {
	for _, fragment := range fragments {
		f.Add(fragment+"@a "+fragment, uint8(90))
	}
	f.Fuzz(func(t *testing.T, s string, limit uint8) { checkAll(t, s, int(limit)) })
}

func TestOrdinaryTextStaysReadable(t *testing.T) {
	const kept = "It is **wrong** in `a<b>` and max_size.\n\n- one\n- two\n\n> said\n\n```go\n@x #1\n```"
	for _, test := range [][2]string{
		{Prose(kept), kept},
		{Prose("# Cause\nAdd @Override, ask @someone; closes #7."), "**Cause**\n\nAdd `@Override`, ask `@someone`; closes `#7`."},
		{Inline("a\n<b> | c"), "a &lt;b> &vert; c"},
		{Plain("parser: closes #7 for @ada [skip ci]"), "parser: closes ＃7 for ＠ada (skip ci)"},
		{Fit(100, "a\n", " ", "b"), "a\n\nb"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestAHugeLogIsCutAfterTheVerdict(t *testing.T) {
	for _, line := range []string{"é😀 ``` @someone\n", "é😀```"} {
		got := Fit(Limit, "**Not proven.**", Block("", strings.Repeat(line, 200_000/len(line))))
		checkInert(t, got)
		if len(got) > Limit || len(got) < Limit-100 || !utf8.ValidString(got) || !strings.HasPrefix(got, "**Not proven.**") || !strings.HasSuffix(got, "did not fit._") {
			t.Errorf("got %d bytes: %.40q … %q", len(got), got, got[max(len(got)-60, 0):])
		}
	}
}

func TestHalfASuggestionIsNeverOffered(t *testing.T) {
	got := Fit(200, "Use this.", Block("suggestion", strings.Repeat("step()\n", 100)))
	if strings.Contains(got, "suggestion") || !strings.HasPrefix(got, "Use this.") {
		t.Errorf("got %q", got)
	}
}
