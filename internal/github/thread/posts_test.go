package thread

import (
	"testing"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/webhook"
)

func TestWhichCommentsARunIsGiven(t *testing.T) {
	const bot, commandID = "huginn[bot]", 10
	at := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		id      int64
		author  string
		updated time.Duration
		// command is the body of the comment that asked for the run, as it was delivered.
		command, want string
	}{
		"an earlier comment":           {9, "ann", -time.Hour, "@huginn fix", "now"},
		"one that was edited since":    {9, "ann", time.Second, "@huginn fix", ""},
		"a later one in that second":   {11, "ann", 0, "@huginn fix", ""},
		"Huginn's own":                 {9, bot, -time.Hour, "@huginn fix", ""},
		"the bare command":             {commandID, "ann", 0, "/huginn fix", ""},
		"an edited command with a tip": {commandID, "ann", time.Hour, "See clamp.\n@huginn fix", "See clamp.\n@huginn fix"},
	} {
		comment := &github.IssueComment{
			ID:        &test.id,
			Body:      new("now"),
			User:      &github.User{Login: &test.author},
			UpdatedAt: &github.Timestamp{Time: at.Add(test.updated)},
		}
		event := webhook.Event{Name: webhook.IssueComment, Comment: webhook.Comment{ID: commandID, Body: test.command}}
		body, counts := bodyAt(comment, event, at, bot)
		if counts != (test.want != "") || counts && body != test.want {
			t.Errorf("%s: got %q and %t, want %q", name, body, counts, test.want)
		}
	}
}
