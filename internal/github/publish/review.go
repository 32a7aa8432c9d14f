package publish

import (
	"context"
	"net/http"
	"slices"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/page"
	"github.com/huginn-bot/huginn/internal/text/credential"
	"github.com/huginn-bot/huginn/review"
)

func (u *update) review() page.Review { return page.Review{Page: u.Page} }

func (u *update) showReview(ctx context.Context) error {
	if u.Task.Kind() != loop.KindReview || u.Conclusion == nil || u.Conclusion.State != run.Done {
		return nil
	}
	// Unless someone asked, no news is told by the check alone.
	if u.Unshown() && (len(u.review().With(review.New)) > 0 || !u.Task.Automatic) {
		err := u.postReview(ctx)
		if err != nil {
			return err
		}
	}
	// A thread that stays open is no reason to call the review failed.
	err := u.resolveThreads(ctx)
	if api.Refusal(err) == "" {
		return err
	}
	return nil
}

func (u *update) postReview(ctx context.Context) error {
	// A review whose comments are refused can be left behind without them, so each try looks first.
	for _, most := range []int{u.Settings.Review.MaxInline, 0} {
		earlier, err := u.findReview(ctx)
		if err != nil || earlier != 0 && most == u.Settings.Review.MaxInline {
			return err
		}
		inline, rest := u.review().Placed(most)
		body := api.Marker("review", u.ID) + "\n" + u.review().Body(rest)
		if earlier != 0 {
			_, _, err := u.repo.PullRequests.UpdateReview(ctx, u.repo.Owner, u.repo.Name, u.Task.Number, earlier, body)
			return err
		}
		request := &github.PullRequestReviewRequest{CommitID: &u.Work.Head, Event: new("COMMENT"), Body: &body}
		for _, finding := range inline {
			if credential.Find(finding.Suggestion) != nil { // one click would commit it with its mask
				finding.Suggestion = ""
			}
			comment := &github.DraftReviewComment{
				Path: &finding.Path,
				Line: &finding.Line,
				Side: new("RIGHT"),
				Body: new(api.Marker("finding", finding.ID) + "\n" + u.review().Inline(finding)),
			}
			if finding.StartLine > 0 {
				comment.StartLine = &finding.StartLine
				comment.StartSide = comment.Side
			}
			request.Comments = append(request.Comments, comment)
		}
		_, _, err = u.repo.PullRequests.CreateReview(ctx, u.repo.Owner, u.repo.Name, u.Task.Number, request)
		if api.Status(err) != http.StatusUnprocessableEntity || len(inline) == 0 {
			return err
		}
	}
	return nil
}

func (u *update) findReview(ctx context.Context) (int64, error) {
	reviews, err := api.All(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return u.repo.PullRequests.ListReviews(ctx, u.repo.Owner, u.repo.Name, u.Task.Number, &page)
	})
	for _, posted := range reviews {
		id, _ := u.repo.Marked(posted.GetUser().GetLogin(), posted.GetBody(), "review")
		if id == u.ID {
			return posted.GetID(), nil
		}
	}
	return 0, err
}

func (u *update) resolveThreads(ctx context.Context) error {
	settled := slices.Concat(u.review().With(review.Fixed), u.review().With(review.Dismissed))
	if len(settled) == 0 {
		return nil
	}
	threads, err := u.repo.FindingThreads(ctx, u.Task.Number)
	for i := 0; err == nil && i < len(settled); i++ {
		thread, open := threads[settled[i].ID]
		if open {
			err = u.repo.Resolve(ctx, thread)
		}
	}
	return err
}
