package discord

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/gateway/adapter"
)

func TestNoSpanBreaksOutOfItsStyle(t *testing.T) {
	for span, want := range map[adapter.Span]string{
		{Text: "[a](b) <@1> # c"}:                  `\[a\](b) \<\@1\> \# c`,
		{Style: adapter.Bold, Text: "**a"}:         `**\*\*a**`,
		{Style: adapter.Code, Text: "`a`"}:         "``\u200b`\u200ba`\u200b``",
		{Style: adapter.Block, Text: "a\n```\n*b"}: "```\na\n`\u200b`\u200b`\u200b\n*b\n```",
	} {
		got := markdown(adapter.Text{span})
		if got != want {
			t.Errorf("%+v gave %q", span, got)
		}
	}
}
