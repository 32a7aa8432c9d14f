// Package environment is the stage in which a model searches for a recipe that gets a repository's tests running.
//
// A recipe's commands have the set-up's network and fill the repository's shared cache. So the model gets the default
// branch and nothing else: no task, no writer's words, no memory, no helpers and no MCP servers.
package environment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/conversation"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/tool"
)

// The limits of the environment stage, which leave the rest of the run most of its budget.
const (
	maxRecipeTries = 5
	maxSearchSteps = 40
)

const recipeTool = "submit_recipe"

// search is one entry into the environment stage.
type search struct {
	run *run.Journal
	// repo has the default branch's commit and its own settings.
	repo   *datadir.Repo
	models *conversation.Models
	policy conversation.Policy

	workspace *gitops.Workspace
	kit       *tool.Kit
}

// Search takes the search that the journal has begun to its end. Finding nothing is no error.
func Search(
	ctx context.Context,
	j *run.Journal,
	repo *datadir.Repo,
	models *conversation.Models,
	policy conversation.Policy,
) error {
	if j.Search.Over {
		return nil
	}
	if j.Entry == nil {
		err := j.Add(ctx, j.Entering(run.EnvironmentStage))
		if err != nil {
			return err
		}
	}
	if j.Entry.Result == nil {
		s := &search{run: j, repo: repo, models: models, policy: policy}
		err := s.converse(ctx)
		if err != nil {
			return err
		}
	}
	abandoned, ok := j.Entry.Result.(run.Abandoned)
	if ok {
		return j.Add(ctx, run.Left{Ending: loop.Halted, Setback: abandoned.Setback})
	}
	return j.Add(ctx, run.Left{Ending: loop.Passed})
}

// converse lets the model work until the journal holds its result.
func (s *search) converse(ctx context.Context) error {
	err := s.checkOut(ctx)
	if err != nil {
		return err
	}
	defer s.kit.Close()
	part := role.Environment()
	speaker := s.models.For(ctx, part.Model, run.EnvironmentStage)
	tools, err := s.kit.Tools(part.Tools...)
	if err != nil {
		return err
	}
	size := conversation.BriefSize(speaker.Profile.Window)
	a := s.models.Agent(ctx, speaker, append(tools, s.submitRecipe(), s.giveUp()), nil)
	a.MaxSteps = min(s.run.Settings.Run.MaxSteps, maxSearchSteps)
	opening := []agent.Message{
		{Role: agent.RoleSystem, Text: part.System(model.Profile{})}, // the guide for small models is about editing
		{Role: agent.RoleUser, Text: role.EnvironmentBrief(s.run.Search.SearchBegan, maxRecipeTries, size)},
	}
	said, err := a.Run(ctx, s.run.Entry.Messages, opening[min(len(s.run.Entry.Messages), len(opening)):]...)
	setback, ended := conversation.Setback(s.run.Run, err)
	switch {
	case s.run.Entry.Result != nil:
		return nil
	case errors.Is(err, agent.ErrStepLimit):
		return s.end(ctx, fmt.Sprintf("The model found no recipe in %d steps.", a.MaxSteps), "")
	case ended:
		return s.run.Add(ctx, run.Abandoned{Setback: setback})
	case err == nil:
		return s.end(ctx, "The model handed in no recipe.", said[len(said)-1].Text)
	}
	return err
}

// checkOut gives the model's tools the default branch, with its dependencies if those can be installed.
func (s *search) checkOut(ctx context.Context) error {
	installer := s.repo.Installer
	workspace, err := s.repo.Checkout(ctx, run.EnvironmentStage, installer.Trusted)
	if err != nil {
		return err
	}
	box, err := installer.OpenBuilt(ctx, workspace, installer.Trusted)
	if isSetupError(err) {
		box, err = installer.Bare(workspace)
	}
	if err != nil {
		return err
	}
	s.workspace = workspace
	s.kit = tool.NewKit(tool.Options{
		Box: box, Workspace: workspace, CommandTimeout: s.run.Settings.Run.CommandTimeout,
		Permit: s.policy.Permit,
	}, s.run.Entry.Messages)
	return nil
}

func isSetupError(err error) bool {
	_, failed := errors.AsType[*sandbox.SetupError](err)
	return failed
}

// end ends the stage without a recipe.
func (s *search) end(ctx context.Context, reason, words string) error {
	return s.run.Add(
		ctx,
		run.Abandoned{Setback: run.Setback{Cause: run.GaveUp, Reason: reason, Words: role.Prose(words)}},
	)
}

