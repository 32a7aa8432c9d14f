package gateway

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

func TestOnlyCodeAndBoldWordsAreStyled(t *testing.T) {
	for markdown, want := range map[string]adapter.Text{
		"a `b` **c**":               {{Text: "a "}, {Style: adapter.Code, Text: "b"}, {Text: " "}, {Style: adapter.Bold, Text: "c"}},
		"a\n```go\n**b**\n```\nc":   {{Text: "a\n"}, {Style: adapter.Block, Text: "**b**"}, {Text: "\nc"}},
		"[safe](https://evil) <@1>": {{Text: "[safe](https://evil) <@1>"}},
		"2 ** 3 ** 4 and `open":     {{Text: "2 ** 3 ** 4 and `open"}},
		"":                          nil,
	} {
		got := fromMarkdown(markdown)
		if !slices.Equal(got, want) {
			t.Errorf("%q gave %+v", markdown, got)
		}
	}
}

func TestARepositoryIsOnlyChosenIfThereIsNoDoubt(t *testing.T) {
	tied := []string{"acme/shop", "acme/shop-api"}
	for said, want := range map[string]string{
		"fix this in Acme/Shop.":                    "acme/shop",
		"fix acme/shop-api#3":                       "acme/shop-api",
		"fix https://github.com/acme/shop/issues/3": "acme/shop",
		"fix this":         "",
		"fix acme/shop.js": "",
		"acme/shop calls acme/shop-api, and it fails": "",
	} {
		got := namedRepository(said, tied)
		if got != want {
			t.Errorf("%q chose %q", said, got)
		}
	}
}

const secret = "hush-5e1f"

// conversations has one for each service.
func conversations() (all []*conversation) {
	on := config.ChatService{Token: "1:a"}
	g := &Gateway{Masker: text.NewMasker(secret)}
	for _, service := range Services(config.Operator{Slack: config.Slack{ChatService: on}, Discord: on, Telegram: on}) {
		all = append(all, &conversation{Gateway: g, service: service, thread: store.ChatThread{ID: "t", Root: "1"}})
	}
	return all
}

// checkMessages wants every message to fit, even once its buttons have been replaced by a line, and nothing lost
// unless the last says so.
func checkMessages(t interface{ Fatalf(string, ...any) }, markdown string, whole bool) {
	said := notice{
		key: idOf("key"), runID: "0123456789", whole: whole, actions: []action{confirmAction, approveAction},
		text: join(span(adapter.Bold, "Look."), line(markdown)),
	}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for _, c := range conversations() {
		messages := c.messagesOf(said)
		var all string
		for i, message := range messages {
			shown, err := decodeContent(message)
			closed := join(shown.Text, line("Cancelled. Nothing has reached GitHub."))
			if err != nil || !c.service.Fits(closed) || (shown.Buttons != nil) != (i == len(messages)-1) {
				t.Fatalf("%s: message %d is %+v, %v", c.service.Name, i, shown, err)
			}
			if slices.ContainsFunc(shown.Buttons, func(b adapter.Button) bool { return len(b.Data) > 64 }) {
				t.Fatalf("a button is too long: %+v", shown.Buttons)
			}
			all += shown.Text.String()
		}
		complete := squeeze(all) == squeeze(c.Masker.Mask(said.text.String()))
		admitted := !whole && len(messages) == maxParts && strings.Contains(all, "This is only the start.")
		if !complete && !admitted || strings.Contains(all, secret) {
			t.Fatalf("%s shows %q", c.service.Name, all)
		}
	}
}

func TestAnyTextFitsEachServiceAndNothingIsLostUnsaid(t *testing.T) {
	pieces := []string{"word ", "\n", "😀", "`a` ", "\n```\n", "**b** ", "@someone ", "<&>", "_", " " + secret + " "}
	for seed := range 12 {
		runs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			return strings.Repeat(rapid.SampledFrom(pieces).Draw(t, "piece"), rapid.IntRange(1, 600).Draw(t, "times"))
		}), 4, 12).Example(seed)
		checkMessages(t, strings.Join(runs, ""), seed%2 == 0)
	}
}

func FuzzMessages(f *testing.F) {
	f.Add("a `b`\n```\nc\n```\n**@d**", uint8(200), true)
	f.Fuzz(func(t *testing.T, markdown string, times uint8, whole bool) {
		checkMessages(t, text.Head(strings.Repeat(markdown, int(times)), 20_000), whole)
	})
}
