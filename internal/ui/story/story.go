// Package story reads a journal as people do: a timeline of what came of the run, and a transcript of all that was said
// in it.
//
// Its text is plain, and is not yet safe for a terminal or a page: much of it is a repository's or a model's.
package story

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Story is a journal so far. Both lists only grow, so whoever follows a run need only look at their ends.
type Story struct {
	Run        *run.Run
	Timeline   []Moment
	Transcript []Line
	// Totals are those of the run's own stages, by id.
	Totals map[string]Total
}

// Place says where in a journal something is.
type Place struct {
	// Seq is the number of the event.
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	// Child names the helper, candidate or judge that it is about, and is empty for the run itself.
	Child string `json:"child,omitempty"`
}

// Line is one step of a transcript.
type Line struct {
	Place
	Kind Kind `json:"kind"`
	// Title is one line: a stage's title, or what a call is about.
	Title string `json:"title,omitempty"`
	Text  string `json:"text,omitempty"`
	Tool  string `json:"tool,omitempty"`
	// Call is shared by a call and its result.
	Call    string `json:"call,omitempty"`
	Refused bool   `json:"refused,omitempty"`
	Tokens  int    `json:"tokens,omitempty"`
}

// Kind says what a line is.
type Kind string

// The kinds of line.
const (
	// Heading begins an entry into a stage.
	Heading Kind = "heading"
	// Prompt is a role's standing instructions, and Brief whatever else the model was told.
	Prompt Kind = "prompt"
	Brief  Kind = "brief"
	Reply  Kind = "reply"
	// Call has the arguments as its text.
	Call       Kind = "call"
	Result     Kind = "result"
	Compaction Kind = "compaction"
)

// New begins the story of a run.
func New(id string) *Story { return &Story{Run: &run.Run{ID: id}, Totals: map[string]Total{}} }

// Add reads the records that follow Run.Seq.
func (s *Story) Add(records ...run.Record) error {
	for _, record := range records {
		stage, worked := s.Run.Stage().ID, s.Run.Worked
		event, err := s.Run.Read(record)
		if err != nil {
			return err
		}
		s.count(event, stage, worked)
		s.tell(Place{Seq: record.Seq, Time: record.Time}, event, s.Run)
	}
	return nil
}

// tell is given the run, or the child, as the event leaves it.
func (s *Story) tell(at Place, event run.Event, r *run.Run) {
	switch event := event.(type) {
	case run.Nested:
		at.Child = path.Join(at.Child, event.Child)
		s.tell(at, event.Event, r.Child(event.Child))
		return
	case run.Said:
		s.say(at, event.Message)
	case run.Entered:
		s.Transcript = append(s.Transcript, Line{Place: at, Kind: Heading, Title: StageTitle(r)})
	}
	moment := describe(event, r)
	if moment.Title != "" {
		moment.Place, moment.Tone = at, cmp.Or(moment.Tone, Plain)
		s.Timeline = append(s.Timeline, moment)
	}
}

var kinds = map[agent.Role]Kind{
	agent.RoleSystem:     Prompt,
	agent.RoleUser:       Brief,
	agent.RoleAssistant:  Reply,
	agent.RoleTool:       Result,
	agent.RoleCompaction: Compaction,
}

// say gives a message's tokens to the first of its lines.
func (s *Story) say(at Place, message agent.Message) {
	first := len(s.Transcript)
	if message.Text != "" || len(message.Calls) == 0 {
		s.Transcript = append(
			s.Transcript,
			Line{
				Place:   at,
				Kind:    kinds[message.Role],
				Text:    message.Text,
				Call:    message.CallID,
				Refused: message.Refused,
			},
		)
	}
	for _, call := range message.Calls {
		s.Transcript = append(
			s.Transcript,
			Line{Place: at, Kind: Call, Title: About(call), Text: call.Arguments, Tool: call.Tool, Call: call.ID},
		)
	}
	s.Transcript[first].Tokens = message.Usage.Total()
}

// About is the one argument that says most about a call, on one line.
func About(call agent.Call) string {
	var a struct{ Command, Pattern, Path, Summary, Reason string }
	_ = json.Unmarshal([]byte(call.Arguments), &a) // the tool's result says what is wrong with them
	return text.Line(cmp.Or(a.Command, a.Pattern, a.Path, a.Summary, a.Reason), 160)
}

// StageTitle names the entry that is under way.
func StageTitle(r *run.Run) string {
	phase := r.Phase()
	if phase > 0 && r.Work.Plan != nil && phase <= len(r.Work.Plan.Phases) {
		return fmt.Sprintf("Phase %d of %d: %s", phase, len(r.Work.Plan.Phases), r.Work.Plan.Phases[phase-1].Title)
	}
	return cmp.Or(r.Stage().Title, r.Stage().ID)
}
