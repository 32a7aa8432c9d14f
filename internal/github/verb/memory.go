package verb

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/page"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/learn/memory"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

var leadingThat = regexp.MustCompile(`^(?i:that)\s+`)

func remember(ctx context.Context, t *trigger.Trigger, words run.Post) error {
	said := t.Masker.Mask(leadingThat.ReplaceAllString(words.Text, ""))
	fact, err := memory.New(store.ToldFact, said, words.Author, fmt.Sprint("#", t.Thread.Number))
	if err != nil {
		return t.Reply(ctx, "I kept nothing: "+err.Error()+".")
	}
	settings, err := t.GitHub.Settings(ctx, t.Settings)
	if err != nil {
		return err
	}
	if !settings.Memory.Enabled {
		return t.Reply(ctx, "I kept nothing: `memory.enabled` is off in this repository's settings.")
	}
	err = changeMemoryOnce(ctx, t, func() error { return t.Store.Knowledge.Remember(ctx, store.RepoOf(t.Repo), fact) })
	if err != nil {
		return err
	}
	return t.Reply(ctx, "Remembered. "+t.Command("forget "+fact.ID)+" takes it back.")
}

func forget(ctx context.Context, t *trigger.Trigger, words run.Post) error {
	repo := store.RepoOf(t.Repo).Key
	name := strings.Trim(strings.ToLower(text.Line(words.Text, 200)), "`.")
	err := changeMemoryOnce(ctx, t, func() error { return t.Store.Knowledge.Forget(ctx, repo, name) })
	if err == nil {
		return t.Reply(ctx, "Forgotten: "+markdown.Code(name)+".")
	}
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	// Only an id deletes, since the best match for other words may be the wrong fact.
	const most = 10
	facts, err := t.Store.Knowledge.SearchFacts(ctx, repo, name, most)
	if err == nil && len(facts) == 0 {
		facts, err = t.Store.Knowledge.Facts(ctx, repo, most)
	}
	if err != nil {
		return err
	}
	return t.Reply(ctx, page.WhichToForget(t.Settings.GitHub.Handle, facts))
}

// changeMemoryOnce keeps a comment that is delivered again from undoing a later one.
func changeMemoryOnce(ctx context.Context, t *trigger.Trigger, change func() error) error {
	note := t.RequestID + " changed memory"
	memo, err := t.Store.Memos.Get(ctx, note)
	if err != nil || memo.ID != 0 {
		return err
	}
	err = change()
	if err != nil {
		return err
	}
	return t.Store.Memos.Set(ctx, note, store.Memo{ID: 1})
}
