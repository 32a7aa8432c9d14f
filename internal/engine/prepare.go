package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/branch"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

func resume(ctx context.Context, r *run.Run, repo *datadir.Repo) error {
	repo.Trust(r.Trusted, r.Settings)
	commits := []string{r.Trusted, r.Work.Base}
	if r.Withheld != nil {
		commits = append(commits, r.Withheld.Parent)
	} else if len(r.Packs) == 0 {
		commits = append(commits, r.Work.Head)
	}
	if r.Merge != nil {
		commits = append(commits, r.Merge.Base)
	}
	err := repo.Need(ctx, commits...)
	if errors.Is(err, gitops.ErrNoSuchRef) {
		return run.Setback{
			Cause:  run.Overtaken,
			Reason: "The commits that the run was working on are no longer in the repository.",
		}
	}
	for i := 0; err == nil && i < len(r.Packs); i++ {
		err = repo.Mirror.Unpack(ctx, r.Packs[i])
	}
	return err
}

// prepare pins what the run goes by, and finds whatever would stop it before a token is spent.
func (e *Engine) prepare(ctx context.Context, j *run.Journal, host stage.Host, repo *datadir.Repo) (err error) {
	var p run.Prepared
	err = findCommits(ctx, j.Task, repo, &p)
	if errors.Is(err, gitops.ErrNoSuchRef) {
		err = findRenamed(ctx, j, host.Tracker, repo, &p)
	}
	if err != nil {
		return err
	}
	trusted, err := repo.Mirror.Tree(p.Trusted)
	if err != nil {
		return err
	}
	var defaults config.Defaults
	if host.Defaults != nil {
		defaults, err = host.Defaults(ctx)
	}
	if err != nil {
		return err
	}
	p.Settings, err = project.Layers(settingsReader(j.Task, trusted), e.Settings.Run, defaults).Load()
	if err != nil {
		return run.Setback{
			Cause:  run.BadSettings,
			Reason: "The repository's settings cannot be used. Mend them on the default branch.",
			Output: err.Error(),
		}
	}
	repo.Trust(p.Trusted, p.Settings)
	p.Loop, err = e.findLoop(j.Task, trusted, defaults)
	if err != nil {
		return run.Setback{
			Cause:  run.BadSettings,
			Reason: "The loop " + j.Task.Loop + " cannot be used. Mend it on the default branch.",
			Output: err.Error(),
		}
	}
	if j.Task.Candidates > 1 && !p.Loop.Contests() {
		return run.Setback{
			Cause:  run.BadSettings,
			Reason: "The loop " + j.Task.Loop + " cannot try candidates: that takes a stage with check: candidates, and no human gate before the proof. Ask again without them.",
		}
	}
	if !slices.Contains(p.Loop.Given, loop.Change) {
		p.Since = ""
	}
	choice := recipeChoice{engine: e, run: j, host: host, repo: repo, trusted: trusted, prepared: p}
	p.Recipe, err = choice.choose(ctx)
	if err != nil {
		return err
	}
	if p.Recipe != nil {
		p.Settings = p.Recipe.AddTo(p.Settings)
		repo.Trust(p.Trusted, p.Settings)
	}
	p.Context, err = describe(ctx, repo, trusted, p)
	if err != nil {
		return err
	}
	if p.Loop.Speaks() {
		err = e.addGuidance(&p.Context, trusted)
		if err != nil {
			return err
		}
		p.Model = e.Models.Name()
		about := subject(ctx, j.Task, repo, p)
		e.remember(ctx, j.Task, about, trusted, &p)
		p.Context.Map, err = e.chart(ctx, j.Run, repo, p, about)
		if err != nil {
			e.log().Warn("the run goes on without a map of the repository", "run", j.ID, "error", err)
		}
	}
	p.Branch = j.Work.Branch
	if p.Loop.Commits() {
		err := chooseBranch(ctx, j, host, repo, &p)
		if err != nil {
			return err
		}
	}
	if p.Loop.Commits() || p.Loop.Producer(loop.Repro) != "" {
		notes, err := repo.Installer.Notes(ctx, p.Base)
		failed, ok := errors.AsType[*sandbox.SetupError](err)
		if ok {
			return setupSetback(repo, p.Trusted, failed)
		} else if err != nil {
			return err
		}
		p.Context.Notes = append(p.Context.Notes, notes...)
	}
	return j.Add(ctx, p)
}

// settingsReader reads the trusted commit, unless the task brings settings of its own.
func settingsReader(task run.Task, trusted *gitops.Tree) func(path string) ([]byte, error) {
	if task.SettingsFile == nil {
		return trusted.ReadFile
	}
	return func(path string) ([]byte, error) {
		if path != ".huginn/config.yml" {
			return nil, fs.ErrNotExist
		}
		return task.SettingsFile, nil
	}
}

// setupSetback says what failed, and ends with settings that are ready to paste and mend.
func setupSetback(repo *datadir.Repo, trusted string, failed *sandbox.SetupError) error {
	settings, err := repo.Prover().SettingsFor(trusted)
	if err != nil {
		return err
	}
	reason := "The set-up command `" + failed.Command + "` failed. It said: " + lang.FirstError(failed.Output)
	return run.Setback{Cause: run.Environment, Reason: reason, Output: failed.Output + "\n\n" + settings}
}

