package improve

import (
	"cmp"
	"fmt"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/bench"
	"github.com/huginn-bot/huginn/internal/learn/score"
)

// Candidate is the tuning in force, with one thing changed. It is a stored format.
type Candidate struct {
	Name string `json:"name"`
	// Why gives the figures that led to it.
	Why    string     `json:"why"`
	Tuning run.Tuning `json:"tuning"`
}

const (
	// stepsFactor keeps promotions from raising the operator's limit without end.
	stepsFactor = 4
	// assumedTemperature stands for a server's own, which is mostly higher. Below coldest, less changes nothing.
	assumedTemperature, coldest = 0.6, 0.05
)

// often is when a figure is worth a benchmark: twice at least, and a tenth of the time.
func often(count, of int) bool { return score.Rate{Count: count, Of: of}.Often(2, 0.1) }

// propose lists the candidates that the figures speak for, of runs that went as now does.
func propose(f score.Figures, now bench.Setup) (candidates []Candidate) {
	add := func(name string, change func(*run.Tuning), why string, args ...any) {
		tuning := now.Tuning
		change(&tuning)
		candidates = append(candidates, Candidate{name, fmt.Sprintf(why, args...), tuning})
	}

	steps, most, spent := cmp.Or(now.Tuning.MaxSteps, now.Limits.MaxSteps), stepsFactor*now.Limits.MaxSteps, 0
	for _, stage := range f.Stages {
		spent += stage.OutOfSteps
	}
	if often(spent, f.Runs) && steps < most {
		add(
			"more-steps",
			func(t *run.Tuning) { t.MaxSteps = min(2*steps, most) },
			"A stage used up its steps %d times in %d runs.",
			spent,
			f.Runs,
		)
	}

	stuck, temperature := f.Endings[run.Stuck], *cmp.Or(now.Tuning.Temperature, now.Profile.Temperature, new(assumedTemperature))
	if often(stuck, f.Runs) && temperature > coldest &&
		now.Profile.API != "responses" { // the models behind that API refuse any
		add(
			"cooler",
			func(t *run.Tuning) { t.Temperature = new(temperature / 2) },
			"%d of %d runs got stuck.",
			stuck,
			f.Runs,
		)
	}

	guided, quit := cmp.Or(
		now.Tuning.Prompt,
		now.Profile.Prompt,
	) == "guided", f.Endings[run.GaveUp]+f.Endings[run.Unproven]
	fumbled := max(stuck, f.Causes[score.ToolUse])
	if guided && often(quit, f.Runs) {
		add(
			"standard-prompt",
			func(t *run.Tuning) { t.Prompt = "standard" },
			"%d of %d runs gave up or stayed unproven, with the guided prompt's fewer tools.",
			quit,
			f.Runs,
		)
	} else if !guided && often(fumbled, f.Runs) {
		add(
			"guided-prompt",
			func(t *run.Tuning) { t.Prompt = "guided" },
			"%d of %d runs got stuck or could not use their tools.",
			fumbled,
			f.Runs,
		)
	}

	tool, other := "edit_file", "replace"
	if cmp.Or(now.Tuning.Edit, now.Profile.Edit) == "replace" {
		tool = "replace_text"
		other = "anchors"
	}
	refused := f.Tools[tool]
	if often(refused.Count, refused.Of) {
		add(
			"edit-"+other,
			func(t *run.Tuning) { t.Edit = other },
			"%d of %d calls of %s were refused.",
			refused.Count,
			refused.Of,
			tool,
		)
	}

	blocked := f.Endings[run.Blocked]
	if !now.Tuning.NoReview && often(blocked, f.Runs) && f.Reverted.Count == 0 {
		add(
			"no-review",
			func(t *run.Tuning) { t.NoReview = true },
			"%d of %d runs ended on a blocking finding, and nothing was reverted.",
			blocked,
			f.Runs,
		)
	} else if now.Tuning.NoReview && (f.Reverted.Count > 0 || often(f.Merged.Of-f.Merged.Count, f.Merged.Of)) {
		add(
			"review",
			func(t *run.Tuning) { t.NoReview = false },
			"With review off, %d of %d pull requests were closed or reverted.",
			f.Merged.Of-f.Merged.Count+f.Reverted.Count,
			f.Merged.Of,
		)
	}
	return candidates
}
