package run

import "github.com/huginn-bot/huginn/internal/engine/loop"

// Turn is one thing that a person asks of a chat. Each is an entry into the chat's stage, after which the run has ended
// until the next.
type Turn struct {
	Words string `json:"words,omitempty"`
	// Data is what was piped in with them. It is not an instruction.
	Data string `json:"data,omitempty"`
	// Plan asks for a plan and no change. Undo asks for the last turn's writes to be taken back.
	Plan bool `json:"plan,omitempty"`
	Undo bool `json:"undo,omitempty"`
	// Review is the setting diff_review_mode.
	Review string `json:"review,omitempty"`
}

// Chat is what a chat's turns have come to.
type Chat struct {
	// Turn is the latest.
	Turn Turn
	// Requests holds the words of all turns.
	Requests []string
	// Omitted are the files that the model's copy lacks, or only has as they were committed.
	Omitted []Omission
	// Writing is set from the first write of a step until its outcome is recorded.
	Writing *Applied
	// Made lists the turns that wrote to the work tree, unless they have been undone.
	Made []Made
	// Undone holds the words of the turns that were undone, and CutShort is set if one did not get to its end,
	// since the model was last spoken to.
	Undone   []string
	CutShort bool
}

// Made is what one turn wrote.
type Made struct {
	// Entry is the turn's count.
	Entry int
	Words string
	Steps []Applied
}

// Omission is a file of the work tree that the model is not given.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Private is set if the person can have it given by naming it.
	Private bool `json:"private,omitempty"`
}

// Omitted lists all such files, whenever that list changes.
type Omitted struct {
	Files []Omission `json:"files"`
}

func (e Omitted) apply(r *Run) { r.Chat.Omitted = e.Files }

// beginTurn drops what is left of the last turn, and gives the run its limits anew.
func (r *Run) beginTurn(turn Turn) {
	if r.Entry != nil {
		Left{Ending: loop.Halted}.apply(r)
	}
	last := len(r.Visits) - 1
	if last >= 0 {
		if !r.Chat.Turn.Undo {
			r.Chat.Undone = nil
			r.Chat.CutShort = r.Visits[last].Ending != loop.Passed
		}
		r.Step = r.Visits[last].Stage
	}
	r.Chat.Turn = turn
	r.Answer = ""
	r.Conclusion = nil
	r.Wait = nil
	r.Halt = nil
	r.Chat.Requests = append(r.Chat.Requests, turn.Words)
	r.Granted = Granted{Visits: len(r.Visits), Spend: r.Spend, Worked: r.Worked}
}
