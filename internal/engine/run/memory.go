package run

import (
	"context"

	"github.com/huginn-bot/huginn/agent"
)

// Memory is what earlier work has taught, as far as it bears on a task. It is pinned with the run's Context.
type Memory struct {
	Facts  []Fact  `json:"facts,omitempty"`
	Skills []Skill `json:"skills,omitempty"`
}

// Fact is one thing known about a repository.
type Fact struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Verbatim is set if the words are a writer's own. Only then are they an instruction.
	Verbatim bool `json:"verbatim,omitempty"`
}

// Skill is a way to do a kind of task. Only its name and description are in the brief.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// One that was learnt has a Body. One of the repository's own is in Dir, on the default branch.
	Body string `json:"body,omitempty"`
	Dir  string `json:"dir,omitempty"`
}

// Learning is what a run has taken from memory, and given to it.
type Learning struct {
	// Consulted are the learnt skills that it has read.
	Consulted []string
	// Learnt is set once its merge has been learnt from.
	Learnt *Learnt
}

// Consulted says that the run has read a skill that was learnt, so that its ending counts for or against it.
type Consulted struct {
	Skill string `json:"skill"`
}

func (e Consulted) apply(r *Run) { r.Consulted = append(r.Consulted, e.Skill) }

// Consult records that for the whole run, whichever of its children read it.
func (j *Journal) Consult(ctx context.Context, skill string) error {
	return j.root().Add(ctx, Consulted{skill})
}

// Learnt is what memory made of the run's merged pull request. It comes after the conclusion, and only adds to what was
// spent.
type Learnt struct {
	Steps int         `json:"steps"`
	Usage agent.Usage `json:"usage"`
	// Kept and Retired are the ids of facts.
	Kept    []string `json:"kept,omitempty"`
	Retired []string `json:"retired,omitempty"`
	Skill   string   `json:"skill,omitempty"`
}

func (e Learnt) apply(r *Run) {
	r.Spend.add(agent.Message{Usage: e.Usage})
	r.Spend.Steps = r.Spend.Steps + e.Steps
	r.Learnt = &e
}