// findLoop takes the default branch's loop, or else the organisation's, or else Huginn's own. Its roles can only name
// models that the operator offers.
func (e *Engine) findLoop(task run.Task, trusted *gitops.Tree, defaults config.Defaults) (loop.Loop, error) {
	if task.Pinned != nil {
		return *task.Pinned, catalog.CheckModels(*task.Pinned, e.Settings.Model)
	}
	paths, err := trusted.Files()
	if err != nil {
		return loop.Loop{}, err
	}
	found, err := catalog.Catalog{Paths: paths, Read: trusted.ReadFile, Defaults: defaults}.Loop(task.Loop)
	if err != nil {
		return loop.Loop{}, err
	}
	return found, catalog.CheckModels(found, e.Settings.Model)
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// findCommits fetches the default branch, the base and the head in one go.
func findCommits(ctx context.Context, task run.Task, repo *datadir.Repo, p *run.Prepared) error {
	isUncommitted := func(name string) bool { return task.Uncommitted != nil && name == task.Uncommitted.Commit }
	ref := func(name string) string {
		if isUncommitted(name) { // the clone only has its parent
			return task.Uncommitted.Parent
		}
		if task.Local() && commitID.MatchString(name) {
			return name
		}
		return "refs/heads/" + name
	}
	refs := []string{ref(task.Repo.DefaultBranch), ref(task.Base)}
	switch {
	case task.Pull == nil:
	case task.Local():
		refs = append(refs, ref(task.Pull.Head))
	default: // a fork's branch may have any name, even that of one here
		refs = append(refs, fmt.Sprintf("refs/pull/%d/head", task.Number))
	}
	if task.Pull != nil && task.Pull.Into != "" {
		refs = append(refs, ref(task.Pull.Into))
	}
	commits, err := repo.Mirror.Fetch(ctx, repo.Remote, refs...)
	if err != nil {
		return err
	}
	if isUncommitted(task.Base) {
		commits[1] = task.Base
	}
	p.Trusted = commits[0]
	p.Base = commits[1]
	p.Head = commits[1]
	if task.Pull == nil {
		return nil
	}
	err = repo.Need(ctx, task.Pull.Head, task.Pull.QueuedOn)
	if errors.Is(err, gitops.ErrNoSuchRef) {
		return run.Setback{
			Cause:  run.Stopped,
			Reason: "The pull request no longer holds the commit that the run was for.",
		}
	} else if err != nil {
		return err
	}
	p.Head = task.Pull.Head
	switch {
	case task.Queued():
		p.Base = task.Pull.QueuedOn
	case !task.Pull.Offer:
		p.Base, err = repo.Mirror.MergeBase(ctx, p.Base, p.Head)
	case task.Pull.Into == "":
		p.Base = p.Head
	default:
		p.Base = p.Head
		p.Since, err = repo.Mirror.MergeBase(ctx, commits[len(commits)-1], p.Head)
	}
	if errors.Is(err, gitops.ErrUnrelated) {
		return run.Setback{
			Cause:  run.Refused,
			Reason: "The change and its base have no history in common.",
			Output: err.Error(),
		}
	}
	return err
}

// findRenamed is findCommits for a task whose branches are gone. They may have been renamed while it was queued.
func findRenamed(
	ctx context.Context,
	j *run.Journal,
	tracker branch.Tracker,
	repo *datadir.Repo,
	p *run.Prepared,
) (err error) {
	task := j.Task
	missing := run.Setback{
		Cause:  run.Refused,
		Reason: "The branch " + task.Base + " has no commits to work from: the repository is empty, or there is no such branch.",
	}
	if tracker == nil {
		return missing
	}
	task.Repo.DefaultBranch, err = tracker.Successor(ctx, j.Task.Repo.DefaultBranch)
	if err != nil {
		return err
	}
	task.Base = task.Repo.DefaultBranch
	if j.Task.Base != j.Task.Repo.DefaultBranch { // a name that someone has mistyped has no successor
		task.Base, err = tracker.Renamed(ctx, j.Task.Base)
	}
	if err != nil || task.Base == "" {
		return cmp.Or[error](err, missing)
	}
	err = findCommits(ctx, task, repo, p)
	if errors.Is(err, gitops.ErrNoSuchRef) {
		return missing
	}
	if err != nil || task.Base == j.Task.Base {
		return err
	}
	return j.Add(ctx, run.Redirected{BaseBranch: task.Base})
}

// chooseBranch keeps the branch of earlier runs, or finds a free name, and reads the rules for it.
func chooseBranch(
	ctx context.Context,
	j *run.Journal,
	host stage.Host,
	repo *datadir.Repo,
	p *run.Prepared,
) (err error) {
	if j.Task.Patches() {
		return nil
	}
	if p.Branch == "" || j.Task.Local() {
		existing, err := repo.Mirror.Branches(ctx, repo.Remote)
		if err != nil {
			return err
		}
		p.Branch = branch.NewName(j.Run, p.Loop.Name, existing)
	}
	if host.Rules != nil {
		p.Signed, err = host.Rules(ctx, p.Branch, j.Task.Base)
	}
	return err
}
