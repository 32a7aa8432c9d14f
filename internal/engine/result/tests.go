package result

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

type failingTests struct {
	Files []string `json:"files" jsonschema:"The test files and fixtures that you wrote or changed."`
	Tests []string `json:"tests" jsonschema:"The failing tests, as their runner names them. A name includes its sub-tests and parameters."`
}

func (t *Tools) submitRepro() agent.Tool {
	return closing(
		t.run,
		"submit_repro",
		"Hand in the failing test. The harness runs it, and refuses it unless it fails.",
		func(ctx context.Context, a failingTests) (run.Result, error) {
			return t.reproduced(ctx, a.Files, a.Tests)
		},
	)
}

func (t *Tools) noTestApplies() agent.Tool {
	return closing(
		t.run,
		"no_test_applies",
		"End without a test, because only documentation has to change.",
		func(_ context.Context, a reason) (run.Result, error) {
			if t.run.Work.Red != nil {
				return nil, agent.Refuse(
					"A test has been seen to fail, so one applies. Correct it, or submit it again as it is.",
				)
			}
			return run.Untestable{Reason: role.Prose(a.Reason)}, nil
		},
	)
}

// reproduced refuses tests that the harness does not see fail at the base.
func (t *Tools) reproduced(ctx context.Context, files, tests []string) (run.Reproduced, error) {
	repro, err := t.repro(ctx, files, tests)
	if err != nil {
		return run.Reproduced{}, err
	}
	repro.Base, err = t.repo.ProofBase(ctx, t.run.Work)
	if err != nil {
		return run.Reproduced{}, err
	}
	repro.Repeat = t.run.Work.Repeat
	if t.run.Work.Red != nil {
		repro.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(repro.Files, t.run.Work.Red.Files))))
	}
	red, err := t.repo.Prover().Red(ctx, repro)
	if err != nil {
		return run.Reproduced{}, err
	}
	if red.Verdict != "" {
		return run.Reproduced{}, t.refuseTest(ctx, red)
	}
	t.obstacle = nil
	result := run.Reproduced{Red: red}
	if !t.run.Loop.Commits() {
		result.Test, err = t.repo.PortableTest(ctx, repro.Base, repro)
	}
	return result, err
}

// refuseTest notes why the tests were not red, in case the model then gives up.
func (t *Tools) refuseTest(ctx context.Context, red proof.Red) error {
	reason, _, _ := strings.Cut(red.Reason, "\n")
	t.obstacle = &run.Setback{Cause: run.NotReproduced, Reason: reason, Output: red.Failure}
	if red.Verdict == proof.Environment {
		t.obstacle.Cause = run.Environment
	}
	if t.run.Work.AlreadyFixed() && red.Commit != t.passingTest { // the model has turned to another test
		err := t.run.Add(ctx, run.Traced{})
		if err != nil {
			return err
		}
	}
	if !red.Passes {
		return agent.Refuse("Not accepted. %s\n%s", red.Reason, red.Failure)
	}
	earlier, err := t.tryNamedVersions(ctx, red.Repro)
	if err != nil {
		return err
	}
	return agent.Refuse("Not accepted. %s\n%s", red.Reason, earlier)
}

// tryNamedVersions is for a test that passes today. It gives what the model is to be told of earlier versions.
func (t *Tools) tryNamedVersions(ctx context.Context, repro proof.Repro) (string, error) {
	if t.run.Work.Red != nil || t.run.Work.Criteria != nil || t.run.Work.Head != repro.Base {
		return "", nil
	}
	var tried []string
	var err error
	if repro.Commit != t.passingTest || !t.run.Work.AlreadyFixed() {
		t.passingTest = repro.Commit
		tried, err = t.History.TryNamedVersions(ctx, repro)
	}
	if t.run.Work.AlreadyFixed() {
		const advice = "If that is the reported problem, it is fixed already: call give_up, and the maintainers are " +
			"told so. If not, write another test."
		found := t.run.Work.History
		return found.Words(strconv.Quote) + "\n" + found.Failure + "\n" + advice, err
	}
	if len(tried) == 0 {
		return "", err
	}
	return "It does not show the problem at " + strings.Join(tried, " or ") + " either.", err
}

