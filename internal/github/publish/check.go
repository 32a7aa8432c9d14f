package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/page"
)

func (u *update) showCheck(ctx context.Context) error {
	switch {
	case u.Task.Kind() == loop.KindReview:
		return u.putCheck(ctx, "check", u.review().Check())
	case u.Task.Kind() == loop.KindVerify:
		return u.putCheck(ctx, "check", u.ProofCheck())
	case u.Conclusion != nil && u.hasBranch() && (u.HasCommits() || u.Conclusion.State == run.Done):
		err := u.putCheck(ctx, "check", u.ProofCheck())
		if err != nil {
			return err
		}
		return u.showOwnReview(ctx)
	}
	return nil
}

// showOwnReview answers a required review check on Huginn's own commits, which no run of the review loop reads unasked.
func (u *update) showOwnReview(ctx context.Context) error {
	required, err := u.repo.RequiredChecks(ctx, u.Work.BaseBranch)
	if err != nil || !slices.Contains(required, page.ReviewName) {
		return err
	}
	return u.putCheck(ctx, "own review", u.review().OwnCheck())
}

// putCheck keeps a check on the run's head. A run has one of each kind there.
func (u *update) putCheck(ctx context.Context, kind string, check page.Check) error {
	options := github.CreateCheckRunOptions{
		Name:       check.Name,
		HeadSHA:    u.Work.Head,
		ExternalID: &u.ID,
		Status:     new("in_progress"),
		Output:     &github.CheckRunOutput{Title: &check.Title, Summary: &check.Summary},
	}
	if check.Conclusion != "" {
		options.Status = new("completed")
		options.Conclusion = &check.Conclusion
	}
	return u.put(ctx, post{
		name: u.ID + " " + kind + " " + u.Work.Head, content: fmt.Sprint(check), own: true,
		find: func() (int64, error) {
			checks, err := u.repo.CheckRuns(ctx, u.Work.Head, check.Name)
			i := slices.IndexFunc(checks, func(c *github.CheckRun) bool { return c.GetExternalID() == u.ID })
			if i >= 0 {
				return checks[i].GetID(), nil
			}
			return 0, err
		},
		create: func() (int64, error) {
			made, _, err := u.repo.Checks.CreateCheckRun(ctx, u.repo.Owner, u.repo.Name, options)
			return made.GetID(), err
		},
		edit: func(id int64) error {
			changes := github.UpdateCheckRunOptions{
				Name:       check.Name,
				Status:     options.Status,
				Conclusion: options.Conclusion,
				Output:     options.Output,
			}
			_, _, err := u.repo.Checks.UpdateCheckRun(ctx, u.repo.Owner, u.repo.Name, id, changes)
			return err
		},
	})
}
