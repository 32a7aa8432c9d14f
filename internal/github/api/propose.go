package api

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

// The names of Huginn's branches that belong to no run start with one of these. The second is for a repository with a
// branch named huginn, beside which git can hold no huginn/….
const (
	proposalPrefix      = "huginn/loops/"
	otherProposalPrefix = "huginn-loops/"
)

// IsProposal reports whether one of Huginn's branches holds a proposal.
func IsProposal(branch string) bool {
	return strings.HasPrefix(branch, proposalPrefix) || strings.HasPrefix(branch, otherProposalPrefix)
}

// Proposal is a new content for one file, which people may merge.
type Proposal struct {
	// Name tells it from other proposals, and ends its branch's name.
	Name        string
	Path        string
	Content     []byte
	Title, Body string
}

// Propose opens a pull request for what draft gives. Draft is called once the branch's start is fixed,
// so whatever is pushed meanwhile makes a conflict, and is not undone. A proposal that has had a pull request gets no
// second.
func (r *Repo) Propose(ctx context.Context, draft func() (Proposal, error)) (told string, err error) {
	base, _, err := r.Git.GetRef(ctx, r.Owner, r.Name, "heads/"+r.repo.DefaultBranch)
	if err != nil {
		return "", fmt.Errorf("read the branch %s: %w", r.repo.DefaultBranch, err)
	}
	p, err := draft()
	if err != nil {
		return "", err
	}
	blocker, err := r.Renamed(ctx, "huginn")
	if err != nil {
		return "", err
	}
	branch := proposalPrefix + p.Name
	if blocker == "huginn" {
		branch = otherProposalPrefix + p.Name
	}
	earlier, _, err := r.PullRequests.List(
		ctx,
		r.Owner,
		r.Name,
		&github.PullRequestListOptions{State: "all", Head: r.Owner + ":" + branch},
	)
	if err != nil {
		return "", fmt.Errorf("look for a pull request from %s: %w", branch, err)
	} else if len(earlier) > 0 {
		return fmt.Sprintf(
			"This was proposed before, in %s#%d, which is %s.",
			r.repo.Name,
			earlier[0].GetNumber(),
			earlier[0].GetState(),
		), nil
	}
	err = r.branchOff(ctx, base.GetObject().GetSHA(), branch, p)
	if err != nil {
		return "", fmt.Errorf("make the branch %s: %w", branch, err)
	}
	pull, _, err := r.PullRequests.Create(
		ctx,
		r.Owner,
		r.Name,
		&github.NewPullRequest{Title: &p.Title, Body: &p.Body, Head: &branch, Base: &r.repo.DefaultBranch},
	)
	if err != nil {
		return "", fmt.Errorf("open a pull request from %s: %w", branch, err)
	}
	return fmt.Sprintf(
		"Opened %s#%d. Nothing changes until it is merged. %s",
		r.repo.Name,
		pull.GetNumber(),
		pull.GetHTMLURL(),
	), nil
}

// branchOff makes the branch with one commit. One that an earlier try has left is kept if it holds the same files.
func (r *Repo) branchOff(ctx context.Context, base, branch string, p Proposal) error {
	parent, _, err := r.Git.GetCommit(ctx, r.Owner, r.Name, base)
	if err != nil {
		return err
	}
	blob, _, err := r.Git.CreateBlob(
		ctx,
		r.Owner,
		r.Name,
		&github.Blob{Content: new(base64.StdEncoding.EncodeToString(p.Content)), Encoding: new("base64")},
	)
	if err != nil {
		return err
	}
	tree, _, err := r.Git.CreateTree(
		ctx,
		r.Owner,
		r.Name,
		parent.GetTree().GetSHA(),
		[]*github.TreeEntry{{Path: &p.Path, Type: new("blob"), Mode: new("100644"), SHA: blob.SHA}},
	)
	if err != nil {
		return err
	}
	left, _, err := r.Git.GetRef(ctx, r.Owner, r.Name, "heads/"+branch)
	if err == nil {
		tip, _, err := r.Git.GetCommit(ctx, r.Owner, r.Name, left.GetObject().GetSHA())
		if err == nil && tip.GetTree().GetSHA() != tree.GetSHA() {
			err = fmt.Errorf("it exists in %s, and holds something else; delete it first", r.repo.Name)
		}
		return err
	} else if Status(err) != http.StatusNotFound {
		return err
	}
	made, _, err := r.Git.CreateCommit(
		ctx,
		r.Owner,
		r.Name,
		&github.Commit{Message: &p.Title, Tree: &github.Tree{SHA: tree.SHA}, Parents: []*github.Commit{{SHA: &base}}},
		nil,
	)
	if err == nil {
		_, _, err = r.Git.CreateRef(
			ctx,
			r.Owner,
			r.Name,
			&github.Reference{Ref: new("refs/heads/" + branch), Object: &github.GitObject{SHA: made.SHA}},
		)
	}
	return err
}
