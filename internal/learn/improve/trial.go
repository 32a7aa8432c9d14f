package improve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/bench"
	"github.com/huginn-bot/huginn/internal/text"
)

// Ruling is a candidate, and what a trial has made of it if there was one.
type Ruling struct {
	Candidate
	Evidence Evidence `json:"evidence,omitzero"`
	Won      bool     `json:"won"`
	Reason   string   `json:"reason,omitempty"`
}

// measure gives a result for each task under a tuning. The name is the candidate's, or "baseline".
type measure func(ctx context.Context, name string, tuning run.Tuning, tasks []bench.Task) ([]bench.Result, error)

// HeldOut is true of a third of all tasks. It goes by the id alone, so a task keeps its side as the benchmark grows.
func HeldOut(id string) bool { return sha256.Sum256([]byte(id))[0]%3 == 0 }

// split is some tasks, and how the baseline does on them.
type split struct {
	name     string
	tasks    []bench.Task
	baseline []bench.Result
}

// try has a benchmark rule on the candidates, and returns the one that wins, if any does.
//
// All are run on the tuning split, and only the best of them on the held-out one: if that split chose among them too,
// it would no longer tell a better candidate from a lucky one.
func try(
	ctx context.Context,
	measure measure,
	baseline run.Tuning,
	rulings []Ruling,
	tasks []bench.Task,
) (best *Ruling, err error) {
	if len(rulings) == 0 {
		return nil, nil
	}
	tuning, heldOut, err := measureBaseline(ctx, measure, baseline, tasks)
	if err != nil {
		return nil, err
	}
	for i := range rulings {
		r := &rulings[i]
		r.Evidence.Tuning, r.Reason, err = tuning.try(ctx, measure, r.Candidate)
		if err != nil {
			return nil, err
		} else if r.Reason == "" && (best == nil || ahead(r.Evidence.Tuning.B, best.Evidence.Tuning.B)) {
			best = r
		}
	}
	if best == nil {
		return nil, nil
	}
	for i := range rulings {
		r := &rulings[i]
		if r != best {
			r.Reason = cmp.Or(r.Reason, "It beats the baseline on the tuning split, but not "+best.Name+".")
		}
	}
	best.Evidence.HeldOut, best.Reason, err = heldOut.try(ctx, measure, best.Candidate)
	if err != nil || best.Reason != "" {
		return nil, err
	}
	best.Won, best.Reason = true, best.Evidence.String()
	return best, nil
}

// ahead prefers more resolved tasks, and then fewer tokens.
func ahead(a, b bench.Summary) bool { return cmp.Or(a.Resolved-b.Resolved, b.Tokens-a.Tokens) > 0 }

// measureBaseline leaves out the tasks that cannot be graded here.
func measureBaseline(
	ctx context.Context,
	measure measure,
	baseline run.Tuning,
	tasks []bench.Task,
) (tuning, heldOut split, err error) {
	tooFew := errors.New(
		"the benchmark needs tasks that can be graded here in both its splits, of which the held-out one gets a third; `huginn bench mine` makes more",
	)
	isHeldOut := func(task bench.Task) bool { return HeldOut(task.ID) }
	if !slices.ContainsFunc(tasks, isHeldOut) || len(slices.DeleteFunc(slices.Clone(tasks), isHeldOut)) == 0 {
		return tuning, heldOut, tooFew
	}
	results, err := measure(ctx, "baseline", baseline, tasks)
	if err == nil {
		err = finished("the baseline", results)
	}
	if err != nil {
		return tuning, heldOut, err
	}
	tuning.name = "tuning"
	heldOut.name = "held-out"
	for i, task := range tasks {
		side := &tuning
		if isHeldOut(task) {
			side = &heldOut
		}
		if results[i].Counts() {
			side.tasks = append(side.tasks, task)
			side.baseline = append(side.baseline, results[i])
		}
	}
	if tuning.tasks == nil || heldOut.tasks == nil {
		err = tooFew
	}
	return tuning, heldOut, err
}

// finished keeps an outage on one side from looking like a win for the other.
func finished(who string, results []bench.Result) error {
	for _, result := range results {
		if result.Trouble != "" {
			return fmt.Errorf(
				"nothing is promoted, since %s did not finish %s: %s\nThe same command tries it again; if it never finishes, take it out of the file",
				who,
				result.ID,
				result.Trouble,
			)
		}
	}
	return nil
}

// try runs a candidate on the split, and says what speaks against it, if anything does.
func (s split) try(
	ctx context.Context,
	measure measure,
	candidate Candidate,
) (c bench.Comparison, objection string, err error) {
	results, err := measure(ctx, candidate.Name, candidate.Tuning, s.tasks)
	if err == nil {
		err = finished(candidate.Name, results)
	}
	if err == nil {
		c, err = bench.Compare(s.baseline, results)
	}
	names := func(ids []string) string { return text.Line(strings.Join(ids, ", "), 300) }
	switch {
	case err != nil:
	case c.LeftOut > 0:
		objection = fmt.Sprintf("It has no grade for %s of the %s split.", text.Plural(c.LeftOut, "task"), s.name)
	case len(c.B.FalseProven) > 0:
		objection = "It calls a patch proven that the hidden tests fail: " + names(c.B.FalseProven) + "."
	case HeldOut(s.tasks[0].ID) && len(c.OnlyA) > 0:
		objection = "It loses on the held-out split: " + names(c.OnlyA) + "."
	case c.B.Resolved <= c.A.Resolved:
		objection = fmt.Sprintf(
			"It is no better on the %s split: it resolves %d of %d, and the baseline %d.",
			s.name,
			c.B.Resolved,
			c.Pairs,
			c.A.Resolved,
		)
	}
	return c, objection, err
}
