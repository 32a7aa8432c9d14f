package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

type variables struct {
	ID     string `json:"id,omitempty"`
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	Ref    string `json:"ref,omitempty"`
	After  string `json:"after,omitempty"`
}

func query[T any](ctx context.Context, r *Repo, document string, given variables) (data T, err error) {
	endpoint := "graphql"
	if strings.HasSuffix(r.BaseURL.Path, "/api/v3/") {
		endpoint = "../graphql"
	}
	request, err := r.NewRequest(http.MethodPost, endpoint, struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{document, given})
	if err != nil {
		return data, err
	}
	var answer struct {
		Data   T
		Errors []struct{ Type, Message string }
	}
	switch _, err := r.Do(ctx, request, &answer); {
	case err != nil || len(answer.Errors) == 0:
		return answer.Data, err
	case answer.Errors[0].Type == "RATE_LIMITED", answer.Errors[0].Type == "":
		return data, fmt.Errorf("GraphQL: %s", answer.Errors[0].Message)
	}
	return data, run.Setback{Cause: run.Refused, Reason: "GitHub refused: " + answer.Errors[0].Message}
}

// SetDraft makes a pull request a draft, or ready for review. REST can do neither.
func (r *Repo) SetDraft(ctx context.Context, nodeID string, draft bool) error {
	document := "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
	if draft {
		document = "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }"
	}
	_, err := query[struct{}](ctx, r, document, variables{ID: nodeID})
	return err
}

// FindingThreads maps the IDs of Huginn's findings on a pull request to their threads, unless those are resolved.
func (r *Repo) FindingThreads(ctx context.Context, number int) (map[string]string, error) {
	const document = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
			nodes { id isResolved comments(first: 1) { nodes { body author { login } } } }
			pageInfo { hasNextPage endCursor } } } } }`
	type comment struct {
		Body   string
		Author struct{ Login string }
	}
	type threads struct {
		Nodes []struct {
			ID         string
			IsResolved bool
			Comments   struct{ Nodes []comment }
		}
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
	}
	open, given := map[string]string{}, variables{Owner: r.Owner, Name: r.Name, Number: number}
	for more := true; more; {
		data, err := query[struct {
			Repository struct {
				PullRequest struct{ ReviewThreads threads }
			}
		}](ctx, r, document, given)
		if err != nil {
			return nil, err
		}
		page := data.Repository.PullRequest.ReviewThreads
		for _, thread := range page.Nodes {
			if thread.IsResolved || len(thread.Comments.Nodes) == 0 {
				continue
			}
			first := thread.Comments.Nodes[0] // GraphQL names a bot without its suffix
			id, found := r.Marked(first.Author.Login+"[bot]", first.Body, "finding")
			if found {
				open[id] = thread.ID
			}
		}
		more = page.PageInfo.HasNextPage
		given.After = page.PageInfo.EndCursor
	}
	return open, nil
}

// Resolve marks a review thread as resolved.
func (r *Repo) Resolve(ctx context.Context, thread string) error {
	_, err := query[struct{}](
		ctx,
		r,
		"mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }",
		variables{ID: thread},
	)
	return err
}
