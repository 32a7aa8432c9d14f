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

func (s *showing) showReview(ctx context.Context) error {
	if s.Task.Kind() != loop.KindReview || s.Conclusion == nil || s.Conclusion.State != run.Done {
		return nil
	}
	// Unless someone asked, no news is told by the check alone.
	if s.Unshown() && (len(s.With(review.New)) > 0 || !s.Task.Automatic) {
		if err := s.postReview(ctx); err != nil {
			return err
		}
	}
	// A thread that stays open is no reason to call the review failed.
	if err := s.resolveThreads(ctx); api.Refusal(err) == "" {
		return err
	}
	return nil
}

func (s *showing) postReview(ctx context.Context) error {
	// A review whose comments are refused can be left behind without them, so each try looks first.
	for _, most := range []int{s.Settings.Review.MaxInline, 0} {
		earlier, err := s.findReview(ctx)
		if err != nil || earlier != 0 && most == s.Settings.Review.MaxInline {
			return err
		}
		inline, rest := s.Placed(most)
		body := api.Marker("review", s.ID) + "\n" + s.Review(rest)
		if earlier != 0 {
			_, _, err := s.repo.PullRequests.UpdateReview(ctx, s.repo.Owner, s.repo.Name, s.Task.Number, earlier, body)
			return err
		}
		request := &github.PullRequestReviewRequest{CommitID: &s.Work.Head, Event: new("COMMENT"), Body: &body}
		for _, finding := range inline {
			if credential.Find(finding.Suggestion) != nil { // one click would commit it with its mask
				finding.Suggestion = ""
			}
			comment := &github.DraftReviewComment{Path: &finding.Path, Line: &finding.Line, Side: new("RIGHT"), Body: new(api.Marker("finding", finding.ID) + "\n" + page.Inline(finding))}
			if finding.StartLine > 0 {
				comment.StartLine, comment.StartSide = &finding.StartLine, comment.Side
			}
			request.Comments = append(request.Comments, comment)
		}
		_, _, err = s.repo.PullRequests.CreateReview(ctx, s.repo.Owner, s.repo.Name, s.Task.Number, request)
		if api.Status(err) != http.StatusUnprocessableEntity || len(inline) == 0 {
			return err
		}
	}
	return nil
}

func (s *showing) findReview(ctx context.Context) (int64, error) {
	reviews, err := api.All(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return s.repo.PullRequests.ListReviews(ctx, s.repo.Owner, s.repo.Name, s.Task.Number, &page)
	})
	for _, posted := range reviews {
		if id, _ := s.repo.Marked(posted.GetUser().GetLogin(), posted.GetBody(), "review"); id == s.ID {
			return posted.GetID(), nil
		}
	}
	return 0, err
}

func (s *showing) resolveThreads(ctx context.Context) error {
	settled := slices.Concat(s.With(review.Fixed), s.With(review.Dismissed))
	if len(settled) == 0 {
		return nil
	}
	threads, err := s.repo.FindingThreads(ctx, s.Task.Number)
	for i := 0; err == nil && i < len(settled); i++ {
		if thread, open := threads[settled[i].ID]; open {
			err = s.repo.Resolve(ctx, thread)
		}
	}
	return err
}
