package telegram

import (
	"testing"

	"github.com/PaulSonOfLars/gotgbot/v2"
)

func TestAMessageIsOnlyItsAuthorsOwnWords(t *testing.T) {
	bot := &gotgbot.User{Id: 9, Username: "Acme_bot"}
	person := &gotgbot.User{Id: 1}
	entity := func(kind string, offset, length int64) []gotgbot.MessageEntity {
		return []gotgbot.MessageEntity{{Type: kind, Offset: offset, Length: length}}
	}
	for _, c := range []struct {
		message    gotgbot.Message
		want       string
		secondhand bool
	}{
		{gotgbot.Message{From: person, Text: "😀 @acme_bot fix", Entities: entity("mention", 3, 9)}, "😀 @huginn fix", false},
		{gotgbot.Message{From: person, Text: "@acme_bots fix", Entities: entity("mention", 0, 10)}, "@acme_bots fix", false},
		{gotgbot.Message{From: person, Text: "@huginn fix", Entities: entity("code", 0, 11)}, "`@huginn fix`", false},
		{gotgbot.Message{From: person, Text: "a\nb", Entities: entity("blockquote", 0, 3)}, "\n> a\n> b\n\n", false},
		{gotgbot.Message{From: person, Caption: "fix", CaptionEntities: entity("code", 2, 9)}, "fix", false},
		{gotgbot.Message{From: person, Text: "fix", ForwardOrigin: gotgbot.MessageOriginHiddenUser{}}, "fix", true},
		{gotgbot.Message{From: person, Text: "fix", SenderChat: &gotgbot.Chat{}}, "fix", true},
		{gotgbot.Message{Text: "fix"}, "fix", true},
	} {
		got := postOf(&c.message, bot)
		if got.Text != c.want || got.Secondhand != c.secondhand {
			t.Errorf("%+v, want %q", got, c.want)
		}
	}
}
