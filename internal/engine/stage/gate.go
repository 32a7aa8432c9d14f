package stage

import (
	"bytes"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// gates are the checks that a loop can name. Each gives its objection, or nil.
var gates = map[string]func(*Worker, context.Context) (*run.Setback, error){
	"proof":    (*Worker).prove,
	"doubts":   (*Worker).doubt,
	"findings": (*Worker).weighFindings,
	"scope":    (*Worker).scope,
	"merge":    (*Worker).merge,
}

func (w *Worker) prove(ctx context.Context) (*run.Setback, error) {
	if err := w.catchUp(ctx); err != nil {
		return nil, err
	}
	// A repair that changed nothing has the proof that this run gave before it.
	first := loop.Entries(w.Visits[w.Granted.Visits:], w.Entry.Stage) == 0
	if current := w.Work.CurrentProof(); current == nil || !w.Entry.Checked && (first || current.Verdict == proof.Environment) {
		if err := w.thaw(ctx); err != nil {
			return nil, err
		}
		claim := proof.Claim{Base: w.Work.Base, Head: w.Work.Head, Red: w.Work.Red, HarmlessOnly: w.Work.Harmless, Repeat: w.Work.Repeat}
		result, err := w.Site.Prover().Prove(ctx, claim)
		if err != nil {
			return nil, err
		}
		if notes := w.Context.Notes; len(notes) > 0 {
			result.Remarks = append(result.Remarks, proof.Remark{Kind: "sandbox", Summary: "The sandbox differs from what the repository asks for.", Items: notes})
		}
		if err := w.Add(ctx, run.Proved{Proof: result}); err != nil {
			return nil, err
		}
	}
	if w.Work.Holds() {
		return nil, nil
	} else if w.Work.Proof.Verdict == proof.Environment {
		return &run.Setback{Cause: run.Environment, Reason: w.Work.Proof.Reason}, nil
	}
	return &run.Setback{Cause: run.Unproven, Reason: w.Work.Proof.Reason}, nil
}

// catchUp takes in what people have pushed since Huginn's last commit, so that the proof is of the branch as it is.
func (w *Worker) catchUp(ctx context.Context) error {
	if !w.Pushed() || w.Task.Patches() || w.Task.Local() {
		return nil
	}
	tip, err := w.tip(ctx)
	if err != nil || tip == w.Work.Head {
		return err
	}
	return w.Add(ctx, run.Moved{Head: tip})
}

// thaw forgets the red run once it says nothing about the branch: people have changed its test, or the base has moved.
func (w *Worker) thaw(ctx context.Context) error {
	red := w.Work.Red
	if red == nil {
		return nil
	}
	if err := w.Site.Need(ctx, red.Commit); errors.Is(err, gitops.ErrNoSuchRef) || red.Base != w.Work.Base {
		return w.Add(ctx, run.Thawed{})
	} else if err != nil {
		return err
	}
	then, err := w.Site.Mirror.Tree(red.Commit)
	now, otherErr := w.Site.Mirror.Tree(w.Work.Head)
	if err := errors.Join(err, otherErr); err != nil {
		return err
	}
	for _, path := range red.Files {
		before, _ := then.ReadFile(path)
		if after, _ := now.ReadFile(path); !bytes.Equal(proof.Refreeze(path, before, after), after) {
			return w.Add(ctx, run.Thawed{})
		}
	}
	return nil
}

// doubt runs the blind tests. They never object: the critic weighs them.
func (w *Worker) doubt(ctx context.Context) (*run.Setback, error) {
	if w.Entry.Checked || w.Cases == nil || len(w.Cases.Tests) == 0 {
		return nil, nil
	}
	tree, err := w.Site.Mirror.Edit(ctx, w.Work.Base, w.Cases.Files)
	if err != nil {
		return nil, err
	}
	tests := proof.Repro{Base: w.Work.Base, Tests: w.Cases.Tests}
	if tests.Commit, err = w.draft(ctx, tree); err != nil {
		return nil, err
	}
	for path := range w.Cases.Files {
		tests.Files = append(tests.Files, path)
	}
	doubts, err := w.Site.Prover().Doubts(ctx, tests, w.Work.Head)
	if err != nil {
		return nil, err
	}
	return nil, w.Add(ctx, run.Doubted{Doubts: doubts})
}

func (w *Worker) weighFindings(context.Context) (*run.Setback, error) {
	if blocking := w.Work.Blocking(); len(blocking) > 0 {
		return &run.Setback{Cause: run.Blocked, Reason: "The review left " + text.Plural(len(blocking), "blocking finding") + "."}, nil
	}
	return nil, nil
}

// merge brings the base branch in, and objects if that takes more than git.
func (w *Worker) merge(ctx context.Context) (*run.Setback, error) {
	if w.Entry.Settled {
		return nil, nil
	}
	if w.Merge == nil {
		tips, err := w.Site.Mirror.Fetch(ctx, w.Site.Remote, "refs/heads/"+w.Work.BaseBranch)
		if err != nil || w.Site.Mirror.Descends(ctx, w.Work.Head, tips[0]) {
			return nil, err
		}
		_, conflicts, err := w.Site.Mirror.Merge(ctx, w.Work.Head, tips[0])
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(conflicts, peoplesOwn); i >= 0 {
			return nil, run.Setback{Cause: run.Overtaken, Reason: conflicts[i] + " conflicts, and only people may change it."}
		}
		if err := w.Add(ctx, run.Merging{Base: tips[0], Conflicts: conflicts}); err != nil {
			return nil, err
		}
	}
	if conflicts := w.Merge.Conflicts; len(conflicts) > 0 {
		return &run.Setback{Cause: run.Overtaken, Reason: "The base branch conflicts in " + text.Plural(len(conflicts), "file") + "."}, nil
	}
	tree, _, err := w.Site.Mirror.Merge(ctx, w.Work.Head, w.Merge.Base)
	if err != nil {
		return nil, err
	}
	return nil, w.land(ctx, tree, "chore", run.Commit{Subject: "Merge " + w.Work.BaseBranch})
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)

// unresolved lists the files of a merge that still hold conflict markers.
func (w *Worker) unresolved() []string {
	root, err := os.OpenRoot(w.desk.workspace.Dir())
	if err != nil {
		return nil
	}
	defer root.Close()
	if w.Merge == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.Merge.Conflicts), func(path string) bool {
		if info, err := root.Lstat(path); err != nil || !info.Mode().IsRegular() {
			return true
		}
		content, _ := root.ReadFile(path)
		return !conflictMarker.Match(content)
	})
}
