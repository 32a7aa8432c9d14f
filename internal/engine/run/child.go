package run

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// Family is a run's place among the runs that are nested in one journal.
type Family struct {
	// Name and Hint are those of a Child, and empty for any other run.
	Name, Hint string
	// Children counts all that it has spawned.
	Children int
}

// Spawned begins runs within the entry under way: helpers, candidates or a judge. Each is a whole Run, whose events
// are nested in this one's, so it is resumed, counted and kept with it.
type Spawned struct {
	// Key tells the entry's groups of children apart.
	Key      string  `json:"key"`
	Children []Child `json:"children"`
	// Head is the commit that they start from, and Pack holds it if no branch does.
	Head string `json:"head"`
	Pack []byte `json:"pack,omitempty"`
	// Afresh leaves out all that the run has made so far.
	Afresh bool `json:"afresh,omitempty"`
}

// Child is what sets a run within a run apart.
type Child struct {
	// Name is unique within the whole run.
	Name string    `json:"name"`
	Loop loop.Loop `json:"loop"`
	// Hint goes with each of its goals.
	Hint string `json:"hint,omitempty"`
}

func (e Spawned) apply(r *Run) {
	for _, spawn := range e.Children {
		child := &Run{
			ID: r.ID, Began: r.Updated, Updated: r.Updated, Task: r.Task, Work: r.Work,
			Family:      Family{Name: spawn.Name, Hint: spawn.Hint},
			Preparation: r.Preparation,
			Results:     Results{Answer: r.Answer, Leads: r.Leads, Summary: r.Summary},
			Delivery:    Delivery{Cleared: e.Head, Packs: slices.Clone(r.Packs)},
			Steering:    Steering{Talk: slices.Clone(r.Talk)},
		}
		child.Loop = spawn.Loop
		child.Signed = false
		child.Task.Threads = nil
		child.Task.Continues = nil
		work := r.Work
		if e.Afresh {
			child.Work = Work{
				Issue:     work.Issue,
				Title:     work.Title,
				Base:      work.Base,
				Harmless:  work.Harmless,
				Repeat:    work.Repeat,
				Documents: work.Documents,
				Criteria:  work.Criteria,
			}
		}
		child.Work.Head = e.Head
		child.Work.Commits = nil
		if e.Pack != nil {
			child.Packs = append(child.Packs, e.Pack)
		}
		r.Entry.Children[e.Key] = append(r.Entry.Children[e.Key], child)
	}
	r.Children += len(e.Children)
}

// Nested is one event of a child.
type Nested struct {
	Child string
	Event Event
}

type storedNested struct {
	Child string          `json:"child"`
	Kind  string          `json:"kind"`
	Data  json.RawMessage `json:"data"`
}

// MarshalJSON stores the event with its kind.
func (e Nested) MarshalJSON() ([]byte, error) {
	record, err := Encode(0, e.Event)
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedNested{e.Child, record.Kind, record.Data})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Nested) UnmarshalJSON(data []byte) (err error) {
	var stored storedNested
	err = json.Unmarshal(data, &stored)
	if err != nil {
		return err
	}
	e.Child = stored.Child
	e.Event, err = (Record{Kind: stored.Kind, Data: stored.Data}).Event()
	if err != nil {
		return fmt.Errorf("%s: %w", e.Child, err)
	}
	return nil
}

func (e Nested) apply(r *Run) {
	child := r.Child(e.Child)
	before := child.Spend
	child.Seq = child.Seq + 1
	child.Updated = r.Updated
	e.Event.apply(child)
	r.ImagesLeftOut = r.ImagesLeftOut || child.ImagesLeftOut
	r.identify(agent.Author{Name: child.Model, Identity: child.Identity})
	r.Spend, r.Work.Spend = r.Spend.plus(child.Spend, before), r.Work.Spend.plus(child.Spend, before)
}

// Child finds one of the entry's children by its name.
func (r *Run) Child(name string) *Run {
	for _, group := range r.Entry.Children {
		i := slices.IndexFunc(group, func(child *Run) bool { return child.Name == name })
		if i >= 0 {
			return group[i]
		}
	}
	return nil
}

// Candidates is the key of the children among which a run chooses.
const Candidates = "candidates"

// Choice is how one of several candidates was chosen.
type Choice struct {
	Candidates []Candidate `json:"candidates"`
	// Winner is a place among them, from 1.
	Winner int    `json:"winner"`
	Reason string `json:"reason"`
}

// Candidate is how one of them did.
type Candidate struct {
	// Proven is set if its own proof holds, and Outcome says that in a few words.
	Proven  bool   `json:"proven"`
	Outcome string `json:"outcome"`
	// Passes lists the candidates, from 1, whose tests it passes. Group counts those with the same results, itself
	// included.
	Passes []int `json:"passes,omitempty"`
	Group  int   `json:"group"`
	// Lines is the size of its diff, without its failing test.
	Lines int `json:"lines"`
}

// Chose makes the winner's test and plan the run's own. Its commits follow.
type Chose struct {
	Choice Choice `json:"choice"`
}

func (e Chose) apply(r *Run) {
	won, work := r.Entry.Children[Candidates][e.Choice.Winner-1].Work, &r.Work
	work.Choice = &e.Choice
	work.NoTest = won.NoTest
	work.Plan = won.Plan
	work.Criteria = won.Criteria
	work.Review = nil
	work.Red = nil
	if won.Red != nil {
		red := *won.Red
		red.Runs, work.Red = slices.Clone(red.Runs), &red
	}
	work.Commits = slices.Clone(work.Commits)
	for i := range work.Commits { // they are phases of another plan
		work.Commits[i].Phase = 0
	}
	r.Entry.Result = e
	r.Cases = nil
}

func (Chose) result() {}
