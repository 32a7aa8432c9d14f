package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/page"
	"github.com/huginn-bot/huginn/internal/learn/memory"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/webhook"
)

var leadingThat = regexp.MustCompile(`^(?i:that)\s+`)

func (h *hearing) remember(ctx context.Context, words run.Post) error {
	fact, err := memory.New(store.ToldFact, h.Masker.Mask(leadingThat.ReplaceAllString(words.Text, "")), words.Author, fmt.Sprint("#", h.Thread.Number))
	if err != nil {
		return h.reply(ctx, "I kept nothing: "+err.Error()+".")
	}
	if settings, err := h.repo.Settings(ctx, h.Settings.Run); err != nil {
		return err
	} else if !settings.Memory.Enabled {
		return h.reply(ctx, "I kept nothing: `memory.enabled` is off in this repository's settings.")
	}
	if err := h.once(ctx, func() error { return h.Store.Knowledge.Remember(ctx, store.RepoOf(h.repository()), fact) }); err != nil {
		return err
	}
	return h.reply(ctx, "Remembered. "+h.command("forget "+fact.ID)+" takes it back.")
}

func (h *hearing) forget(ctx context.Context, words run.Post) error {
	repo, name := store.RepoOf(h.repository()).Key, strings.Trim(strings.ToLower(text.Line(words.Text, 200)), "`.")
	if err := h.once(ctx, func() error { return h.Store.Knowledge.Forget(ctx, repo, name) }); err == nil {
		return h.reply(ctx, "Forgotten: "+markdown.Code(name)+".")
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	// Words never delete by themselves, since the best match may be the wrong one.
	const most = 10
	facts, err := h.Store.Knowledge.SearchFacts(ctx, repo, name, most)
	if err == nil && len(facts) == 0 {
		facts, err = h.Store.Knowledge.Facts(ctx, repo, most)
	}
	if err != nil {
		return err
	}
	return h.reply(ctx, page.WhichToForget(h.Settings.GitHub.Handle, facts))
}

// once keeps a comment that is delivered again from undoing a later one.
func (h *hearing) once(ctx context.Context, do func() error) error {
	note := h.origin + " changed memory"
	if memo, err := h.Store.Memos.Get(ctx, note); err != nil || memo.ID != 0 {
		return err
	} else if err := do(); err != nil {
		return err
	}
	return h.Store.Memos.Set(ctx, note, store.Memo{ID: 1})
}

// learnFrom is told what became of the thread's pull request.
func (h *hearing) learnFrom(ctx context.Context, fate store.Fate) error {
	if fate != store.Merged {
		return nil
	}
	return h.Store.Pulls.LearnFrom(ctx, h.Repository.ID, h.Thread.Number)
}

// Merge reads a merged pull request, with what writers said on it.
func (in Intake) Merge(ctx context.Context, repo *api.Repo, number int) (memory.Merge, error) {
	pull, _, err := repo.PullRequests.Get(ctx, repo.Owner, repo.Name, number)
	if err != nil {
		return memory.Merge{}, err
	}
	head := pull.GetHead().GetSHA()
	merge := memory.Merge{Number: number, Base: pull.GetBase().GetSHA(), Head: head, Commit: cmp.Or(pull.GetMergeCommitSHA(), head), Into: pull.GetBase().GetRef()}
	remarks, err := remarksOn(ctx, repo, number)
	asked := map[string]bool{}
	for i := 0; err == nil && i < len(remarks); i++ {
		// What they told memory is there already, or has been forgotten.
		direct := slices.ContainsFunc(webhook.Commands(remarks[i].Text, in.Settings.GitHub.Handle, repo.Bot), func(c webhook.Command) bool {
			return c.Verb == "remember" || c.Verb == "forget"
		})
		if direct || remarks[i].Text == "" || !asked[remarks[i].Author] && len(asked) == maxLookups {
			continue
		}
		asked[remarks[i].Author] = true
		var writer bool
		if writer, err = repo.Writer(ctx, remarks[i].Author); writer {
			merge.Remarks = append(merge.Remarks, remarks[i])
		}
	}
	return merge, err
}

// remarksOn lists everybody's, those of reviews first.
func remarksOn(ctx context.Context, repo *api.Repo, number int) (remarks []memory.Remark, err error) {
	inline, inlineErr := repo.InlineComments(ctx, number)
	for _, c := range inline {
		remarks = append(remarks, memory.Remark{Author: c.GetUser().GetLogin(), Text: c.GetBody(), Path: c.GetPath(), Line: c.GetLine()})
	}
	reviews, reviewsErr := api.All(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return repo.PullRequests.ListReviews(ctx, repo.Owner, repo.Name, number, &page)
	})
	for _, r := range reviews {
		remarks = append(remarks, memory.Remark{Author: r.GetUser().GetLogin(), Text: r.GetBody()})
	}
	comments, err := repo.Comments(ctx, number)
	for _, c := range comments {
		remarks = append(remarks, memory.Remark{Author: c.GetUser().GetLogin(), Text: c.GetBody()})
	}
	return remarks, cmp.Or(inlineErr, reviewsErr, err)
}
