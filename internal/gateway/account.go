package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

var (
	// accountCommand is a whole message, so that no sentence is taken for one.
	accountCommand = regexp.MustCompile(`(?i)^@huginn[\s,:]+(link|unlink|notify|/start)(?:\s+@?(\S+))?$`)
	gitHubLogin    = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,38}$`)
)

const howToLink = "Send me `link YOUR-GITHUB-LOGIN` in a direct message, and I will say what to do next."

// identify finds the author's account. It reports false if they are not linked.
func (r *request) identify(ctx context.Context) (linked bool, err error) {
	r.account, err = r.Store.Gateway.Accounts.Get(ctx, r.service.Name, r.event.Author.ID)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// identifyOrHint also tells an author who is not linked how to link. The hint's key is the same in every thread, so
// they get only one.
func (r *request) identifyOrHint(ctx context.Context) (linked bool, err error) {
	linked, err = r.identify(ctx)
	if linked || err != nil {
		return linked, err
	}
	hint := fromMarkdown("I only act for people who have linked their GitHub account. " + howToLink)
	return false, r.say(ctx, notice{
		key:  idOf(r.service.Name, r.event.Author.ID, "hint"),
		text: join(r.mention(r.event.Author.ID, r.event.Author.Name), hint),
	})
}

func (r *request) manageAccount(ctx context.Context, command, word string) error {
	identify := r.identifyOrHint
	if r.thread.Direct() {
		identify = r.identify
	}
	linked, err := identify(ctx)
	switch {
	case err != nil, !linked && !r.thread.Direct(): // a stranger must not be able to fill a channel with replies
		return err
	case command == "unlink":
		return r.unlink(ctx)
	case command == "notify" && linked:
		return r.notify(ctx, strings.ToLower(word))
	case linked:
		return r.reply(ctx, "This account acts as `"+r.account.Login+"`. `unlink` ends that.")
	case command == "link" && gitHubLogin.MatchString(word):
		return r.requestLink(ctx, word)
	}
	return r.reply(ctx, howToLink)
}

// requestLink gives a code that only works for one login. It proves this side, and links nothing yet.
func (r *request) requestLink(ctx context.Context, login string) error {
	code, err := r.Store.Gateway.Accounts.Request(ctx, store.ChatLink{
		Service:      r.service.Name,
		Account:      r.event.Author.ID,
		Name:         r.event.Author.Name,
		Login:        login,
		ThreadID:     r.thread.ID,
		EventID:      r.eventID,
		Code:         newCode(),
		Confirmation: newCode(),
	})
	if err != nil {
		return err
	}
	return r.reply(ctx, fmt.Sprintf("Within %.0f minutes, comment as `%s` on any issue of a repository where I am "+
		"installed and you may write:\n```\n@%s link %s\n```\nI will ask there whether the %s account `%s` is yours.",
		store.ChatLinkTime.Minutes(), login, r.Settings.GitHub.Handle, code, r.service.Name, r.event.Author.ID))
}

// newCode has the form that the verb link looks for.
func newCode() string {
	random := strings.ToLower(rand.Text())
	return random[:6] + "-" + random[6:12]
}

func (r *request) unlink(ctx context.Context) error {
	err := r.Store.Gateway.Accounts.Unlink(ctx, r.service.Name, r.event.Author.ID)
	if err != nil {
		return err
	}
	return r.reply(ctx, "This account now acts as nobody on GitHub.")
}

func (r *request) notify(ctx context.Context, choice string) error {
	said := "I will not tell you of the runs that you ask for on GitHub."
	switch {
	case choice == "off":
		r.account.NotifyThread = ""
	case choice == "on" && r.thread.Direct():
		r.account.NotifyThread = r.thread.ID
		said = "I will tell you here when a run that you ask for on GitHub needs you, or ends."
	default:
		return permit.Refuse("Send me `notify on` or `notify off` in a direct message.")
	}
	err := r.Store.Gateway.Accounts.Notify(ctx, r.account)
	if err != nil {
		return err
	}
	return r.reply(ctx, said)
}

// announceLinks tells the thread of the links that were asked for in it, and have been confirmed on GitHub.
func (c *conversation) announceLinks(ctx context.Context) error {
	links, err := c.Store.Gateway.Accounts.Confirmed(ctx, c.thread.ID)
	for i := 0; err == nil && i < len(links); i++ {
		said := "Your account now acts as `" + links[i].Login + "`, until you tell me `unlink`. " +
			"I will tell you here of the runs that you ask for on GitHub, unless you say `notify off`."
		err = c.say(ctx, notice{key: idOf(links[i].EventID, "linked"), text: fromMarkdown(said)})
	}
	return err
}
