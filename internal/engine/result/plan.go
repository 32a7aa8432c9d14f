package result

import (
	"context"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/code/scaffold"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

type plannedPhase struct {
	Title string `json:"title" jsonschema:"The commit's subject."`
	Goal  string `json:"goal"`
}

// SubmitPlan is the tool that hands in a plan.
func SubmitPlan(j *run.Journal) agent.Tool {
	type arguments struct {
		Title   string         `json:"title,omitempty" jsonschema:"For the pull request: imperative, under 70 characters. A plan of one phase needs none."`
		Summary string         `json:"summary" jsonschema:"The cause, then the change."`
		Phases  []plannedPhase `json:"phases"`
	}
	return closing(j, "submit_plan", "Hand in the plan.", func(_ context.Context, a arguments) (run.Result, error) {
		plan, err := planOf(a.Title, a.Summary, a.Phases)
		return run.Planned{Plan: plan}, err
	})
}

func planOf(title, summary string, phases []plannedPhase) (run.Plan, error) {
	plan := run.Plan{Title: text.Line(title, maxTitle), Summary: role.Prose(summary)}
	for _, phase := range phases {
		if strings.TrimSpace(phase.Title) == "" {
			return plan, agent.Refuse("Each phase needs a title and a goal.")
		}
		plan.Phases = append(
			plan.Phases,
			run.Phase{Title: text.Line(phase.Title, maxTitle), Goal: role.Prose(phase.Goal)},
		)
	}
	if len(plan.Phases) == 0 || len(plan.Phases) > maxPhases {
		return plan, agent.Refuse("A plan has between one and %d phases. Most have one.", maxPhases)
	}
	return plan, nil
}

func (t *Tools) scaffoldProject() agent.Tool {
	type arguments struct {
		Language    string         `json:"language" jsonschema:"go, python, typescript or rust."`
		Folder      string         `json:"folder" jsonschema:"An empty or new one. In an empty repository, a dot."`
		Name        string         `json:"name" jsonschema:"Such as word-count."`
		Summary     string         `json:"summary" jsonschema:"What the project does, for the pull request."`
		Checkpoints []plannedPhase `json:"checkpoints"`
	}
	return closing(
		t.run,
		"scaffold_project",
		"Start a project with a passing test, and hand in its checkpoints.",
		func(ctx context.Context, a arguments) (run.Result, error) {
			plan, err := planOf("Add "+a.Name, a.Summary, a.Checkpoints)
			if err != nil {
				return nil, err
			}
			existing, err := t.checkout.Tree.Files()
			if err != nil {
				return nil, err
			}
			folder := t.checkout.TidyPaths([]string{a.Folder})[0]
			project, err := scaffold.New(a.Language, folder, a.Name, existing, t.checkout.Tree.ReadFile)
			if err != nil {
				return nil, agent.Refuse("Not accepted: %w.", err)
			}
			tree, err := t.repo.Mirror.Edit(ctx, t.run.Work.Head, project.Files)
			if err != nil {
				return nil, err
			}
			test := proof.Repro{Files: []string{project.TestFile}, Tests: []string{project.Test}}
			test.Base, err = t.repo.Draft(ctx, tree, t.run.Work.Head)
			if err != nil {
				return nil, err
			}
			test.Commit = test.Base
			trial, err := t.repo.Prover().Try(ctx, test)
			t.obstacle = nil
			if err == nil && len(trial.Green) == 0 {
				t.obstacle = &run.Setback{
					Cause: run.Environment,
					Reason: "A new " + strings.ToLower(
						a.Language,
					) + " project's own test does not pass in the sandbox.",
					Output: trial.Output,
				}
				return nil, agent.Refuse(
					"Not accepted. %s The toolchain may be missing, or the repository's settings may list other tests.\n%s",
					t.obstacle.Reason,
					trial.Output,
				)
			}
			if err == nil {
				err = t.refuseHarm(ctx, test.Base)
			}
			return run.Scaffolded{Folder: folder, Files: project.Files, Plan: plan}, err
		},
	)
}

// refuseHarm tries a new project's first files against the tests around them, since the proof only begins after them.
func (t *Tools) refuseHarm(ctx context.Context, draft string) error {
	suites, err := t.repo.Prover().Suites(ctx, t.run.Work.Head)
	if err != nil || len(suites) == 0 {
		return err
	}
	result, err := t.repo.Prover().Prove(ctx, prover.Claim{Base: t.run.Work.Head, Head: draft, HarmlessOnly: true})
	if err != nil || result.Verdict != proof.Unproven {
		return err
	}
	return agent.Refuse(
		"Not accepted. The project's first files harm the repository's own tests. Try another name or folder, or give up.\n%s",
		role.Obstacles(result),
	)
}
