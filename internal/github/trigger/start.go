package trigger

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/text"
)

// Fill completes a task just before its run starts. If it returns a permit.Refusal, no run is made.
type Fill func(context.Context, *run.Task) error

// Start makes a run once the thread is free for it. A refusal becomes a reply, unless nobody asked for the task.
func (t *Trigger) Start(ctx context.Context, task run.Task, fill Fill) error {
	handled, err := t.Handled(ctx)
	if handled || err != nil {
		return err
	}
	err = t.Permit().CheckStart(ctx)
	if err != nil {
		return t.Explain(ctx, err)
	}
	if !task.Automatic {
		t.Acknowledge(ctx)
	}
	converses := permit.Converses(task.Loop)
	switch {
	case converses && t.Has(permit.Answering):
		return ErrAnswering
	case !converses && t.Has(permit.Busy):
		return ErrBusy
	}
	task.Repo = t.Repo
	task.Number = t.Thread.Number
	task.Title = t.Thread.Title
	task.At = t.At
	task.Worker = t.Settings.GrantFor(t.Repo.Name).Worker
	err = fill(ctx, &task)
	if task.Automatic && errors.As(err, new(permit.Refusal)) {
		return nil
	}
	if err != nil {
		return t.Explain(ctx, err)
	}
	err = t.addLinks(ctx, &task)
	if err != nil {
		return err
	}
	task.Dismissed, err = t.Store.Dismissals.List(ctx, t.Repo.ID)
	if err != nil {
		return err
	}
	id, err := t.Store.Journals.Start(ctx, t.RequestID, task, t.Masker)
	if err != nil {
		return err
	}
	t.Log.Info("started a run", "run", id, "loop", task.Loop, "repo", task.Repo.Name, "number", task.Number)
	return t.LoadRuns(ctx)
}

// FromThread is the Fill for a task that suits both an issue and a pull request.
func (t *Trigger) FromThread(ctx context.Context, task *run.Task) error {
	if t.Thread.IsPull {
		return t.FromPull(ctx, task)
	}
	return t.FromIssue(ctx, task)
}

// FromIssue is the Fill that gives a task the issue's posts, and a base to start from.
func (t *Trigger) FromIssue(ctx context.Context, task *run.Task) error {
	task.Base = cmp.Or(task.Base, t.Repo.DefaultBranch)
	err := t.addPosts(ctx, task)
	if err != nil {
		return err
	}
	said := task.Title + task.Request.Text
	for _, post := range task.Posts {
		said += text.Report(post.Text)
	}
	if strings.TrimSpace(said) == "" {
		return permit.Refuse(
			"This issue is empty. Say what goes wrong and what you expected, here or after the command.",
		)
	}
	return nil
}

// FromPull is the Fill that ties a task to the pull request's head, and to any earlier work of Huginn's on it.
func (t *Trigger) FromPull(ctx context.Context, task *run.Task) error {
	if !t.Thread.IsPull {
		return permit.Refuse("That command is for pull requests.")
	}
	pull, err := t.Thread.Pull(ctx)
	if err != nil {
		return err
	}
	if !pull.Open {
		return permit.Refuse("This pull request is closed.")
	}
	task.Base = pull.BaseRef
	task.Pull = &run.Pull{Head: pull.HeadSHA, Fork: pull.HeadRepositoryID != t.Repo.ID}
	earlier, err := t.OwnWork(ctx)
	if err != nil {
		return err
	}
	if earlier != nil {
		continueFrom(earlier, task)
		return nil
	}
	if task.Kind() == loop.KindVerify { // no model will read the posts
		return nil
	}
	return t.addPosts(ctx, task)
}

// continueFrom gives a task an earlier run's work, and all that writers asked of that run, which still holds.
func continueFrom(earlier *run.Run, task *run.Task) {
	task.Continues = new(earlier.PushedWork())
	task.Title = earlier.Task.Title
	task.Posts = earlier.Task.Posts
	task.Links = inheritLinks(earlier)
	for _, remark := range append([]run.Remark{{Post: earlier.Task.Request}}, earlier.Talk...) {
		if remark.Post.Text != "" {
			task.Posts = append(task.Posts, remark.Post)
		}
	}
}

func (t *Trigger) addPosts(ctx context.Context, task *run.Task) (err error) {
	if task.Automatic {
		task.Posts, err = t.Thread.Opening(ctx)
	} else {
		task.Posts, err = t.Thread.Posts(ctx, t.Event, task.At)
	}
	if err != nil {
		return err
	}
	if task.Kind() == loop.KindReview { // what an author says of their change is a claim to check, whoever they are
		task.Posts[0].Writer = false
	}
	return nil
}