func (t *Tools) notReproduced() agent.Tool {
	type arguments struct {
		Tried    string `json:"tried" jsonschema:"What you ran, and what happened, in two or three sentences."`
		Question string `json:"question" jsonschema:"The one thing to ask the reporter that would help most."`
	}
	const description = "End without a test, because you could not make the code misbehave."
	return agent.NewTool("not_reproduced", description, func(ctx context.Context, a arguments) (agent.Result, error) {
		setback := run.Setback{Cause: run.NotReproduced, Words: role.Prose(a.Tried), Question: role.Prose(a.Question)}
		setback.Reason = "No test was seen to fail."
		if t.run.Work.AlreadyFixed() { // what failed at an earlier version is then another problem
			err := t.run.Add(ctx, run.Traced{})
			if err != nil {
				return agent.Result{}, err
			}
		}
		return agent.Result{Text: "Accepted.", Final: true}, t.Abandon(ctx, setback)
	})
}

// repro puts the named files, and the other tests that the model changed, into a draft commit.
func (t *Tools) repro(ctx context.Context, files, tests []string) (proof.Repro, error) {
	tests = slices.DeleteFunc(tests, func(name string) bool { return strings.TrimSpace(name) == "" })
	if len(files) == 0 || len(tests) == 0 {
		return proof.Repro{}, agent.Refuse("Name at least one file and one test.")
	}
	files = t.checkout.TidyPaths(files)
	whole, err := t.checkout.Formatted(ctx, files)
	if err != nil {
		return proof.Repro{}, err
	}
	tree, err := t.repo.Mirror.Tree(whole)
	if err != nil {
		return proof.Repro{}, err
	}
	changes, err := t.repo.Mirror.Changes(ctx, t.checkout.Commit, whole)
	if err != nil {
		return proof.Repro{}, err
	}
	ofTests, err := t.repo.Prover().OnlyTests(ctx, t.checkout.Commit, whole)
	if err != nil {
		return proof.Repro{}, err
	}
	for _, change := range changes {
		after, _ := tree.ReadFile(change.Path)
		onlyTests := slices.Contains(ofTests, change.Path) && !run.ForPeopleOnly(change.Path)
		named := slices.Contains(files, change.Path)
		switch {
		case named && !onlyTests:
			return proof.Repro{}, agent.Refuse(
				"The change to %s is not only to tests. Leave source as it is in this stage, and put tests where the project keeps them.",
				change.Path,
			)
		case t.run.Masker.Holds(string(after)):
			return proof.Repro{}, agent.Refuse("%s holds a secret.", change.Path)
		case onlyTests && !named && change.Kind != gitops.Added:
			files = append(files, change.Path)
		}
	}
	for _, file := range files {
		if tree.Mode(file) == "" && t.checkout.Tree.Mode(file) == "" {
			return proof.Repro{}, agent.Refuse(
				"%s is not a file that git sees. Name each file by its path from the repository's root.",
				file,
			)
		}
	}
	grafted, err := t.repo.Mirror.Graft(ctx, t.checkout.Commit, whole, files)
	if err != nil {
		return proof.Repro{}, err
	}
	repro := proof.Repro{Base: t.checkout.Commit, Commit: t.checkout.Commit, Files: files, Tests: tests}
	if grafted != t.checkout.Tree.ID() {
		repro.Commit, err = t.repo.Draft(ctx, grafted, t.run.Work.Head)
	}
	return repro, err
}

// furtherTests are the arguments of a stage in which tests are welcome, and not required.
type furtherTests struct {
	Summary string   `json:"summary" jsonschema:"One sentence."`
	Files   []string `json:"files,omitempty" jsonschema:"The test files that you wrote."`
	Tests   []string `json:"tests,omitempty" jsonschema:"The tests, as their runner names them."`
}

func (t *Tools) submitCases() agent.Tool {
	return closing(
		t.run,
		"finish",
		finishDescription,
		func(ctx context.Context, a finishing) (run.Result, error) {
			if len(a.Files)+len(a.Tests) == 0 {
				return run.Cases{}, nil
			}
			repro, err := t.repro(ctx, a.Files, a.Tests)
			if err != nil {
				return nil, err
			}
			tree, err := t.repo.Mirror.Tree(repro.Commit)
			cases := run.Cases{Files: map[string][]byte{}, Tests: repro.Tests}
			for i := 0; err == nil && i < len(repro.Files); i++ {
				content, missing := tree.ReadFile(repro.Files[i])
				if missing == nil {
					cases.Files[repro.Files[i]] = content
				}
			}
			return cases, err
		},
	)
}
