package stage

import (
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/code/scaffold"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

func (w *Worker) scaffoldProject() agent.Tool {
	type arguments struct {
		Language    string         `json:"language" jsonschema:"go, python, typescript or rust."`
		Folder      string         `json:"folder" jsonschema:"An empty or new one. In an empty repository, a dot."`
		Name        string         `json:"name" jsonschema:"Such as word-count."`
		Summary     string         `json:"summary" jsonschema:"What the project does, for the pull request."`
		Checkpoints []plannedPhase `json:"checkpoints"`
	}
	return closing(w, "scaffold_project", "Start a project with a passing test, and hand in its checkpoints.", func(ctx context.Context, a arguments) (run.Result, error) {
		plan, err := planOf("Add "+a.Name, a.Summary, a.Checkpoints)
		if err != nil {
			return nil, err
		}
		existing, err := w.desk.tree.Files()
		if err != nil {
			return nil, err
		}
		folder := w.tidyPaths([]string{a.Folder})[0]
		project, err := scaffold.New(a.Language, folder, a.Name, existing, w.desk.tree.ReadFile)
		if err != nil {
			return nil, agent.Refuse("Not accepted: %w.", err)
		}
		tree, err := w.Site.Mirror.Edit(ctx, w.Work.Head, project.Files)
		if err != nil {
			return nil, err
		}
		test := proof.Repro{Files: []string{project.TestFile}, Tests: []string{project.Test}}
		if test.Base, err = w.draft(ctx, tree); err != nil {
			return nil, err
		}
		test.Commit = test.Base
		trial, err := w.Site.Prover().Try(ctx, test)
		if w.desk.obstacle = nil; err == nil && len(trial.Green) == 0 {
			w.desk.obstacle = &run.Setback{Cause: run.Environment, Reason: "A new " + strings.ToLower(a.Language) + " project's own test does not pass in the sandbox.", Output: trial.Output}
			return nil, agent.Refuse("Not accepted. %s The toolchain may be missing, or the repository's settings may list other tests.\n%s", w.desk.obstacle.Reason, trial.Output)
		}
		if err == nil {
			err = w.refuseHarm(ctx, test.Base)
		}
		return run.Scaffolded{Folder: folder, Files: project.Files, Plan: plan}, err
	})
}

// refuseHarm tries a new project's first files against the tests around them, since the proof only begins after them.
func (w *Worker) refuseHarm(ctx context.Context, draft string) error {
	suites, err := w.Site.Prover().Suites(ctx, w.Work.Head)
	if err != nil || len(suites) == 0 {
		return err
	}
	result, err := w.Site.Prover().Prove(ctx, prover.Claim{Base: w.Work.Head, Head: draft, HarmlessOnly: true})
	if err != nil || result.Verdict != proof.Unproven {
		return err
	}
	return agent.Refuse("Not accepted. The project's first files harm the repository's own tests. Try another name or folder, or give up.\n%s", blocking(result))
}

// blocking writes out what stands against a proof.
func blocking(result proof.Proof) (all string) {
	for _, remark := range result.Blocking() {
		all += remark.Summary + "\n" + strings.Join(remark.Items, "\n") + "\n" + remark.Detail + "\n"
	}
	return all
}

func (w *Worker) commitProject(ctx context.Context, project run.Scaffolded) error {
	tree, err := w.Site.Mirror.Edit(ctx, w.Work.Head, project.Files)
	if err != nil {
		return err
	}
	return w.land(ctx, tree, "chore", run.Commit{Subject: "Start the project", Summary: "It has one test, which passes."})
}

// checkpoint proves the phase's own commits, so that each checkpoint comes with tests that it takes from red to green.
func (w *Worker) checkpoint(ctx context.Context) error {
	claim := prover.Claim{Base: w.Work.Base, Head: w.Work.Head}
	for _, commit := range slices.Backward(w.Work.Commits) {
		if commit.Phase != w.Phase() {
			claim.Base = commit.ID
			break
		}
	}
	prover := w.Site.Prover()
	prover.Settings.Proof.MutationTimeout = 0 // the last proof does that for all
	result, err := prover.Prove(ctx, claim)
	if err != nil {
		return err
	}
	return w.Add(ctx, run.Judged{Holds: result.Fixes(), Reason: "The checkpoint was not reached. " + result.Reason, Output: blocking(result)})
}
