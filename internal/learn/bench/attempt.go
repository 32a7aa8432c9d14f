package bench

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// Run has a loop attempt those tasks that the folder has no patch for, and grades the patches.
func (b *Bench) Run(ctx context.Context, dir string, setup Setup, tasks []Task) ([]Result, error) {
	return b.run(ctx, folder(dir), setup, tasks, b.grade)
}

// Predict is Run without the grading.
func (b *Bench) Predict(ctx context.Context, dir string, setup Setup, tasks []Task) ([]Result, error) {
	return b.run(ctx, folder(dir), setup, tasks)
}

func (b *Bench) run(ctx context.Context, f folder, setup Setup, tasks []Task, then ...step) ([]Result, error) {
	models, err := model.New(b.Settings.Model, b.Log)
	if err != nil {
		return nil, err
	}
	attempt := func(ctx context.Context, task Task, result *Result) error {
		if result.Attempt != nil && !result.Attempt.unfair() {
			result.Trouble = ""
			return nil
		}
		b.Say("%s: running %s", task.ID, setup.Loop.Name)
		*result = Result{Prediction: Prediction{ID: task.ID, Model: setup.Model}, Task: result.Task}
		return b.attempt(ctx, f, models, setup, task, result)
	}
	return b.fill(ctx, f, setup, tasks, append([]step{attempt}, then...)...)
}

// attempt runs the loop on a sealed copy of the task's base, with no memory and nobody to ask.
func (b *Bench) attempt(
	ctx context.Context,
	f folder,
	models *model.Client,
	setup Setup,
	task Task,
	result *Result,
) error {
	s, err := b.openRepo(ctx, task.Repo, task.Base)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	trusted, err := withSettings(ctx, s, task)
	if err != nil {
		return err
	}
	sealed, err := s.Seal(ctx, trusted)
	if err != nil {
		return err
	}
	file, err := os.Create(f.at("tasks", task.ID+".jsonl"))
	if err != nil {
		return err
	}
	defer file.Close()
	report := strings.TrimSpace(text.Clean(task.Problem))
	title, _, _ := strings.Cut(report, "\n")
	kept := &journalFile{records: json.NewEncoder(file)}
	j := &run.Journal{Run: &run.Run{ID: run.NewID()}, Storage: kept, Masker: b.Masker}
	err = j.Add(ctx, run.Started{Task: run.Task{
		Loop: setup.Loop.Name, Pinned: &setup.Loop, Tuning: &setup.Tuning, At: time.Now(), Automatic: true,
		Repo: run.Repo{Name: task.Repo, CloneURL: sealed.Remote.URL, DefaultBranch: trusted}, Base: task.Base,
		Title: text.Line(title, 100), Posts: []run.Post{{Author: "the reporter", Text: report}},
	}})
	e := engine.Engine{Settings: b.Settings, Data: sealed.Data, Models: models, Log: b.Log}
	for err == nil && j.Conclusion == nil {
		if j.Wait != nil {
			kept.tell(unattended(j.Wait))
		}
		err = e.Drive(ctx, j, stage.Host{Remote: sealed.Remote})
	}
	if err != nil {
		return err
	}
	result.Patch, err = patchOf(ctx, sealed.Origin, j.Run)
	if err != nil {
		return err
	}
	result.Attempt = &Attempt{Run: j.ID, State: j.Conclusion.State, Cause: j.Conclusion.Cause, Spend: j.Spend}
	current := j.Work.CurrentProof()
	if current != nil {
		result.Attempt.Verdict = current.Verdict
	}
	if result.Attempt.unfair() {
		result.Trouble = j.Conclusion.Reason
	}
	return nil
}

// withSettings is the commit that stands for the default branch: the base, with the task's settings if it has any.
func withSettings(ctx context.Context, s *datadir.Repo, task Task) (string, error) {
	if task.Settings == "" {
		return task.Base, nil
	}
	base, err := s.Mirror.Tree(task.Base)
	if err != nil {
		return "", err
	}
	name := settingsFile
	if base.Mode(otherSettingsFile) != "" {
		name = otherSettingsFile
	}
	tree, err := s.Mirror.Edit(ctx, task.Base, map[string][]byte{name: []byte(task.Settings)})
	if err != nil {
		return "", err
	}
	return commit(ctx, s, task.Base, tree)
}

// unattended answers in a person's place: a stage is approved, a command is refused, and a question ends the run.
func unattended(wait *run.Wait) run.Input {
	if wait.Approval == nil {
		return run.Input{
			Halt: &run.Setback{Cause: run.GaveUp, Reason: "The run needs an answer, and a benchmark gives none."},
		}
	}
	// Each decision is another author's, so that a stage which needs two approvals gets them.
	return run.Input{Decision: &run.Decision{Wait: wait.Seq, Author: run.NewID(), Approved: wait.Approval.Stage != ""}}
}

// patchOf is a run's change without its plan and its failing test, whose name may be that of a hidden one.
func patchOf(ctx context.Context, origin *gitops.Mirror, r *run.Run) (string, error) {
	if !r.HasCommits() {
		return "", nil
	}
	own := []string{run.PlanFile}
	red := r.Work.Red
	if red != nil {
		own = append(
			own,
			slices.DeleteFunc(
				slices.Clone(red.Files),
				func(path string) bool { return project.Classify(path) != project.TestCode },
			)...)
	}
	tree, err := origin.Graft(ctx, r.Work.Head, r.Work.Base, own)
	if err != nil {
		return "", err
	}
	return origin.Patch(ctx, r.Work.Base, tree)
}

// journalFile is the storage of a run that is only kept for people to read.
type journalFile struct {
	records *json.Encoder

	mu    sync.Mutex
	inbox []run.Input
}

func (f *journalFile) Append(_ context.Context, record run.Record, _ *run.Run) error {
	return f.records.Encode(record)
}

func (f *journalFile) Inbox(_ context.Context, heard int) ([]run.Input, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.inbox[heard:]), nil
}

func (f *journalFile) tell(input run.Input) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inbox = append(f.inbox, input)
}
