// Package score says how runs have gone: what was proven, merged and reverted, what that cost, and what went wrong.
//
// Count makes a Tally of one journal, and a Sheet adds any number of those up to a Card.
package score

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Filter chooses among the runs that have ended. What is left empty chooses all.
type Filter struct {
	// Repos are owner/name in any letter case, or the paths of clones.
	Repos       []string
	Model, Loop string
	LoopVersion int
	Since       time.Time
}

// Run is one that has ended.
type Run struct {
	ID, Repo, Model, Loop string
	// Identity is what the server said was behind the model's name.
	Identity string
	// Number is zero for a run from a terminal.
	Number  int
	State   run.State
	Ending  run.Cause
	Verdict proof.Verdict
	Ended   time.Time
	Tokens  int
	Cost    float64
	// Opened is set if it opened a pull request. The rest is what became of that, or of the one that it revised.
	Opened, Merged, Closed, Reverted bool
	Tally
}

// Card is a scorecard. Its JSON is what `huginn runs analyze --json` prints.
type Card struct {
	Figures
	// These have the group with the most runs first. Runs that used no model are in no group of Models.
	Repos  []Group `json:"by_repo"`
	Models []Group `json:"by_model"`
	Loops  []Group `json:"by_loop"`
	// Weeks are those in which a run ended, oldest first.
	Weeks []Week `json:"by_week"`
	// Latest are the last runs that failed or stayed partial, newest first.
	Latest []Failure `json:"latest_failures"`
	// Observations are sentences. They hold names, which are to be shown as text.
	Observations []string `json:"observations"`
}

// Group is the runs of one repository, model or loop.
type Group struct {
	Name string `json:"name"`
	Figures
}

// Week starts on a Monday, in UTC.
type Week struct {
	Start time.Time `json:"start"`
	Summary
}

// Failure is a run with its cause.
type Failure struct {
	ID     string    `json:"id"`
	Repo   string    `json:"repo"`
	Number int       `json:"number"`
	Loop   string    `json:"loop"`
	Stage  string    `json:"stage,omitempty"`
	Cause  Cause     `json:"cause"`
	Ended  time.Time `json:"ended_at"`
}

// Sheet adds runs up, in any order. It grows with the number of groups, and not with that of runs.
type Sheet struct {
	cells  map[cell]*Figures
	weeks  map[time.Time]Summary
	latest []Failure
	models map[string]*modelHistory
}

type cell struct{ repo, model, loop string }

const (
	week      = 7 * 24 * time.Hour
	maxLatest = 10
)

// Add counts a run.
func (s *Sheet) Add(r Run) {
	if s.cells == nil {
		s.cells = map[cell]*Figures{}
		s.weeks = map[time.Time]Summary{}
	}
	at := cell{r.Repo, r.Model, r.Loop}
	if s.cells[at] == nil {
		s.cells[at] = newFigures()
	}
	s.cells[at].count(r)

	s.addToHistory(r)

	addToWeek(s.weeks, r)
	if r.Cause == "" {
		return
	}
	failure := Failure{r.ID, r.Repo, r.Number, r.Loop, r.Stage, r.Cause, r.Ended.UTC()}
	place, _ := slices.BinarySearchFunc(
		s.latest,
		failure,
		func(a, b Failure) int { return cmp.Or(b.Ended.Compare(a.Ended), cmp.Compare(a.ID, b.ID)) },
	)
	s.latest = slices.Insert(s.latest, place, failure)
	s.latest = s.latest[:min(len(s.latest), maxLatest)]
}

func addToWeek(weeks map[time.Time]Summary, r Run) {
	start := r.Ended.UTC().Truncate(week) // the zero time is a Monday
	sum := weeks[start]
	sum.add(summarise(r))
	weeks[start] = sum
}

// Card gives what has been added so far.
func (s *Sheet) Card() Card {
	card := Card{
		Figures: *newFigures(),
		Weeks:   inOrder(s.weeks),
		Latest:  append([]Failure{}, s.latest...),
		Repos:   s.groups(func(c cell) string { return c.repo }),
		Models:  s.groups(func(c cell) string { return c.model }),
		Loops:   s.groups(func(c cell) string { return c.loop }),
	}
	for _, at := range s.sortedCells() {
		card.include(s.cells[at])
	}
	card.Observations = append(observe(card), s.modelChanges()...)
	return card
}

func inOrder(byStart map[time.Time]Summary) []Week {
	weeks := []Week{}
	for _, start := range slices.SortedFunc(maps.Keys(byStart), time.Time.Compare) {
		weeks = append(weeks, Week{start, byStart[start]})
	}
	return weeks
}

// sortedCells fixes the order in which costs are added, so that their last digits stay the same.
func (s *Sheet) sortedCells() []cell {
	return slices.SortedFunc(maps.Keys(s.cells), func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.repo, b.repo), cmp.Compare(a.model, b.model), cmp.Compare(a.loop, b.loop))
	})
}

func (s *Sheet) groups(nameOf func(cell) string) []Group {
	byName := map[string]*Figures{}
	for _, at := range s.sortedCells() {
		name := nameOf(at)
		if byName[name] == nil {
			byName[name] = newFigures()
		}
		byName[name].include(s.cells[at])
	}
	groups := []Group{}
	for _, name := range Ranked(byName, func(f *Figures) int { return f.Runs }) {
		if name != "" {
			groups = append(groups, Group{name, *byName[name]})
		}
	}
	return groups
}

// Ranked lists a map's keys, the one with the greatest weight first.
func Ranked[K cmp.Ordered, V any](all map[K]V, weight func(V) int) []K {
	return slices.SortedFunc(
		maps.Keys(all),
		func(a, b K) int { return cmp.Or(weight(all[b])-weight(all[a]), cmp.Compare(a, b)) },
	)
}
