package thread

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/page"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// Waive adds a neutral proof check to a commit, unless one with the same key is there.
func (c *Client) Waive(ctx context.Context, commit, key, author, reason string) error {
	checks, err := c.repo.CheckRuns(ctx, commit, page.ProofName)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(checks, func(check *github.CheckRun) bool { return check.GetExternalID() == key }) {
		return nil
	}
	summary := markdown.Fit(markdown.Limit, fmt.Sprintf("Nothing is proven of %.7s.", commit), markdown.Prose(reason))
	_, _, err = c.repo.Checks.CreateCheckRun(ctx, c.repo.Owner, c.repo.Name, github.CreateCheckRunOptions{
		Name:       page.ProofName,
		HeadSHA:    commit,
		ExternalID: &key,
		Status:     new("completed"),
		Conclusion: new("neutral"),
		Output:     &github.CheckRunOutput{Title: new("Waived by " + author), Summary: &summary},
	})
	return err
}

// CheckFailed reports whether a check of this name has failed on a commit.
func (c *Client) CheckFailed(ctx context.Context, commit, name string) (bool, error) {
	checks, err := c.repo.CheckRuns(ctx, commit, name)
	return slices.ContainsFunc(
		checks,
		func(check *github.CheckRun) bool { return check.GetConclusion() == "failure" },
	), err
}

// CheckLog is the job's log if the check is one of GitHub Actions, and otherwise what the check itself says.
func (c *Client) CheckLog(ctx context.Context, id int64) (string, error) {
	log, err := c.repo.JobLog(ctx, id)
	_, postponed := store.Postponed(err)
	if err == nil || postponed {
		return log, err
	}
	check, _, err := c.repo.Checks.GetCheckRun(ctx, c.repo.Owner, c.repo.Name, id)
	if err != nil && api.Refusal(err) == "" {
		return "", err
	}
	output := check.GetOutput()
	said := text.Cut(output.GetTitle()+"\n"+output.GetSummary()+"\n"+output.GetText(), 40_000)
	return cmp.Or(strings.TrimSpace(said), "Its log cannot be read."), nil
}
