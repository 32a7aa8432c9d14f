package score

import (
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/review"
)

// Version numbers the way in which a Tally is counted. Raising it has every journal that is kept counted again.
const Version = 1

// Tally is all that a scorecard needs of one journal, and outlasts it. It holds no message's text, and is a stored
// format.
type Tally struct {
	LoopVersion int `json:"loop_version,omitempty"`
	// Changes is set if the run was to change code, and Attempt if it was to prove a new change.
	Changes bool `json:"changes,omitempty"`
	Attempt bool `json:"attempt,omitempty"`
	// Cause is set for a run that failed or stayed partial, and Stage is the last that it was in.
	Cause  Cause            `json:"cause,omitempty"`
	Stage  string           `json:"stage,omitempty"`
	Stages map[string]Stage `json:"stages,omitempty"`
	Tools  map[string]Rate  `json:"tools,omitempty"`
	Review Review           `json:"review,omitzero"`
}

// Guess is the Tally of a run whose journal is gone or cannot be read, from its line in the ledger.
func Guess(loopName string, state run.State, ending run.Cause) Tally {
	t := Tally{Attempt: loop.KindOf(loopName).StartsWork()}
	t.Changes = loop.KindOf(loopName).WritesCode()
	if unsuccessful(state) {
		t.Cause = plainCause(ending)
	}
	return t
}

func unsuccessful(state run.State) bool { return state == run.Failed || state == run.Partial }

// Count reads a journal. Helpers and candidates count towards its tools, and towards the spend of the stage that they
// work in.
func Count(records []run.Record) (Tally, error) {
	c := counter{
		Tally: Tally{Stages: map[string]Stage{}, Tools: map[string]Rate{}},
		run:   new(run.Run),
		open:  map[string][]string{},
	}
	for _, record := range records {
		event, err := record.Event()
		if err != nil {
			return Tally{}, err
		}
		c.note(event)
		before := c.run.Spend
		err = c.run.Apply(record)
		if err != nil {
			return Tally{}, err
		}
		c.addSpend(c.run.Spend.Tokens()-before.Tokens(), c.run.Spend.Cost-before.Cost)
	}
	r := c.run
	if len(r.Loop.Stages) == 0 { // it ended before its loop was read
		guess := Guess(r.Task.Loop, "", "")
		c.Changes = guess.Changes
		c.Attempt = guess.Attempt
	} else {
		c.LoopVersion = r.Loop.Version
		c.Changes = r.Loop.Commits()
		c.Attempt = c.Changes && r.Loop.Checker(loop.CheckProof) != "" && r.Task.Continues == nil
	}
	c.Attempt = c.Attempt && !r.Work.Harmless
	if r.Conclusion != nil && unsuccessful(r.Conclusion.State) {
		c.Cause = diagnose(r, c.last)
		c.Stage = c.last.stage.ID
	}
	return c.Tally, nil
}

// counter goes through a journal.
type counter struct {
	Tally
	run *run.Run
	// open holds the tools whose calls have no answer yet, by child.
	open map[string][]string
	// refuser is the stage whose gate has just said no.
	refuser string
	last    lastEntry
}

// note is given each event before the run is.
func (c *counter) note(event run.Event) {
	switch event := event.(type) {
	case run.Entered:
		if c.refuser != "" {
			c.add(c.refuser, Stage{LoopBacks: 1})
		}
		c.add(event.Stage, Stage{Entries: 1})
		// Candidates follow a setback, and if none does better, that is still what went wrong.
		stage := c.run.Loop.Stage(event.Stage)
		if stage.Gate.Check.Name != loop.CheckCandidates || c.run.Setback.Cause == "" {
			c.last = lastEntry{stage: stage}
		}
		c.refuser = ""
	case run.Left:
		c.left(event)
	case run.Concluded:
		c.refuser = ""
		c.last.waiting = c.run.Wait != nil
	case run.Said:
		c.last.note(event.Message, c.said("", c.run, event.Message))
	case run.Nested:
		c.nested(c.run.Child(event.Child), event.Event)
	case run.Reviewed:
		found := slices.DeleteFunc(
			slices.Clone(event.Review.Findings),
			func(f review.Finding) bool { return f.Status != review.New },
		)
		c.Review.add(Review{Reviews: 1, Findings: len(found), Blocking: len(review.Blocking(found))})
	case run.Ruled:
		if event.Refuted {
			c.Review.Refuted++
		}
	}
}

func (c *counter) nested(child *run.Run, event run.Event) {
	switch event := event.(type) {
	case run.Said:
		c.said(child.Name, child, event.Message)
	case run.Nested:
		c.nested(child.Child(event.Child), event.Event)
	}
}

func (c *counter) left(event run.Left) {
	id := c.run.Stage().ID
	if c.last.stage.ID == id {
		c.last.ending = event.Setback.Cause
		tried := c.run.Entry.Children[run.Candidates]
		if len(tried) > 0 && event.Ending == loop.Failed {
			c.last.candidate = tried[0]
		}
	}
	switch event.Ending {
	case loop.Failed:
		c.add(id, Stage{Failed: 1})
		c.refuser = id
	case loop.Retest, loop.Revised:
		c.refuser = id
	case loop.Halted:
		c.add(id, Stage{Halted: 1, OutOfSteps: one(event.Setback.Cause == run.StepLimit)})
	}
}

// said counts a tool's answer, and gives that tool's name. Answers come in the order of their calls.
func (c *counter) said(who string, r *run.Run, message agent.Message) (tool string) {
	open := c.open[who]
	switch {
	case message.Role == agent.RoleAssistant:
		c.open[who] = nil
		for _, call := range message.Calls {
			c.open[who] = append(c.open[who], toolName(call.Tool, r.Entry.Tools))
		}
	case message.Role == agent.RoleTool && len(open) > 0:
		tool = open[0]
		c.open[who] = open[1:]
		c.Tools[tool] = c.Tools[tool].plus(Rate{one(message.Refused), 1})
	}
	return tool
}

// NoSuchTool stands for all the names that a model has made up.
const NoSuchTool = "(no such tool)"

var toolShape = regexp.MustCompile(`^[\w.-]{1,64}$`)

// toolName keeps a model's own words out of a tally. Older journals do not say which tools there were.
func toolName(called string, offered []run.Tool) string {
	if !toolShape.MatchString(called) ||
		offered != nil && !slices.ContainsFunc(offered, func(t run.Tool) bool { return t.Name == called }) {
		return NoSuchTool
	}
	return called
}

func (c *counter) addSpend(tokens int, cost float64) {
	stage := c.run.Stage()
	if stage.ID == "" || c.run.Conclusion != nil {
		return
	}
	c.add(stage.ID, Stage{Tokens: tokens, Cost: cost})
	if stage.Produces == loop.Findings || stage.Produces == loop.Ruling {
		c.Review.add(Review{Tokens: tokens, Cost: cost})
	}
}

func (c *counter) add(id string, more Stage) { c.Stages[id] = c.Stages[id].plus(more) }

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