func (s *search) giveUp() agent.Tool {
	const description = "End without a recipe, and say what keeps the tests from running."
	type arguments struct {
		Reason string `json:"reason"`
	}
	return agent.NewTool("give_up", description, func(ctx context.Context, a arguments) (agent.Result, error) {
		return agent.Result{Text: "Accepted.", Final: true}, s.end(ctx, "The model found no recipe.", a.Reason)
	})
}

func (s *search) submitRecipe() agent.Tool {
	type arguments struct {
		YAML string `json:"yaml" jsonschema:"The recipe, as it would stand in .huginn/config.yml."`
	}
	const description = "Have the harness try a recipe. If it works, the stage ends; if not, you get the output."
	return agent.NewTool(recipeTool, description, func(ctx context.Context, a arguments) (agent.Result, error) {
		recipe, err := parseRecipe(a.YAML)
		if err != nil {
			return agent.Result{}, agent.Refuse("The recipe was not tried: %v", err)
		}
		for _, command := range recipe.Commands() {
			err := s.permit(ctx, command)
			if err != nil {
				return agent.Result{}, err
			}
		}
		return s.try(ctx, recipe)
	})
}

// permit refuses a recipe's command that the policy forbids, or that would release something.
func (s *search) permit(ctx context.Context, command string) error {
	trusted, err := s.repo.Mirror.Tree(s.repo.Installer.Trusted)
	if err != nil {
		return err
	}
	releases, err := project.Releases(trusted, command)
	if err != nil {
		return err
	}
	if releases {
		return agent.Refuse(
			"The recipe was not tried: `%s` would release, publish or deploy something.",
			text.Line(command, 200),
		)
	}
	return s.policy.Permit(ctx, command)
}

// try runs a recipe in folders of its own, and records what came of it.
func (s *search) try(ctx context.Context, recipe run.Recipe) (agent.Result, error) {
	own := s.repo.Installer
	trial := s.repo.Apart(fmt.Sprint("recipe-", s.run.Search.Tries+1))
	trial.Trust(own.Trusted, recipe.AddTo(own.Repository))
	found, err := trial.Prover().TryRecipe(ctx, own.Trusted)
	if err != nil {
		return agent.Result{}, err
	}
	err = s.run.Add(ctx, run.RecipeTried{Recipe: recipe, Accepted: found.Ready, Reason: found.Reason})
	if err != nil {
		return agent.Result{}, err
	}
	if found.Ready {
		return agent.Result{Text: "Accepted. " + found.Reason, Final: true}, nil
	}
	seen := role.Data("the harness", strings.TrimSpace(found.Reason+"\n"+found.Output))
	left := maxRecipeTries - s.run.Search.Tries
	if left <= 0 {
		reason := fmt.Sprintf("None of %d recipes got the tests running.", maxRecipeTries)
		return agent.Result{Text: seen + "\nThat was the last try.", Final: true}, s.end(ctx, reason, "")
	}
	note, err := s.useDependencies(ctx, trial)
	if err != nil {
		return agent.Result{}, err
	}
	return agent.Result{}, agent.Refuse("The recipe was refused.\n%s\nTries left: %d.%s", seen, left, note)
}

// useDependencies has the model's commands run with what a recipe installed, so that it can look into the failure.
// It returns what the model has to be told of that.
func (s *search) useDependencies(ctx context.Context, trial *datadir.Repo) (string, error) {
	commit := trial.Installer.Trusted
	_, err := trial.Installer.Notes(ctx, commit)
	if isSetupError(err) {
		return "", nil
	}
	err = s.workspace.Scrub(ctx, commit)
	if err != nil {
		return "", err
	}
	box, err := trial.Installer.OpenBuilt(ctx, s.workspace, commit)
	if isSetupError(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	s.kit.Use(box)
	return " Your commands now run in a clean checkout, with this recipe's dependencies and variables.", nil
}

// parseRecipe accepts what a repository's own settings could say under the recipe's keys.
func parseRecipe(written string) (run.Recipe, error) {
	const maxBytes = 8000
	var recipe run.Recipe
	if len(written) > maxBytes {
		return recipe, fmt.Errorf("it is longer than %s bytes", text.Number(maxBytes))
	}
	err := config.Decode("the recipe", []byte(written), &recipe)
	if err != nil {
		return recipe, err
	}
	// The maintainers are offered this text, so it has to load as their file.
	read := func(path string) ([]byte, error) {
		if path != ".huginn/config.yml" {
			return nil, fs.ErrNotExist
		}
		return []byte(recipe.YAML()), nil
	}
	_, err = project.Settings(read, config.Limits{})
	if err != nil {
		return recipe, err
	}
	if len(recipe.Commands())+len(recipe.Env)+len(recipe.Tests) == 0 {
		return recipe, errors.New("it is empty; give setup, build, env, services or tests")
	}
	return recipe, nil
}
