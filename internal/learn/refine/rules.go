package refine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/text"
)

// advisor holds a loop against its figures. None of its edits removes a stage, a check or a person's approval.
type advisor struct {
	loop.Loop
	figures score.Figures
	edits   []Edit
}

func edits(l loop.Loop, figures score.Figures) []Edit {
	a := advisor{Loop: l, figures: figures}
	a.iterations()
	for i, stage := range l.Stages {
		a.entries(i, stage)
		a.secondTry(i, stage)
		a.foretell(i, stage)
		spent := score.Rate{Count: figures.Stages[stage.ID].OutOfSteps, Of: figures.Stages[stage.ID].Entries}
		if spent.Often(3, 0.2) {
			a.advise(
				i,
				"Your steps are limited. Search for what you need rather than read widely, and end the stage as soon as its goal is met.",
				"It used up its steps %s times.",
				spent,
			)
		}
	}
	broke := (score.Rate{Count: figures.Causes[score.Regression], Of: figures.Runs})
	if broke.Often(3, 0.1) {
		a.advise(
			a.changer(len(l.Stages)),
			"Before you finish, also run the tests of whatever uses the code that you changed.",
			"%s runs failed because the change broke something else.",
			broke,
		)
	}
	return a.edits
}

// relimit gives a limit on tries one more if the last one often succeeds and runs still hit it, and one less if it
// never does.
func relimit(limit int, last score.Rate, stopped int) (int, string) {
	switch {
	case last.Often(3, 0.3) && stopped >= 3:
		return limit + 1, fmt.Sprintf(
			"Of the runs that needed the last try, %s ended done, and %s failed with none left.",
			last,
			text.Number(stopped),
		)
	case limit > 1 && last.Of >= score.Enough && last.Count == 0:
		return limit - 1, fmt.Sprintf(
			"None of the %s that needed the last try ended done.",
			text.Plural(last.Of, "run"),
		)
	}
	return limit, ""
}

func (a *advisor) iterations() {
	over := a.figures.Tried("", a.MaxIterations+1)
	limit, why := relimit(a.MaxIterations, a.figures.Tried("", a.MaxIterations), over.Of-over.Count)
	if a.MaxIterations > 0 && why != "" {
		a.edits = append(a.edits, Edit{
			fmt.Sprintf("Change max_iterations from %d to %d.", a.MaxIterations, limit), why,
			[]writing{set(limit, "name", "max_iterations")}, func(l *loop.Loop) { l.MaxIterations = limit },
		})
	}
}

// entries looks at the stages to which gates send a run back. Past its limit an optional one is passed over, so that is
// no limit on tries.
func (a *advisor) entries(i int, stage loop.Stage) {
	if stage.MaxEntries == 0 || stage.Each != "" || stage.Optional ||
		!slices.ContainsFunc(a.Stages, func(s loop.Stage) bool { return s.Gate.OnFail == stage.ID }) {
		return
	}
	last := a.figures.Tried(stage.ID, stage.MaxEntries)
	limit, why := relimit(stage.MaxEntries, last, last.Of-last.Count)
	if why != "" {
		a.edits = append(a.edits, Edit{
			fmt.Sprintf("Change max_entries of %s from %d to %d.", stage.ID, stage.MaxEntries, limit),
			why,
			[]writing{
				inStage(i, set(limit, "id", "max_entries")),
			},
			func(l *loop.Loop) { l.Stages[i].MaxEntries = limit },
		})
	}
}

// secondTry lets a stage answer its own gate, where a no ends the run.
func (a *advisor) secondTry(i int, stage loop.Stage) {
	refused, check := a.refused(stage), stage.Gate.Check
	if !refused.Often(3, 0.2) || check.Command+check.Statement == "" || stage.Gate.OnFail != "" || stage.Role == "" ||
		stage.Each != "" ||
		stage.Optional ||
		stage.MaxEntries > 0 {
		return
	}
	limit := 2
	for a.figures.Tried(stage.ID, limit).Of > 0 { // other stages may lead back to it
		limit++
	}
	a.edits = append(a.edits, Edit{
		fmt.Sprintf("Give %s another try when its gate fails.", stage.ID),
		fmt.Sprintf("That gate ended the run %s times.", refused),
		[]writing{
			inStage(i, set(limit, "id", "max_entries")),
			inStage(i, inKey("gate", set(stage.ID, "check", "on_fail"))),
		},
		func(l *loop.Loop) { l.Stages[i].MaxEntries, l.Stages[i].Gate.OnFail = limit, stage.ID },
	})
}

// foretell tells whoever does the work what a gate that often fails will ask.
func (a *advisor) foretell(i int, stage loop.Stage) {
	refused, check := a.refused(stage), stage.Gate.Check
	const why = "The gate of %s failed %s times."
	command := strings.TrimSpace(check.Command)
	switch {
	case !refused.Often(5, 0.3):
	case check.Statement != "" && stage.Role != "":
		a.advise(i, "Your result is held to this. "+text.Line(check.Statement, 500), why, stage.ID, refused)
	case command != "" && !strings.ContainsAny(command, "\n`") && !strings.Contains(command, "HUGINN_"): // only gates have those variables
		a.advise(
			a.changer(i+1),
			"Before you finish, run `"+command+"` and mend what it reports.",
			why,
			stage.ID,
			refused,
		)
	}
}

func (a *advisor) refused(stage loop.Stage) score.Rate {
	counted := a.figures.Stages[stage.ID]
	return score.Rate{Count: counted.Failed, Of: counted.Entries - counted.Halted}
}

// changer is the place of the stage, among the first so many, that has changed code most often. It is -1 if none has.
func (a *advisor) changer(among int) int {
	place, most := -1, 0
	for i, stage := range a.Stages[:among] {
		runs := a.figures.Tried(stage.ID, 1).Of
		if stage.Produces == loop.Change && runs > most {
			place = i
			most = runs
		}
	}
	return place
}

// advise adds a sentence to a stage's goal, unless that has it.
func (a *advisor) advise(i int, sentence, why string, args ...any) {
	if i < 0 || a.Stages[i].Goal == "" || strings.Contains(spaced(a.Stages[i].Goal), spaced(sentence)) {
		return
	}
	edit := Edit{
		fmt.Sprintf("Add to the goal of %s: “%s”", a.Stages[i].ID, sentence),
		fmt.Sprintf(why, args...),
		[]writing{
			inStage(i, inKey("goal", extend(sentence))),
		},
		func(l *loop.Loop) { l.Stages[i].Goal += " " + sentence },
	}
	if !slices.ContainsFunc(a.edits, func(e Edit) bool { return e.What == edit.What }) {
		a.edits = append(a.edits, edit)
	}
}
