package engine

import (
	"context"
	"errors"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/conversation"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/environment"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Recipes keeps one recipe for each repository that needs one.
type Recipes interface {
	// KeptRecipe is nil if there is none.
	KeptRecipe(ctx context.Context, repo run.Repo) (*run.Recipe, error)
	KeepRecipe(ctx context.Context, repo run.Repo, recipe run.Recipe) error
	// DropRecipe does nothing if another recipe has taken this one's place.
	DropRecipe(ctx context.Context, repo run.Repo, recipe run.Recipe) error
}

// recipeChoice decides which recipe one run goes by.
type recipeChoice struct {
	engine  *Engine
	run     *run.Journal
	host    stage.Host
	repo    *datadir.Repo
	trusted *gitops.Tree
	// prepared holds the loop, and the default branch's commit and own settings.
	prepared run.Prepared
}

// choose gives the repository's kept recipe, or one that the environment stage finds, or nil.
// It leaves c.repo with the repository's own settings.
func (c recipeChoice) choose(ctx context.Context) (*run.Recipe, error) {
	j := c.run
	if !run.TakesRecipe(c.prepared.Settings) {
		if j.Searching() { // the settings were written while the run rested
			return nil, j.Add(ctx, run.Left{Ending: loop.Halted})
		}
		return nil, nil
	}
	if j.Search == nil {
		kept := c.kept(ctx)
		works, err := c.stillWorks(ctx, kept)
		if works || err != nil {
			return kept, err
		}
		err = c.beginSearchIfNeeded(ctx, kept)
		if err != nil || j.Search == nil {
			return nil, err
		}
	}
	models := conversation.NewModels(j, c.engine.Models, c.host.Allowance)
	policy := conversation.NewPolicy(j, models, c.engine.Settings.Sandbox)
	err := environment.Search(ctx, j, c.repo, models, policy)
	if err != nil {
		return nil, err
	}
	if j.Search.Found != nil && c.engine.Experience != nil {
		c.warn(c.engine.Experience.KeepRecipe(ctx, j.Task.Repo, *j.Search.Found))
	}
	return j.Search.Found, nil
}

func (c recipeChoice) kept(ctx context.Context) *run.Recipe {
	if c.engine.Experience == nil {
		return nil
	}
	kept, err := c.engine.Experience.KeptRecipe(ctx, c.run.Task.Repo)
	c.warn(err)
	return kept
}

func (c recipeChoice) warn(err error) {
	if err != nil {
		c.engine.log().Warn("the repository's recipe could not be read or stored", "run", c.run.ID, "error", err)
	}
}

// stillWorks checks a kept recipe on the default branch, and drops it if no test passes with it.
// A loop that proves nothing does not wait for that.
func (c recipeChoice) stillWorks(ctx context.Context, kept *run.Recipe) (bool, error) {
	if kept == nil || !c.prepared.Loop.NeedsTests() {
		return kept != nil, nil
	}
	trial := c.repo.Apart("kept-recipe")
	trial.Trust(c.prepared.Trusted, kept.AddTo(c.prepared.Settings))
	found, err := trial.Prover().AnyPasses(ctx, c.prepared.Trusted)
	if err == nil && !found.Ready {
		c.repo.SetTestsPassed(false)
		c.warn(c.engine.Experience.DropRecipe(ctx, c.run.Task.Repo, *kept))
	}
	return found.Ready, err
}

// beginSearchIfNeeded records what keeps the tests from running, if anything does and there is a model to mend it.
func (c recipeChoice) beginSearchIfNeeded(ctx context.Context, dropped *run.Recipe) error {
	p := c.prepared
	if !p.Loop.NeedsTests() || !p.Loop.Speaks() || p.Loop.Producer(loop.Project) != "" {
		return nil
	}
	hasTests, err := c.repo.Prover().HasTests(p.Trusted)
	if err != nil || !hasTests {
		return err
	}
	found, err := c.readiness(ctx)
	if err != nil || found.Ready {
		return err
	}
	defaultBranch := run.Prepared{Settings: p.Settings, Trusted: p.Trusted, Base: p.Trusted, Head: p.Trusted}
	described, err := describe(ctx, c.repo, c.trusted, defaultBranch)
	if err == nil {
		err = c.engine.addGuidance(&described, c.trusted)
	}
	if err != nil {
		return err
	}
	return c.run.Add(ctx, run.SearchBegan{
		Obstacle: run.Setback{Cause: run.Environment, Reason: found.Reason, Output: found.Output},
		Dropped:  dropped, Context: described, Settings: p.Settings, Model: c.engine.Models.Name(),
	})
}

// readiness looks at the default branch with no recipe. Once tests have passed there, only the set-up is checked,
// so that later runs do not wait for the whole suite.
func (c recipeChoice) readiness(ctx context.Context) (prover.Readiness, error) {
	_, err := c.repo.Installer.Notes(ctx, c.prepared.Trusted)
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if ok {
		return prover.Readiness{
			Reason: "The set-up command `" + failed.Command + "` failed.",
			Output: failed.Output,
		}, nil
	}
	if err != nil || c.repo.TestsPassed() {
		return prover.Readiness{Ready: true}, err
	}
	found, err := c.repo.Prover().AnyPasses(ctx, c.prepared.Trusted)
	c.repo.SetTestsPassed(found.Ready)
	return found, err
}
