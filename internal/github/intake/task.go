package intake

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/webhook"
)

func (h *hearing) aboutIssue(ctx context.Context, task *run.Task) (complaint string, err error) {
	task.Base = cmp.Or(task.Base, h.Repository.DefaultBranch)
	if task.Posts, err = h.posts(ctx, task); err != nil {
		return "", err
	}
	said := task.Title + task.Request.Text
	for _, post := range task.Posts {
		said += text.Visible(post.Text)
	}
	if strings.TrimSpace(said) == "" {
		return "This issue is empty. Say what goes wrong and what you expected, here or after the command.", nil
	}
	return "", nil
}

// aboutPull ties a task to the pull request's head, and to Huginn's earlier work on it, if there is any.
func (h *hearing) aboutPull(ctx context.Context, task *run.Task) (complaint string, err error) {
	if !h.Thread.IsPull {
		return "That command is for pull requests.", nil
	}
	pull, err := h.pull(ctx)
	if err != nil {
		return "", err
	} else if pull.GetState() != "open" {
		return "This pull request is closed.", nil
	}
	task.Base = pull.GetBase().GetRef()
	task.Pull = &run.Pull{Head: pull.GetHead().GetSHA(), Fork: pull.GetHead().GetRepo().GetID() != h.Repository.ID}
	earlier, err := h.ownWork(ctx)
	switch {
	case err != nil:
		return "", err
	case earlier != nil:
		task.Continues, task.Title, task.Posts = new(earlier.PushedWork()), earlier.Task.Title, earlier.Task.Posts
		// What writers have asked for so far still holds.
		for _, remark := range append([]run.Remark{{Post: earlier.Task.Request}}, earlier.Talk...) {
			if remark.Post.Text != "" {
				task.Posts = append(task.Posts, remark.Post)
			}
		}
		return "", nil
	case task.Kind() == loop.KindVerify:
		return "", nil
	}
	if task.Posts, err = h.posts(ctx, task); err != nil {
		return "", err
	}
	linked, err := h.linkedIssue(ctx)
	task.Posts = append(task.Posts, linked...)
	return "", err
}

// pull asks for the thread's pull request as it is now.
func (h *hearing) pull(ctx context.Context) (pull *github.PullRequest, err error) {
	if h.current == nil || h.current.GetNumber() != h.Thread.Number {
		h.current, _, err = h.repo.PullRequests.Get(ctx, h.repo.Owner, h.repo.Name, h.Thread.Number)
	}
	return h.current, err
}

// ownWork is the latest run on the branch of the thread's pull request, if that is Huginn's own.
func (h *hearing) ownWork(ctx context.Context) (*run.Run, error) {
	return h.newest(ctx, func(row store.Row) bool { return row.Pull == h.Thread.Number && row.Branch != "" })
}

// maxLookups bounds the people whose permission is asked for. The words of any further ones are only data.
const maxLookups = 30

// posts are the thread as it stood when the task was given. A comment that was edited since is left out.
func (h *hearing) posts(ctx context.Context, task *run.Task) (posts []run.Post, err error) {
	posts = []run.Post{{Author: h.Thread.Author.Login, Text: h.Thread.Body}}
	var comments []*github.IssueComment
	if !task.Automatic {
		comments, err = h.repo.Comments(ctx, h.Thread.Number)
	}
	for _, comment := range comments {
		later := comment.GetUpdatedAt().After(task.At) || h.Name == webhook.IssueComment && comment.GetID() > h.Comment.ID
		if comment.GetID() == h.Comment.ID && strings.IndexAny(h.Comment.Body, "@/") == 0 {
			continue // the request holds all of it
		} else if comment.GetID() == h.Comment.ID {
			comment.Body = &h.Comment.Body
		} else if later || comment.GetUser().GetLogin() == h.repo.Bot {
			continue
		}
		posts = append(posts, run.Post{Author: comment.GetUser().GetLogin(), Text: text.Clean(comment.GetBody())})
	}
	asked := map[string]bool{}
	for i := 0; err == nil && i < len(posts); i++ {
		if asked[posts[i].Author] = true; len(asked) <= maxLookups {
			posts[i].Writer, err = h.repo.Writer(ctx, posts[i].Author)
		}
	}
	// What an author says of their change is a claim to check, whoever they are.
	posts[0].Writer = posts[0].Writer && task.Kind() != loop.KindReview
	return posts, err
}

var closingWords = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?):?\s+#(\d{1,9})\b`)

func (h *hearing) linkedIssue(ctx context.Context) ([]run.Post, error) {
	match := closingWords.FindStringSubmatch(text.Visible(h.Thread.Body))
	if match == nil {
		return nil, nil
	}
	number, _ := strconv.Atoi(match[1])
	issue, _, err := h.repo.Issues.Get(ctx, h.repo.Owner, h.repo.Name, number)
	if api.Refusal(err) != "" {
		return nil, nil
	}
	return []run.Post{{Author: "the linked issue #" + match[1], Text: text.Clean(issue.GetTitle() + "\n\n" + issue.GetBody())}}, err
}

// threads are a review's comments on lines, each with the conversation that it answers.
func (h *hearing) threads(ctx context.Context, review int64) (threads []run.Thread, err error) {
	comments, err := h.repo.InlineComments(ctx, h.Thread.Number)
	for _, comment := range comments {
		if comment.GetPullRequestReviewID() != review || comment.GetUser().GetLogin() != h.Sender.Login {
			continue
		}
		thread := run.Thread{
			ID: cmp.Or(comment.GetInReplyTo(), comment.GetID()), Path: comment.GetPath(), Line: cmp.Or(comment.GetLine(), comment.GetOriginalLine()),
			Post: run.Post{Author: h.Sender.Login, Writer: true, Text: text.Clean(comment.GetBody())},
		}
		if i := slices.IndexFunc(comments, func(c *github.PullRequestComment) bool { return c.GetID() == comment.GetInReplyTo() }); i >= 0 {
			thread.Answers = run.Post{Author: comments[i].GetUser().GetLogin(), Text: text.Clean(comments[i].GetBody())}
			thread.Answers.Writer, err = h.repo.Writer(ctx, thread.Answers.Author)
			if err != nil {
				return nil, err
			}
		}
		threads = append(threads, thread)
	}
	return threads, err
}
