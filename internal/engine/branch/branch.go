// Package branch commits a run's work and pushes it. It asks for approval where a push needs that, and never
// overwrites what people have pushed.
package branch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// The kinds of commit, which a subject's {type} stands for. They are those of Conventional Commits.
const (
	TestKind  = "test"
	ChoreKind = "chore"
)

const (
	// MaxSubject is the longest subject of a commit.
	MaxSubject = 72
	// MaxPatch is the largest diff that a comment can hold whole.
	MaxPatch = 50_000
)

// Author gives the name under which commits are made.
type Author func(ctx context.Context) (gitops.Author, error)

// Signer is Mirror.Push for a line of commits that the remote makes again, and signs.
// The branch moves once, to the last of them.
type Signer func(ctx context.Context, mirror *gitops.Mirror, branch, old string, commits []string) error

// Host is what a branch needs from the service that holds it, beyond git. Each part may be nil, but for Sign where only
// signed commits are taken.
type Host struct {
	Author  Author
	Sign    Signer
	Tracker Tracker
}

// Branch is the branch of one run.
type Branch struct {
	run  *run.Journal
	repo *datadir.Repo
	host Host
}

// New makes one.
func New(j *run.Journal, repo *datadir.Repo, host Host) *Branch {
	return &Branch{run: j, repo: repo, host: host}
}

// Land commits a tree and pushes it. It is recorded last: a second try makes the same commit, and finds it there.
func (b *Branch) Land(ctx context.Context, tree, kind string, record run.Commit) error {
	mirror := b.repo.Mirror
	changes, err := mirror.Changes(ctx, b.run.Work.Head, tree)
	if err != nil || len(changes) == 0 && b.run.Merge == nil {
		return err
	}
	var author gitops.Author
	if b.host.Author != nil {
		author, err = b.host.Author(ctx)
		if err != nil {
			return err
		}
	}
	commit := gitops.Commit{
		Tree:    tree,
		Parent:  b.run.Work.Head,
		Message: b.message(kind, record, author),
		Author:  author,
		Time:    b.run.Entry.Began,
	}
	if b.run.Merge != nil {
		commit.Merged = b.run.Merge.Base
	}
	err = b.RefuseSecrets(tree, changes)
	if err != nil {
		return err
	}
	record.Stage = b.run.Entry.Stage
	event := run.Committed{Commit: record, Red: kind == TestKind && b.run.Stage().Produces != loop.Regression}
	err = b.deliver(ctx, commit, &event)
	if err != nil {
		return err
	}
	return b.run.Add(ctx, event)
}

// deliver pushes a commit, or else keeps it in its event.
func (b *Branch) deliver(ctx context.Context, commit gitops.Commit, event *run.Committed) (err error) {
	if b.run.NeverPushes() {
		return b.keepLocal(ctx, commit, event)
	}
	event.Withheld, err = b.reasonsToWithhold(ctx, commit.Tree)
	if err != nil {
		return err
	} else if event.Withheld != nil {
		return b.keepLocal(ctx, commit, event)
	}
	event.Cleared, err = b.requireApproval(ctx, commit.Tree)
	if err != nil {
		return err
	}
	err = b.push(ctx, commit, event)
	if errors.Is(err, errRenamed) {
		return b.deliver(ctx, commit, event)
	}
	exposed, isExposed := errors.AsType[exposedError](err)
	if isExposed {
		event.Cleared = false
		event.Withheld = []string{exposed.reason}
		return b.keepLocal(ctx, commit, event)
	}
	return err
}

func (b *Branch) keepLocal(ctx context.Context, commit gitops.Commit, event *run.Committed) (err error) {
	event.Commit.ID, err = b.repo.Mirror.Commit(ctx, commit)
	if err != nil {
		return err
	}
	event.Pack, err = b.repo.Mirror.Pack(ctx, commit.Parent, event.Commit.ID)
	if err != nil || b.run.Name != "" {
		return err
	}
	patch, err := b.repo.Mirror.Diff(ctx, b.run.Work.Base, event.Commit.ID)
	if len(patch) <= MaxPatch && patch == text.Terminal(patch) {
		event.Patch = patch
	}
	return err
}

// message writes a commit's message in the repository's form.
func (b *Branch) message(kind string, commit run.Commit, author gitops.Author) string {
	subject := strings.NewReplacer("{subject}", markdown.Plain(commit.Subject), "{type}", kind, "{issue}", fmt.Sprint(b.run.Work.Issue)).
		Replace(b.run.Settings.Commit.Subject)
	trailers := "Huginn-Run: " + b.run.ID
	if commit.Phase > 0 {
		trailers += fmt.Sprintf("\nHuginn-Phase: %d/%d", commit.Phase, len(b.run.Work.Plan.Phases))
	}
	if b.run.Settings.Commit.SignOff {
		trailers += "\nSigned-off-by: " + author.String()
	}
	if strings.TrimSuffix(commit.Summary, ".") == commit.Subject || commit.Summary == "" {
		return subject + "\n\n" + trailers
	}
	return subject + "\n\n" + markdown.Plain(commit.Summary) + "\n\n" + trailers
}

// ChangeKind is the kind of a commit that holds the run's change.
func ChangeKind(r *run.Run) string {
	switch {
	case r.Work.Harmless || r.Merge != nil:
		return ChoreKind
	case r.Work.Criteria != nil || r.Work.Scaffold != "":
		return "feat"
	}
	return "fix"
}
