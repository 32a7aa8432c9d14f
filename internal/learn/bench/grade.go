package bench

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// Grade grades anyone's predictions. A task without one has the empty patch, and a prediction without a task is passed
// over.
func (b *Bench) Grade(ctx context.Context, dir string, tasks []Task, predictions []Prediction) ([]Result, error) {
	byID, model := map[string]Prediction{}, ""
	for _, p := range predictions {
		byID[p.ID] = p
		model = max(model, p.Model)
	}
	if !slices.ContainsFunc(tasks, func(task Task) bool { return byID[task.ID].ID != "" }) {
		return nil, errors.New("none of the predictions is for one of the tasks")
	}
	return b.fill(
		ctx,
		folder(dir),
		Setup{Model: model},
		tasks,
		func(ctx context.Context, task Task, result *Result) error {
			result.Trouble = ""
			if result.Patch != byID[task.ID].Patch {
				result.Patch = byID[task.ID].Patch
				result.Grade = Grade{}
			}
			return b.grade(ctx, task, result)
		},
	)
}

// grade is the step that gives a result its grade. A task that could not be graded before may be by now.
func (b *Bench) grade(ctx context.Context, task Task, result *Result) error {
	if result.graded() {
		return nil
	}
	s, err := b.openRepo(ctx, task.Repo, task.Base)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	e, err := b.examine(ctx, s, task)
	if errors.Is(err, gitops.ErrBadPatch) {
		result.Grade = Grade{
			Status: Ungraded,
			Reason: "The task's own patches do not apply to its base.",
			Output: err.Error(),
		}
		return nil
	} else if err != nil {
		return err
	}
	result.Grade, err = e.grade(ctx, result.Patch)
	if result.Grade.Status == Ungraded && result.Attempt.neverBegan() { // it does not build here for anyone
		result.Trouble = ""
	}
	return err
}

// exam is a task, ready to have answers tried against its tests.
type exam struct {
	prover.Exam
	bench    *Bench
	repo     *datadir.Repo
	task     Task
	settings config.Repository
}

func (b *Bench) examine(ctx context.Context, s *datadir.Repo, task Task) (e *exam, err error) {
	e = &exam{Exam: prover.Exam{Base: task.Base}, bench: b, repo: s, task: task}
	e.settings, err = b.settings(s, task)
	if err != nil {
		return nil, err
	}
	e.Fix, err = s.Mirror.Apply(ctx, task.Base, task.Patch)
	if err == nil {
		e.Tests, err = s.Mirror.Apply(ctx, task.Base, task.TestPatch)
	}
	return e, err
}

// grade first sees that the tests pass with the real fix and fail without one. Otherwise they say nothing of a patch.
func (e *exam) grade(ctx context.Context, patch string) (Grade, error) {
	wanted := e.task.FailToPass
	if len(wanted) == 0 {
		return Grade{Status: Ungraded, Reason: "The task names no test under FAIL_TO_PASS."}, nil
	}
	unmet := func(s outcome) bool {
		return slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(s.failing, name) })
	}
	var fixed outcome
	if e.task.Patch != "" {
		var err error
		fixed, err = e.try(ctx, e.Fix)
		if err != nil {
			return Grade{}, err
		} else if unmet(fixed) {
			return fixed.grade(Ungraded, "The real fix does not pass its tests here."), nil
		}
	}
	switch unfixed, err := e.try(ctx, e.Base); {
	case err != nil:
		return Grade{}, err
	case !unmet(unfixed):
		return Grade{Status: Ungraded, Reason: "The tests pass here without any fix."}, nil
	case e.task.Patch == "" && !unfixed.ran:
		return unfixed.grade(Ungraded, "No test runs here."), nil
	}
	answer, err := e.repo.Mirror.Apply(ctx, e.Base, patch)
	if errors.Is(err, gitops.ErrBadPatch) {
		return Grade{Status: Unresolved, Reason: "The patch does not apply.", Output: text.Cut(err.Error(), 2000)}, nil
	} else if err != nil {
		return Grade{}, err
	}
	answered, err := e.try(ctx, answer)
	if err != nil {
		return Grade{}, err
	}
	answered.failing = slices.DeleteFunc(
		slices.Clone(answered.failing),
		func(name string) bool { return slices.Contains(fixed.failing, name) },
	)
	grade := Grade{Status: Resolved}
	count := len(answered.failing)
	if count > 0 {
		grade = answered.grade(
			Unresolved,
			fmt.Sprintf("%s did not pass%s", text.Plural(count, "test"), listed(answered.failing[:min(count, 3)])),
		)
	}
	grade.Waived = len(fixed.failing)
	return grade, nil
}

// outcome is how one answer did.
type outcome struct {
	// failing are those of the task's tests that did not pass.
	failing []string
	output  string
	ran     bool
}

func (s outcome) grade(status Status, reason string) Grade {
	return Grade{Status: status, Reason: reason, Failing: s.failing[:min(len(s.failing), 50)], Output: s.output}
}

func (e *exam) try(ctx context.Context, answer string) (outcome, error) {
	tree, err := e.repo.Prover().Impose(ctx, e.Exam, answer)
	if err != nil {
		return outcome{}, err
	}
	key := Digest(e.task) + tree
	known, ok := e.bench.outcomes.Load(key)
	if ok {
		return known.(outcome), nil
	}
	names := slices.Concat(e.task.FailToPass, e.task.PassToPass)
	cases, output, err := e.cases(ctx, answer, filesOf(names))
	if err != nil {
		return outcome{}, err
	}
	s := outcome{
		failing: slices.DeleteFunc(names, passing(cases)),
		output:  e.bench.Masker.Mask(output),
		ran:     len(cases) > 0,
	}
	e.bench.outcomes.Store(key, s)
	return s, nil
}

// cases runs the exam's tests on an answer. Only the task's own code may fill the caches that other answers read.
func (e *exam) cases(ctx context.Context, answer string, files []string) ([]lang.Case, string, error) {
	tried, err := e.imposed(ctx, answer)
	trusted := tried
	if err == nil && answer != e.Base && answer != e.Fix {
		trusted, err = e.imposed(ctx, e.Fix)
	}
	if err != nil {
		return nil, "", err
	}
	e.repo.Trust(trusted, e.settings)
	return e.repo.Prover().Cases(ctx, tried, files)
}

func (e *exam) imposed(ctx context.Context, answer string) (string, error) {
	tree, err := e.repo.Prover().Impose(ctx, e.Exam, answer)
	if err != nil {
		return "", err
	}
	return commit(ctx, e.repo, e.Base, tree)
}

// filesOf lists the files that tests' names start with. If any name starts with none, there are none, and all tests
// run.
func filesOf(names []string) (files []string) {
	for _, name := range names {
		file, _, _ := strings.Cut(name, "::")
		if path.Ext(file) == "" || project.Classify(file) != project.TestCode {
			return nil
		}
		files = append(files, file)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// passing tells whether a test passed. It knows a test by its id, by its runner's name for it, and by that name up to
// the first space, where SWE-bench cuts it. All the cases that go by a name have to pass.
func passing(cases []lang.Case) func(name string) bool {
	var passed [3]map[string]bool
	for i := range passed {
		passed[i] = map[string]bool{}
	}
	for _, c := range cases {
		cut, _, _ := strings.Cut(c.Name, " ")
		for i, name := range []string{c.ID, c.Name, cut} {
			so, seen := passed[i][name]
			passed[i][name] = c.Status == lang.Passed && (so || !seen)
		}
	}
	return func(name string) bool {
		for _, by := range passed {
			so, seen := by[name]
			if seen {
				return so
			}
		}
		return false
	}
}
