package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/project/setup"
)

// Host is the repository as the engine needs it.
func (r *Repo) Host(settings config.Operator) stage.Host {
	return stage.Host{
		Access:   func(ctx context.Context) (setup.Access, error) { return r.access(ctx, settings) },
		Defaults: func(ctx context.Context) (config.Defaults, error) { return r.Defaults(ctx, settings.Organisation) },
		Remote:   gitops.Remote{URL: r.repo.CloneURL, Token: r.gitToken},
		Author:   r.author,
		Rules:    r.rules,
		Sign:     r.sign,
		Tracker:  r,
	}
}

// author has the address by which GitHub shows a commit as the App's.
func (r *Repo) author(ctx context.Context) (gitops.Author, error) {
	r.app.mu.Lock()
	id := r.app.botID
	r.app.mu.Unlock()
	if id == 0 {
		user, _, err := r.Users.Get(ctx, url.PathEscape(r.Bot))
		if err != nil {
			return gitops.Author{}, fmt.Errorf("look up %s: %w", r.Bot, err)
		}
		r.app.mu.Lock()
		id = user.GetID()
		r.app.botID = user.GetID()
		r.app.mu.Unlock()
	}
	return gitops.Author{
		Name:  r.Bot,
		Email: fmt.Sprintf("%d+%s@users.noreply.%s", id, r.Bot, strings.TrimPrefix(r.BaseURL.Hostname(), "api.")),
	}, nil
}

// sign has GitHub make the commits again. It signs those that name no author.
func (r *Repo) sign(ctx context.Context, mirror *gitops.Mirror, branch, old string, commits []string) error {
	head, err := r.createCommits(ctx, mirror, commits)
	if err == nil {
		ref := &github.Reference{Ref: new("refs/heads/" + branch), Object: &github.GitObject{SHA: &head}}
		if old == "" {
			_, _, err = r.Git.CreateRef(ctx, r.Owner, r.Name, ref)
		} else {
			_, _, err = r.Git.UpdateRef(ctx, r.Owner, r.Name, ref, false)
		}
	}
	refusal := Refusal(err)
	switch {
	case strings.Contains(refusal, "fast forward"),
		strings.Contains(refusal, "already exists"),
		strings.Contains(refusal, "does not exist"):
		return gitops.ErrBranchMoved
	case refusal != "":
		return fmt.Errorf("%w: %s", gitops.ErrRejected, refusal)
	}
	return err
}

// createCommits makes a line of commits, each on top of the one before, and gives the last one's id.
func (r *Repo) createCommits(ctx context.Context, mirror *gitops.Mirror, ids []string) (head string, err error) {
	for _, id := range ids {
		commit, err := mirror.ReadCommit(id)
		if err != nil {
			return "", err
		}
		tree, err := r.createTree(ctx, mirror, commit.Parent, commit.Tree)
		if err != nil {
			return "", err
		} else if tree != commit.Tree {
			return "", run.Setback{
				Cause:  run.Refused,
				Reason: "The files that GitHub would sign are not those that Huginn made.",
			}
		}
		parents := []*github.Commit{{SHA: new(cmp.Or(head, commit.Parent))}}
		if commit.Merged != "" {
			parents = append(parents, &github.Commit{SHA: &commit.Merged})
		}
		wanted := &github.Commit{
			Message: new(strings.TrimSpace(commit.Message)),
			Tree:    &github.Tree{SHA: &tree},
			Parents: parents,
		}
		made, _, err := r.Git.CreateCommit(ctx, r.Owner, r.Name, wanted, nil)
		if err != nil {
			return "", err
		}
		head = made.GetSHA()
	}
	return head, nil
}

func (r *Repo) createTree(ctx context.Context, mirror *gitops.Mirror, parent, wanted string) (string, error) {
	before, err := mirror.Tree(parent)
	if err != nil {
		return "", err
	}
	after, err := mirror.Tree(wanted)
	if err != nil {
		return "", err
	}
	changes, err := mirror.Changes(ctx, parent, wanted)
	if err != nil || len(changes) == 0 {
		return wanted, err
	}
	var entries []*github.TreeEntry
	for _, change := range changes {
		// An entry without content deletes its path.
		entry := &github.TreeEntry{Path: &change.Path, Type: new("blob"), Mode: new("100644")}
		content, err := after.ReadFile(change.Path)
		if errors.Is(err, gitops.ErrTooLarge) {
			return "", run.Setback{
				Cause:  run.Refused,
				Reason: "The file " + change.Path + " is too large for a signed commit.",
			}
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if err == nil {
			blob, _, err := r.Git.CreateBlob(
				ctx,
				r.Owner,
				r.Name,
				&github.Blob{Content: new(base64.StdEncoding.EncodeToString(content)), Encoding: new("base64")},
			)
			if err != nil {
				return "", err
			}
			entry.SHA = blob.SHA
			entry.Mode = new(after.Mode(change.Path))
		}
		entries = append(entries, entry)
	}
	tree, _, err := r.Git.CreateTree(ctx, r.Owner, r.Name, before.ID(), entries)
	return tree.GetSHA(), err
}
