package intake

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/webhook"
)

var (
	// GitHub's Revert button writes the first two, and git the third.
	revertBody   = regexp.MustCompile(`(?im)^Reverts ([\w.-]+/[\w.-]+)?#(\d{1,9})\b`)
	revertBranch = regexp.MustCompile(`^revert-(\d{1,9})-huginn/`)
	revertCommit = regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]{7,64})\b`)
)

// maxReverts bounds the reverted commits that one event has GitHub asked about.
const maxReverts = 50

// noteReverts is called when a pull request closes, and on a push to the default branch.
func (h *hearing) noteReverts(ctx context.Context) error {
	find := h.revertedByPull
	if h.Name == webhook.Push {
		find = h.revertedByPush
	}
	pulls, err := find(ctx)
	for i := 0; err == nil && i < len(pulls); i++ {
		err = h.Store.Pulls.SetReverted(ctx, h.Repository.ID, pulls[i])
	}
	return err
}

// revertedByPull takes the word of a pull request that a writer has merged into the default branch.
func (h *hearing) revertedByPull(ctx context.Context) (pulls []int, err error) {
	if !h.Pull.Merged || h.Pull.BaseRef != h.Repository.DefaultBranch || h.Thread.Author.Login == h.repo.Bot {
		return nil, nil
	}
	named := func(digits string) {
		number, _ := strconv.Atoi(digits) // they are few enough
		pulls = append(pulls, number)
	}
	for _, match := range revertBody.FindAllStringSubmatch(h.Thread.Body, maxReverts) {
		if match[1] == "" || strings.EqualFold(match[1], h.Repository.FullName()) {
			named(match[2])
		}
	}
	if match := revertBranch.FindStringSubmatch(h.Pull.HeadRef); match != nil {
		named(match[1])
	}
	for _, match := range revertCommit.FindAllStringSubmatch(h.Thread.Body, maxReverts) {
		brought, err := h.pullsOf(ctx, match[1])
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, brought...)
	}
	return slices.DeleteFunc(pulls, func(pull int) bool { return pull == h.Thread.Number }), nil
}

// revertedByPush reads the commits' messages from the delivery, so that other pushes cost no request.
func (h *hearing) revertedByPush(ctx context.Context) (pulls []int, err error) {
	var push struct {
		Commits []struct{ ID, Message string }
	}
	_ = json.Unmarshal(h.payload, &push) // what cannot be read reverts nothing
	left := maxReverts
	for _, commit := range push.Commits {
		for _, match := range revertCommit.FindAllStringSubmatch(commit.Message, left) {
			left--
			brought, err := h.pullsOf(ctx, match[1])
			if err != nil {
				return nil, err
			}
			// A commit that was undone within its own pull request leaves that standing.
			own, err := h.pullsOf(ctx, commit.ID)
			if err != nil {
				return nil, err
			}
			pulls = append(pulls, slices.DeleteFunc(brought, func(pull int) bool { return slices.Contains(own, pull) })...)
		}
	}
	return pulls, nil
}

// pullsOf lists the merged pull requests that brought a commit, be it by merge, squash or rebase.
func (h *hearing) pullsOf(ctx context.Context, commit string) (numbers []int, err error) {
	pulls, _, err := h.repo.PullRequests.ListPullRequestsWithCommit(ctx, h.repo.Owner, h.repo.Name, commit, nil)
	if err != nil && api.Refusal(err) == "" { // a message may name a commit that is not there
		return nil, fmt.Errorf("find the pull request of %.12s: %w", commit, err)
	}
	for _, pull := range pulls {
		if pull.MergedAt != nil || pull.GetMerged() {
			numbers = append(numbers, pull.GetNumber())
		}
	}
	return numbers, nil
}
