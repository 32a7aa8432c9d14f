package hook

import (
	"cmp"
	"context"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

// extent is what sort of code a change holds.
type extent int

const (
	nothing extent = iota
	onlyTests
	source
)

// watch follows one session of an agent in a clone.
type watch struct {
	repo    *datadir.Repo
	clone   gitops.Clone
	id      string
	session datadir.AgentSession
}

// look takes a snapshot of the work tree, and reports whether code has changed since the session's last look.
// It notes this look at once, so a proof that the agent cuts short is not started again for the same files.
func (w *watch) look(ctx context.Context, hidden []string) (changed bool, err error) {
	now, err := worktree.TakeSnapshot(ctx, w.clone, w.repo.Mirror, hidden)
	if err != nil {
		return false, err
	}
	last := w.session.Last
	w.session = datadir.AgentSession{Start: cmp.Or(w.session.Start, now.Head), Last: now.Commit}
	err = w.save()
	if err != nil || !w.repo.Mirror.Has(last) {
		return true, err
	}
	since, err := extentOf(ctx, w.repo.Mirror, last, now.Commit)
	return since != nothing, err
}

func (w *watch) save() error { return w.repo.SaveAgentSession(w.id, w.session) }

// base gives what the work is to be proven against, and the sort of code that differs from it.
func (w *watch) base(ctx context.Context, change terminal.Change) (string, extent, error) {
	name, err := terminal.BaseOf(ctx, w.clone, change)
	if err != nil {
		return "", nothing, err
	}
	base, err := w.clone.Resolve(ctx, name)
	if err == nil {
		err = w.repo.Need(ctx, base)
	}
	if err != nil {
		return "", nothing, err
	}
	mirror := w.repo.Mirror
	fork, err := mirror.MergeBase(ctx, base, w.session.Last)
	if err != nil {
		return "", nothing, err
	}
	// An agent that commits to the default branch takes that along. What it only pulled is no work of its own.
	start := w.session.Start
	if change.Base == "" && start != fork && mirror.Descends(ctx, fork, start) && w.clone.MadeHere(ctx, fork) {
		name = start
		fork = start
	}
	changed, err := extentOf(ctx, mirror, fork, w.session.Last)
	return name, changed, err
}

func extentOf(ctx context.Context, mirror *gitops.Mirror, from, to string) (extent, error) {
	changes, err := mirror.Changes(ctx, from, to)
	code := slices.DeleteFunc(datadir.PathsOf(changes), func(path string) bool {
		return !scope.IsProgram(path) || run.ForPeopleOnly(path) || project.IsLockfile(path)
	})
	switch {
	case slices.ContainsFunc(code, func(path string) bool { return project.Classify(path) == project.Source }):
		return source, err
	case slices.ContainsFunc(code, func(path string) bool { return project.Classify(path).OfTests() }):
		return onlyTests, err
	}
	return nothing, err
}
