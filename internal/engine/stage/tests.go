package stage

import (
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

type failingTests struct {
	Files []string `json:"files" jsonschema:"The test files and fixtures that you wrote or changed."`
	Tests []string `json:"tests" jsonschema:"The failing tests, as their runner names them. A name includes its sub-tests and parameters."`
}

func (w *Worker) submitRepro() agent.Tool {
	return closing(w, "submit_repro", "Hand in the failing test. The harness runs it, and refuses it unless it fails.", func(ctx context.Context, a failingTests) (run.Result, error) {
		return w.reproduced(ctx, a.Files, a.Tests)
	})
}

// reproduced refuses tests that the harness does not see fail at the base.
func (w *Worker) reproduced(ctx context.Context, files, tests []string) (run.Reproduced, error) {
	repro, err := w.repro(ctx, files, tests)
	if err != nil {
		return run.Reproduced{}, err
	}
	if repro.Base, err = w.proofBase(ctx); err != nil {
		return run.Reproduced{}, err
	}
	if repro.Repeat = w.Work.Repeat; w.Work.Red != nil {
		repro.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(repro.Files, w.Work.Red.Files))))
	}
	red, err := w.Site.Prover().Red(ctx, repro)
	if err != nil || red.Verdict == "" {
		w.desk.obstacle = nil
		return run.Reproduced{Red: red}, err
	}
	cause := map[proof.Verdict]run.Cause{proof.Environment: run.Environment, proof.NotReproduced: run.NotReproduced}[red.Verdict]
	reason, _, _ := strings.Cut(red.Reason, "\n")
	w.desk.obstacle = &run.Setback{Cause: cause, Reason: reason, Output: red.Failure}
	return run.Reproduced{}, agent.Refuse("Not accepted. %s\n%s", red.Reason, red.Failure)
}

// shownToFail refuses tests that show no wrong behaviour at the head, and says what to do instead.
func (w *Worker) shownToFail(ctx context.Context, files, tests []string, instead string) (proof.Repro, proof.Red, error) {
	repro, err := w.repro(ctx, files, tests)
	if err != nil {
		return repro, proof.Red{}, err
	}
	red, err := w.Site.Prover().Fails(ctx, repro)
	if err == nil && (red.Verdict != "" || len(red.Missing) > 0 || red.Unbuilt) {
		err = agent.Refuse("That test shows no wrong behaviour. %s\n%s\n%s", strings.Replace(red.Reason, " at the base", "", 1), red.Failure, instead)
	}
	return repro, red, err
}

// repro puts the named files, and the other tests that the model changed, into a draft commit.
func (w *Worker) repro(ctx context.Context, files, tests []string) (proof.Repro, error) {
	d := w.desk
	tests = slices.DeleteFunc(tests, func(name string) bool { return strings.TrimSpace(name) == "" })
	if len(files) == 0 || len(tests) == 0 {
		return proof.Repro{}, agent.Refuse("Name at least one file and one test.")
	}
	files = w.tidyPaths(files)
	whole, err := w.formatted(ctx, files)
	if err != nil {
		return proof.Repro{}, err
	}
	tree, err := w.Site.Mirror.Tree(whole)
	if err != nil {
		return proof.Repro{}, err
	}
	changes, err := w.Site.Mirror.Changes(ctx, d.commit, whole)
	if err != nil {
		return proof.Repro{}, err
	}
	ofTests, err := w.Site.Prover().OnlyTests(ctx, d.commit, whole)
	if err != nil {
		return proof.Repro{}, err
	}
	for _, change := range changes {
		after, _ := tree.ReadFile(change.Path)
		onlyTests, named := slices.Contains(ofTests, change.Path) && !peoplesOwn(change.Path), slices.Contains(files, change.Path)
		switch {
		case named && !onlyTests:
			return proof.Repro{}, agent.Refuse("The change to %s is not only to tests. Leave source as it is in this stage, and put tests where the project keeps them.", change.Path)
		case w.Masker.Holds(string(after)):
			return proof.Repro{}, agent.Refuse("%s holds a secret.", change.Path)
		case onlyTests && !named && change.Kind != gitops.Added:
			files = append(files, change.Path)
		}
	}
	for _, file := range files {
		if tree.Mode(file) == "" && d.tree.Mode(file) == "" {
			return proof.Repro{}, agent.Refuse("%s is not a file that git sees. Name each file by its path from the repository's root.", file)
		}
	}
	grafted, err := w.Site.Mirror.Graft(ctx, d.commit, whole, files)
	if err != nil {
		return proof.Repro{}, err
	}
	repro := proof.Repro{Base: d.commit, Commit: d.commit, Files: files, Tests: tests}
	if grafted != d.tree.ID() {
		repro.Commit, err = w.draft(ctx, grafted)
	}
	return repro, err
}

// furtherTests are the arguments of a stage in which tests are welcome, and not required.
type furtherTests struct {
	Summary string   `json:"summary" jsonschema:"One sentence."`
	Files   []string `json:"files,omitempty" jsonschema:"The test files that you wrote."`
	Tests   []string `json:"tests,omitempty" jsonschema:"The tests, as their runner names them."`
}

func (w *Worker) submitCases() agent.Tool {
	return closing(w, "finish", "Hand in your tests, or none.", func(ctx context.Context, a furtherTests) (run.Result, error) {
		if len(a.Files)+len(a.Tests) == 0 {
			return run.Cases{}, nil
		}
		repro, err := w.repro(ctx, a.Files, a.Tests)
		if err != nil {
			return nil, err
		}
		tree, err := w.Site.Mirror.Tree(repro.Commit)
		cases := run.Cases{Files: map[string][]byte{}, Tests: repro.Tests}
		for i := 0; err == nil && i < len(repro.Files); i++ {
			if content, missing := tree.ReadFile(repro.Files[i]); missing == nil {
				cases.Files[repro.Files[i]] = content
			}
		}
		return cases, err
	})
}

func (w *Worker) uphold() agent.Tool {
	return closing(w, "finish", "Let the charge stand, with a test that fails because of it if you have one.", func(ctx context.Context, a furtherTests) (run.Result, error) {
		if len(a.Files)+len(a.Tests) == 0 {
			return run.Ruled{Reason: prose(a.Summary)}, nil
		}
		repro, red, err := w.shownToFail(ctx, a.Files, a.Tests, "Mend it, finish without a test, or call refute.")
		if err != nil {
			return nil, err
		}
		tree, err := w.Site.Mirror.Tree(repro.Commit)
		if err != nil {
			return nil, err
		}
		// Of a file that was there, only what was added is shown.
		before, _ := w.desk.tree.ReadFile(repro.Files[0])
		after, _ := tree.ReadFile(repro.Files[0])
		var added []string
		for _, hunk := range shape.Hunks(before, after) {
			added = append(added, hunk.New)
		}
		evidence := &review.Evidence{Path: repro.Files[0], Test: text.Cut(strings.Join(added, "…\n"), maxProse), Failure: red.Failure}
		return run.Ruled{Reason: prose(a.Summary), Evidence: evidence}, nil
	})
}

func (w *Worker) refute() agent.Tool {
	return closing(w, "refute", "Drop the charge, because it is wrong.", func(_ context.Context, a reason) (run.Result, error) {
		return run.Ruled{Refuted: true, Reason: prose(a.Reason)}, nil
	})
}
