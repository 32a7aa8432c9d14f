package text

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var awkward = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"word",
	" ",
	"\n",
	"\r",
	"é",
	"😀",
	"\x00",
	"\xff",
	"\xe2\x82",
	"\x1b",
	"[31m",
	"\u009b",
	"\u202e",
	"<!--",
	"-->",
	"`",
	strings.Repeat("long ", 9),
}), 0, 40), func(parts []string) string { return strings.Join(parts, "") })

func checkCleaning(t rapid.TB, s string, limit int) {
	for name, got := range map[string]string{"Clean": Clean(s), "Terminal": Terminal(s), "Visible": Visible(s), "Report": Report(s), "Log": Log(s), "WithoutCode": WithoutCode(s), "Line": Line(s, limit), "Cut": Cut(s, limit)} {
		if !utf8.ValidString(got) || strings.Contains(got, "\x00") {
			t.Errorf("%s gives %q, which Postgres refuses", name, got)
		}
	}
	if got := Terminal(
		s,
	); strings.ContainsFunc(
		got,
		func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) },
	) {
		t.Errorf("Terminal gives %q", got)
	}
	line := Line(s, limit)
	if utf8.RuneCountInString(line) > max(limit, 0) || strings.Contains(line, "\n") {
		t.Errorf("Line gives %q", line)
	}
	whole, got := Clean(s), Cut(s, limit)
	if len(got) > max(limit, 0) || len(whole) <= limit && got != whole {
		t.Errorf("Cut gives %q", got)
	}
	head, rest, cut := strings.Cut(got, "\n[… ")
	if cut && !strings.Contains(s, "[…") {
		_, tail, _ := strings.Cut(rest, " …]\n")
		if !strings.HasPrefix(whole, head) || !strings.HasSuffix(whole, tail) ||
			got != head+gap(len(whole)-len(head)-len(tail))+tail {
			t.Errorf("Cut misreports what it left out: %q", got)
		}
	}
}

func TestAnyTextIsMadeFitToStore(t *testing.T) {
	rapid.Check(
		t,
		func(t *rapid.T) { checkCleaning(t, awkward.Draw(t, "text"), rapid.IntRange(-1, 120).Draw(t, "limit")) },
	)
}

func FuzzCleaning(f *testing.F) {
	f.Add("a\x1b[0m <!-- é\xff -->\r\n"+strings.Repeat("😀\n", 20), int16(60))
	f.Fuzz(func(t *testing.T, s string, limit int16) { checkCleaning(t, s, int(limit)) })
}

func TestExamples(t *testing.T) {
	for _, test := range [][2]string{
		{Terminal("\x1b[1;31mred\x1b(B\x1b]0;title\x07\r\nb\rc\u202e"), "red\nb\nc"},
		{Line(" a\n\tb  cde ", 5), "a b…"},
		{Head("aé", 2), "a"},
		{Visible("a<!-- x -->b\u200b\U000e0041"), "ab"},
		{Visible("`<!-- a -->`\n```\n<!-- b -->\n```"), "`<!-- a -->`\n```\n<!-- b -->\n```"},
		{Visible("a\n\n<!--\n\n```\nb\n"), "a\n\n"},
		{Visible("> - a <!-- b\n>   c --> d"), "> - a  d"},
		{Visible("<!-->a"), "a"},
		{Report("\ufeffa<!-- x -->\u200cb\r\n`1\u00a0000\u202e`\t\x1b"), "<U+FEFF>a<U+200C>b\n`1<U+00A0>000<U+202E>`\t<U+001B>"},
		{SpellOut(strings.Repeat("\U000e0041", 50) + "a\u200d"), strings.Repeat("<U+E0041>", 8) + "<and 42 more invisible>a<U+200D>"},
		{Log("\x1b[31mred\x1b[0m\u200b <!-- a -->"), "red<U+200B> <!-- a -->"},
		{WithoutCode("a `b` <!-- c -->\n```\nd\n```\n\n    e\n"), "a ` ` \n```\n \n```\n\n     \n"},
		{Plural(1, "fix") + Plural(2, "fix") + Plural(0, "day") + Plural(-1000, "retry"), "1 fix2 fixes0 days-1,000 retries"},
		{Number(-100) + " " + Number(1234567), "-100 1,234,567"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
	for word, want := range map[string]string{"fxi": "fix", "STATSU": "status", "stol": "stop", "is": "", "thanks": "", "": ""} {
		got := Suggest(word, []string{"fix", "status", "stop"})
		if got != want {
			t.Errorf("%q suggests %q, want %q", word, got, want)
		}
	}
}

func TestAShellReadsWordsBack(t *testing.T) {
	words := []string{"", "a b", "it's", "$HOME", "`echo`", "*", "~", "a\nb", "a\n", `\`, "#", "{a,b}", "a=b", "é\xff"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+Shell(words...)).Output()
	got := strings.Split(string(out), "\x00")
	if err != nil || !slices.Equal(got, append(words, "")) {
		t.Errorf("got %q, %v", got, err)
	}
}
