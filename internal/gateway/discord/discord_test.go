package discord

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"

	"github.com/bwmarrin/discordgo"

	"github.com/huginn-bot/huginn/internal/config"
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

func TestAMentionOfTheBotsOwnRoleIsOneOfTheBot(t *testing.T) {
	answers := map[string]string{
		"@me":     `{"id": "7"}`,
		"general": `{"id": "general", "guild_id": "1"}`,
		"roles":   `[{"id": "20", "tags": {"bot_id": "8"}}, {"id": "21", "tags": {"bot_id": "7"}}, {"id": "22"}]`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, answers[path.Base(r.URL.Path)])
	}))
	defer server.Close()
	message := &discordgo.Message{Content: "<@&21> fix, <@&20> <@&22>", MentionRoles: []string{"20", "21", "22"}}
	events, err := New(config.ChatService{APIURL: server.URL}).events(t.Context(), "general", message)
	if err != nil || events[0].Text != adapter.Name+" fix, <@&20> <@&22>" {
		t.Errorf("got %+v, %v", events, err)
	}
}
