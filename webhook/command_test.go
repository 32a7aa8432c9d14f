package webhook

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func commands(markdown string) []Command { return Commands(markdown, "huginn", "Acme-Bot[bot]") }

// silent are whole blocks that name the bot and command nothing.
var silent = []string{
	"> @huginn fix", "> said\n@huginn fix", "- > @huginn fix", "> > /huginn fix", "`@huginn fix`", "``a ` @huginn fix``", "`a\n@huginn fix`",
	"```\n@huginn fix\n```", "~~~sh\n@huginn fix\n```\n/huginn fix\n~~~", "text\n\n    @huginn fix", "- ```\n  @huginn fix\n  ```",
	"<!-- @huginn fix -->", "a <!-- @huginn fix --> b", "<!--\n\n@huginn fix\n\n-->", "<blockquote>\n\n@huginn fix\n\n</blockquote>",
	"<code>@huginn fix</code>", "<PRE>\n@huginn fix\n</PRE>", `<img alt=" @huginn fix">`, "![ @huginn fix](a.png)", `[a](b " @huginn fix")`,
	`[//]: # ( @huginn fix)`, "[//]: <> ( @huginn fix)", "[note]: #\n  ( @huginn fix)", `[a](b_(c) "or @huginn fix")`, "![a\n@huginn fix](a.png)",
	"ops@huginn fix", "ask ops@huginn.dev", "josé@huginn fix", "@huginn-dev fix", "@huginn_2 fix", "@huginn/team fix", "@huginn.dev fix",
	"see a/huginn fix", "/huginn/docs fix", "./huginn fix", "https://example.com/?@huginn fix", `\@huginn fix`, `"@huginn fix"`, "“@huginn fix”", "~~@huginn fix~~",
}

func TestCommands(t *testing.T) {
	for markdown, want := range map[string][]Command{
		"@Huginn Fix":                                {{"fix", "", true}},
		"/HUGINN fix it":                             {{"fix", "it", true}},
		"@acme-bot[bot] status":                      {{"status", "", true}},
		"\ufeff@huginn\u00a0fix\r\nmore":             {{"fix", "more", true}},
		"ask ops@huginn.dev\n@huginn fix the parser": {{"fix", "the parser", true}},
		"Thanks! @huginn, fix: ./cmd `a <b>`":        {{"fix", "./cmd `a <b>`", false}},
		"@huginn fix ./cmd":                          {{"fix", "./cmd", true}},
		"**@huginn fix** now":                        {{"fix", "now", true}},
		"**@huginn** fix":                            {{"fix", "", true}},
		"- @huginn fix.":                             {{"fix", "", true}},
		"请@huginn fix":                               {{"fix", "", false}},
		"> quoted\n\n@huginn fix":                    {{"fix", "", true}},
		"<img src=a>\n@huginn fix":                   {{"fix", "", true}},
		"a < b and `<!--`\n@huginn fix":              {{"fix", "", true}},
		"[log]: it fails\n@huginn fix":               {{"fix", "", true}},
		"[log]: https://example.com\n@huginn fix":    {{"fix", "", true}},
		"see [a](b_(c)) (@huginn fix)":               {{"fix", "", false}},
		"@huginn\nfix":                               {{"", "fix", true}},
		"@huginn `stop`":                             {{"", "`stop`", true}},
		"@huginn fix it, thanks @huginn!":            {{"fix", "it, thanks @huginn!", true}},
		"@huginn stop\n@huginn fix a\n\n> b":         {{"stop", "", true}, {"fix", "a\n\n> b", true}},
		"İ\x00\xff\n@huginn fix é":                   {{"fix", "é", true}},
	} {
		got := commands(markdown)
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %+v, want %+v", markdown, got, want)
		}
	}
}

func TestWhatCommandsNothing(t *testing.T) {
	for _, markdown := range append(silent, "", "```\n@huginn fix", "<!-- @huginn fix", strings.Repeat("> ", 5000)+"@huginn fix", "@huginn fix "+strings.Repeat("a", commentLimit)) {
		got := commands(markdown)
		if got != nil {
			t.Errorf("%.80q: got %+v", markdown, got)
		}
	}
}

func TestOnlyWhatIsSaidCommands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var blocks, want, got []string
		for range rapid.IntRange(1, 8).Draw(t, "blocks") {
			if rapid.Bool().Draw(t, "silent") {
				blocks = append(blocks, rapid.SampledFrom(silent).Draw(t, "block"))
				continue
			}
			verb := rapid.StringMatching(`[a-zA-Z]{1,6}`).Draw(t, "verb")
			address := rapid.StringMatching(`(|- |# |1\. |well, |é )[@/](huginn|HuGinn|acme-bot)(\[bot\])?[,:]? `).Draw(t, "address")
			blocks, want = append(blocks, address+verb), append(want, strings.ToLower(verb))
		}
		markdown := strings.ReplaceAll(strings.Join(blocks, "\n\n"), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending"))
		for _, command := range commands(markdown) {
			got = append(got, command.Verb)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", markdown, got, want)
		}
	})
}

func FuzzCommands(f *testing.F) {
	for _, markdown := range silent {
		f.Add(markdown + "\n\n@huginn fix it")
	}
	f.Fuzz(func(t *testing.T, markdown string) {
		for _, command := range commands(markdown) {
			if !strings.Contains(markdown, command.Text) || !strings.Contains(strings.ToLower(markdown), command.Verb) {
				t.Errorf("%+v was not written", command)
			}
		}
		quoted := "> " + strings.NewReplacer("\n", "\n> ", "\r", "\r> ").Replace(markdown)
		got := commands(quoted)
		if got != nil {
			t.Errorf("a quote commands %+v", got)
		}
	})
}
