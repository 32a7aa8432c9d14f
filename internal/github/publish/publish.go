// Package publish makes GitHub show a run as its journal has it.
//
// It compares what should be there with what is, and writes the difference, so doing it twice is harmless.
package publish

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/page"
	"github.com/huginn-bot/huginn/internal/store"
)

// Publisher shows runs.
type Publisher struct {
	Store  *store.Store
	App    *api.App
	Handle string
}

// showing is one pass over one run.
type showing struct {
	page.Page
	store *store.Store
	repo  *api.Repo
	// pull is the number of the run's pull request, once that is known.
	pull int
}

// Show brings GitHub up to date, and tells the run how that went.
func (p Publisher) Show(ctx context.Context, id string) error {
	r, err := p.Store.Journals.Load(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return p.Store.Locked(ctx, fmt.Sprintf("show %d#%d", r.Task.Repo.ID, r.Work.Issue), func(ctx context.Context) error {
		// It is read again under the lock, so that an older state never follows a newer one.
		r, err := p.Store.Journals.Load(ctx, id)
		if err != nil {
			return err
		}
		s := &showing{Page: page.Page{Run: r, Handle: p.Handle}, store: p.Store, pull: r.Pull}
		if s.repo, err = p.App.Repo(ctx, r.Task.Repo); err != nil {
			return err
		}
		trouble, err := s.show(ctx)
		if err != nil || !r.Unshown() && (trouble == "" || r.Conclusion != nil) {
			return err
		}
		return p.Store.Inbox.Tell(ctx, id, fmt.Sprint("shown ", r.Seq), run.Input{Shown: &run.Shown{Seq: r.Seq, Pull: s.pull, Trouble: trouble}})
	})
}

// show gives GitHub's reason if it refuses for good. An error is worth another try.
func (s *showing) show(ctx context.Context) (trouble string, err error) {
	for _, step := range []func(context.Context) error{s.showReview, s.showCheck, s.showPull, s.showReplies, s.showNotice} {
		if err := step(ctx); api.Refusal(err) != "" {
			trouble = cmp.Or(trouble, api.Refusal(err))
		} else if err != nil {
			return "", err
		}
	}
	switch err := s.showStatus(ctx, trouble); {
	case api.Refusal(err) == "":
		return trouble, err
	case s.Conclusion == nil || s.pull == 0:
		return cmp.Or(trouble, "Huginn cannot write on the thread. "+api.Refusal(err)), nil
	}
	return trouble, nil // the pull request shows the result
}

// superseded reports whether a newer run on a thread has taken something over.
func (s *showing) superseded(ctx context.Context, number int, takesOver func(store.Row) bool) (bool, error) {
	rows, err := s.store.Ledger.Thread(ctx, s.Task.Repo.ID, number)
	own := slices.IndexFunc(rows, func(row store.Row) bool { return row.ID == s.ID })
	return own > 0 && slices.ContainsFunc(rows[:own], takesOver), err
}

// post is something on GitHub that is made once and then edited.
type post struct {
	name, content string
	// own is set if no other run has a post by this name.
	own bool
	// find gives its id, or zero.
	find   func() (int64, error)
	create func() (int64, error)
	edit   func(id int64) error
}

// remembered is well within the time for which memos are kept.
const remembered = 24 * time.Hour

// put looks before it creates, since an earlier write may have landed behind an error.
func (s *showing) put(ctx context.Context, p post) error {
	name, digest := fmt.Sprintf("%d %s", s.Task.Repo.ID, p.name), fmt.Sprintf("%x", sha256.Sum256([]byte(p.content)))
	memo, err := s.store.Memos.Get(ctx, name)
	if err != nil || memo.Digest == digest {
		return err
	}
	if p.own && memo == (store.Memo{}) && time.Since(s.Began) < remembered {
		// Each try is noted before it is made, so without a note there is nothing to look for.
		if err := s.store.Memos.Set(ctx, name, store.Memo{Digest: "tried"}); err != nil {
			return err
		}
		p.find = func() (int64, error) { return 0, nil }
	}
	if memo.ID != 0 {
		if err = p.edit(memo.ID); api.Status(err) == http.StatusNotFound { // someone has deleted it
			memo.ID, err = 0, nil
		}
	}
	if memo.ID == 0 {
		if memo.ID, err = p.find(); err == nil && memo.ID != 0 {
			err = p.edit(memo.ID)
		} else if err == nil {
			memo.ID, err = p.create()
		}
	}
	if err != nil {
		return err
	}
	return s.store.Memos.Set(ctx, name, store.Memo{ID: memo.ID, Digest: digest})
}

// sharesStatus reports whether a kind of run uses its thread's one status comment.
func sharesStatus(loopName string, automatic bool) bool {
	kind := loop.KindOf(loopName)
	return kind != loop.KindAsk && kind != loop.KindReview && (!automatic || kind == loop.KindRevise)
}

func (s *showing) showStatus(ctx context.Context, trouble string) error {
	number, key := s.Task.Number, "thread"
	if !sharesStatus(s.Task.Loop, s.Task.Automatic) {
		// An answer keeps its place in the conversation. A review speaks for itself, unless it could not be made.
		key = s.ID
		waited := s.Wait != nil || slices.ContainsFunc(s.Talk, func(r run.Remark) bool { return r.Questions != nil })
		ended := s.Conclusion != nil && (s.Task.Kind() == loop.KindAsk || s.Conclusion.State != run.Done || trouble != "")
		if !waited && (!ended || s.Task.Automatic) {
			return nil
		}
	} else if old, err := s.superseded(ctx, number, func(row store.Row) bool { return row.Number == number && sharesStatus(row.Loop, row.Automatic) }); old || err != nil {
		return err
	}
	return s.comment(ctx, "status", key, s.Status(s.pull, trouble))
}

func (s *showing) showNotice(ctx context.Context) error {
	for _, notice := range s.Notices() {
		if err := s.comment(ctx, "notice", notice.Key, notice.Body); err != nil {
			return err
		}
	}
	return nil
}

// comment keeps one on the run's thread.
func (s *showing) comment(ctx context.Context, kind, key, body string) error {
	number, comment := s.Task.Number, &github.IssueComment{Body: new(api.Marker(kind, key) + "\n" + body)}
	return s.put(ctx, post{
		name: fmt.Sprintf("#%d %s %s", number, kind, key), content: *comment.Body,
		find: func() (int64, error) {
			comments, err := s.repo.Comments(ctx, number)
			for _, c := range comments {
				if found, _ := s.repo.Marked(c.GetUser().GetLogin(), c.GetBody(), kind); found == key {
					return c.GetID(), nil
				}
			}
			return 0, err
		},
		create: func() (int64, error) {
			made, _, err := s.repo.Issues.CreateComment(ctx, s.repo.Owner, s.repo.Name, number, comment)
			return made.GetID(), err
		},
		edit: func(id int64) error {
			_, _, err := s.repo.Issues.EditComment(ctx, s.repo.Owner, s.repo.Name, id, comment)
			return err
		},
	})
}

func (s *showing) showCheck(ctx context.Context) error {
	var check page.Check
	switch {
	case s.Task.Kind() == loop.KindReview:
		check = s.ReviewCheck()
	case s.Task.Kind() == loop.KindVerify, s.Conclusion != nil && s.hasBranch() && (s.HasCommits() || s.Conclusion.State == run.Done):
		check = s.ProofCheck()
	default:
		return nil
	}
	options := github.CreateCheckRunOptions{
		Name: check.Name, HeadSHA: s.Work.Head, ExternalID: &s.ID, Status: new("in_progress"), Output: &github.CheckRunOutput{Title: &check.Title, Summary: &check.Summary},
	}
	if check.Conclusion != "" {
		options.Status, options.Conclusion = new("completed"), &check.Conclusion
	}
	return s.put(ctx, post{
		name: s.ID + " check " + s.Work.Head, content: fmt.Sprint(check), own: true,
		find: func() (int64, error) {
			checks, err := s.repo.CheckRuns(ctx, s.Work.Head, check.Name)
			if i := slices.IndexFunc(checks, func(c *github.CheckRun) bool { return c.GetExternalID() == s.ID }); i >= 0 {
				return checks[i].GetID(), nil
			}
			return 0, err
		},
		create: func() (int64, error) {
			made, _, err := s.repo.Checks.CreateCheckRun(ctx, s.repo.Owner, s.repo.Name, options)
			return made.GetID(), err
		},
		edit: func(id int64) error {
			update := github.UpdateCheckRunOptions{Name: check.Name, Status: options.Status, Conclusion: options.Conclusion, Output: options.Output}
			_, _, err := s.repo.Checks.UpdateCheckRun(ctx, s.repo.Owner, s.repo.Name, id, update)
			return err
		},
	})
}

// hasBranch reports whether the run is about commits that Huginn has pushed.
func (s *showing) hasBranch() bool {
	return s.Work.Branch != "" && len(s.Work.Commits) > 0 && s.Withheld == nil
}
