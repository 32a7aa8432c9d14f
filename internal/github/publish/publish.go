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
	// Console is as in page.Page.
	Console string
}

// update is one pass that brings GitHub up to date with one run.
type update struct {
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
	return p.Store.Locked(
		ctx,
		fmt.Sprintf("show %d#%d", r.Task.Repo.ID, r.Work.Issue),
		func(ctx context.Context) error {
			// It is read again under the lock, so that an older state never follows a newer one.
			r, err := p.Store.Journals.Load(ctx, id)
			if err != nil {
				return err
			}
			u := &update{Page: page.Page{Run: r, Handle: p.Handle, Console: p.Console}, store: p.Store, pull: r.Pull}
			u.MissingLabel, err = p.Store.Queue.MissingLabel(ctx, id)
			if err != nil {
				return err
			}
			u.repo, err = p.App.Repo(ctx, r.Task.Repo)
			if err != nil {
				return err
			}
			trouble, err := u.show(ctx)
			if trouble != "" {
				trouble, err = u.showIfMoved(ctx, p.App, trouble)
			}
			if err != nil || !r.Unshown() && (trouble == "" || r.Conclusion != nil) {
				return err
			}
			return p.Store.Inbox.Tell(
				ctx,
				id,
				fmt.Sprint("shown ", r.Seq),
				run.Input{Shown: &run.Shown{Seq: r.Seq, Pull: u.pull, Trouble: trouble}},
			)
		},
	)
}

// show gives GitHub's reason if it refuses for good. An error is worth another try.
func (u *update) show(ctx context.Context) (trouble string, err error) {
	if u.Task.Kind() == loop.KindRoute && u.MissingLabel == "" { // what follows from it speaks for it
		return "", nil
	}
	steps := []func(context.Context) error{
		u.showReview,
		u.showCheck,
		u.showPull,
		u.showReplies,
		u.showAnswer,
	}
	for _, step := range steps {
		err := step(ctx)
		if api.Refusal(err) != "" {
			trouble = cmp.Or(trouble, api.Refusal(err))
		} else if err != nil {
			return "", err
		}
	}
	err = u.showStatus(ctx, trouble)
	if err == nil { // notices come last, since the status points down to them
		err = u.showNotices(ctx, trouble)
	}
	switch {
	case api.Refusal(err) == "":
		return trouble, err
	case u.Conclusion == nil || u.pull == 0:
		return cmp.Or(trouble, "Huginn cannot write on the thread. "+api.Refusal(err)), nil
	}
	return trouble, nil // the pull request shows the result
}

// showIfMoved tries again if GitHub may only have refused because the repository has a new name or owner.
func (u *update) showIfMoved(ctx context.Context, app *api.App, trouble string) (string, error) {
	now, err := app.Locate(ctx, u.Task.Repo)
	if err != nil || now.SameAs(u.repo) {
		return trouble, err
	}
	u.repo = now
	return u.show(ctx)
}

// superseded reports whether a newer run on a thread has taken something over.
func (u *update) superseded(ctx context.Context, number int, takesOver func(store.Row) bool) (bool, error) {
	rows, err := u.store.Ledger.Thread(ctx, u.Task.Repo.ID, number)
	own := slices.IndexFunc(rows, func(row store.Row) bool { return row.ID == u.ID })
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
func (u *update) put(ctx context.Context, p post) error {
	name, digest := fmt.Sprintf("%d %s", u.Task.Repo.ID, p.name), fmt.Sprintf("%x", sha256.Sum256([]byte(p.content)))
	memo, err := u.store.Memos.Get(ctx, name)
	if err != nil || memo.Digest == digest {
		return err
	}
	if p.own && memo == (store.Memo{}) && time.Since(u.Began) < remembered {
		// Each try is noted before it is made, so without a note there is nothing to look for.
		err := u.store.Memos.Set(ctx, name, store.Memo{Digest: "tried"})
		if err != nil {
			return err
		}
		p.find = func() (int64, error) { return 0, nil }
	}
	if memo.ID != 0 {
		err = p.edit(memo.ID)
		if api.Status(err) == http.StatusNotFound { // someone has deleted it
			memo.ID = 0
			err = nil
		}
	}
	if memo.ID == 0 {
		memo.ID, err = p.find()
		if err == nil && memo.ID != 0 {
			err = p.edit(memo.ID)
		} else if err == nil {
			memo.ID, err = p.create()
		}
	}
	if err != nil {
		return err
	}
	return u.store.Memos.Set(ctx, name, store.Memo{ID: memo.ID, Digest: digest})
}

// hasStatus reports whether a kind of run has a status comment. An answer, a review and a reproduction speak for
// themselves.
func hasStatus(loopName string, automatic bool) bool {
	kind := loop.KindOf(loopName)
	silent := kind.OnlyReads() && kind != loop.KindVerify
	return !silent && (!automatic || kind.WritesCode())
}

func (u *update) showStatus(ctx context.Context, trouble string) error {
	if !hasStatus(u.Task.Loop, u.Task.Automatic) {
		return nil
	}
	// A pull request's first status may be far above, where nobody would see how their sentence was understood.
	// A sentence in a thread gets its reply there.
	if u.Task.Request.ReadAs != "" && u.Task.Pull != nil && !u.Task.AskedInThread() {
		return u.comment(ctx, "status", u.ID, u.StatusComment(u.pull, trouble))
	}
	number := u.Task.Number
	old, err := u.superseded(ctx, number, func(row store.Row) bool {
		return row.Number == number && hasStatus(row.Loop, row.Automatic)
	})
	if old || err != nil {
		return err
	}
	return u.comment(ctx, "status", "thread", u.StatusComment(u.pull, trouble))
}

func (u *update) showNotices(ctx context.Context, trouble string) error {
	if u.Conclusion != nil && !u.Unshown() { // an end is announced when it happens, or never
		return nil
	}
	notices := u.Notices(trouble)
	if u.MissingLabel != "" && !u.Task.Automatic && !hasStatus(u.Task.Loop, false) {
		notices = append(notices, u.NoWorkerNotice())
	}
	for _, notice := range notices {
		err := u.comment(ctx, "notice", notice.Key, notice.Body)
		if err != nil {
			return err
		}
	}
	return nil
}

// comment keeps one on the run's thread.
func (u *update) comment(ctx context.Context, kind, key, body string) error {
	number, comment := u.Task.Number, &github.IssueComment{Body: new(api.Marker(kind, key) + "\n" + body)}
	return u.put(ctx, post{
		name: fmt.Sprintf("#%d %s %s", number, kind, key), content: *comment.Body,
		find: func() (int64, error) {
			comments, err := u.repo.Comments(ctx, number)
			for _, c := range comments {
				found, _ := u.repo.Marked(c.GetUser().GetLogin(), c.GetBody(), kind)
				if found == key {
					return c.GetID(), nil
				}
			}
			return 0, err
		},
		create: func() (int64, error) {
			made, _, err := u.repo.Issues.CreateComment(ctx, u.repo.Owner, u.repo.Name, number, comment)
			return made.GetID(), err
		},
		edit: func(id int64) error {
			_, _, err := u.repo.Issues.EditComment(ctx, u.repo.Owner, u.repo.Name, id, comment)
			return err
		},
	})
}

// hasBranch reports whether the run is about commits that Huginn has pushed.
func (u *update) hasBranch() bool {
	return u.Work.Branch != "" && len(u.Work.Commits) > 0 && u.Withheld == nil
}
