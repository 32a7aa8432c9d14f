package verb

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

var linkCode = regexp.MustCompile(`(?i)\blink\s+[a-z2-7]{6}-[a-z2-7]{6}\b`)

func holdsLinkCode(t *trigger.Trigger) bool { return linkCode.MatchString(t.Event.Comment.Body) }

// link lets a chat account act as the comment's author, in two steps.
//
// A stranger can get a code for any login, and talk its owner into posting it. So that code links nothing. It only has
// Huginn say whose account it is and what it would be allowed, beside a second code that nobody could know before.
func link(ctx context.Context, t *trigger.Trigger, words run.Post) error {
	code, _ := firstWord(words)
	accounts := t.Store.Gateway.Accounts
	request, err := accounts.Requested(ctx, words.Author, code)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return t.Reply(ctx, "I know no such code for your login, or it has expired. "+
			"To get one, send me `link "+words.Author+"` in a direct message in your chat.")
	case err != nil:
		return err
	}
	account := fmt.Sprintf("%s account %s, whose id is %s", request.Service, markdown.Code(request.Name),
		markdown.Code(request.Account))
	if code == request.Code && !request.Confirmed {
		return t.Reply(ctx, fmt.Sprintf("@%s **Is this your own account?** The %s, asks to act as you: "+
			"to start work, and to approve pushes, wherever you may write.\n\n"+
			"**If anyone gave you that code, or asked you to post it, stop here: the account is theirs.** "+
			"Only if you yourself have just sent me `link %[1]s` from that account, say %[3]s.",
			words.Author, account, t.Command("link "+request.Confirmation)))
	}
	if !request.Confirmed {
		err = accounts.Confirm(ctx, request, words.Author, t.Event.Sender.ID)
	}
	switch {
	case errors.Is(err, store.ErrLinked):
		return t.Reply(ctx, "I have linked nothing, since you have an account in "+request.Service+" already. "+
			"To change it, first say "+t.Command("unlink")+".")
	case err != nil:
		return err
	}
	return t.Reply(ctx, "The "+account+", now acts as you. "+t.Command("unlink")+" ends that.")
}

func unlink(ctx context.Context, t *trigger.Trigger, words run.Post) error {
	err := t.Store.Gateway.Accounts.UnlinkUser(ctx, words.Author, t.Event.Sender.ID)
	if err != nil {
		return err
	}
	return t.Reply(ctx, "No chat account acts as you now.")
}
