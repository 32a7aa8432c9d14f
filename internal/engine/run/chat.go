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
	// Compact asks for the conversation to be summarised, and Clear for a new one.
	Compact bool `json:"compact,omitempty"`
	Clear   bool `json:"clear,omitempty"`
	// Shown is what the person has run since their last request. It is not an instruction either.
	Shown []Excerpt `json:"shown,omitempty"`
	// Model, if set, answers in place of the role's.
	Model string `json:"model,omitempty"`
	// Review is the setting diff_review_mode.
	Review string `json:"review,omitempty"`
}

// Excerpt is a file or an output that the model is shown.
type Excerpt struct {
	From string `json:"from"`
	Text string `json:"text"`
}

// Chat is what a chat's turns have come to.
type Chat struct {
	// Turn is the latest.
	Turn Turn
	// Requests holds the words of the conversation's turns, and Replies what each was answered, if anything.
	Requests, Replies []string
	// Omitted are the files that the model's copy lacks, or only has as they were committed.
	Omitted []Omission
	// Reguided is set if the instructions have changed since the conversation's system prompt.
	Reguided bool
	// Writing is set from the first write of a step until its outcome is recorded.
	Writing *Applied
	// Made lists the turns that wrote to the work tree, unless they have been undone.
	Made []Made
	// Undone holds the words of the turns that were undone, and CutShort is set if one did not get to its end,
	// since the model was last spoken to.
	Undone   []string
	CutShort bool
}

// Written lists the writes that reached the work tree, and have not been undone.
func (c Chat) Written() (writes []Write) {
	for _, made := range c.Made {
		for _, step := range made.Steps {
			for _, file := range step.Files {
				if file.Refusal == "" {
					writes = append(writes, file.Write)
				}
			}
		}
	}
	return writes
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

// Guided holds the repository's instructions, whenever the work tree has others than before.
type Guided struct {
	From string `json:"from"`
	Text string `json:"text"`
}

func (e Guided) apply(r *Run) {
	r.Context.GuidanceFrom = e.From
	r.Context.Guidance = e.Text
	r.Chat.Reguided = len(r.conversation) > 0
}

// begin drops what is left of the last turn, and gives the run its limits anew.
func (turn Turn) begin(r *Run) {
	if r.Entry != nil {
		Left{Ending: loop.Halted}.apply(r)
	}
	last := len(r.Visits) - 1
	if last >= 0 {
		if !r.Chat.Turn.Undo && !r.Chat.Turn.Compact {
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
	if turn.Clear {
		r.conversation = nil
		r.Chat.Requests = nil
		r.Chat.Replies = nil
		r.Chat.Undone = nil
		r.Chat.Reguided = false
	} else if turn.Words != "" {
		r.Chat.Requests = append(r.Chat.Requests, turn.Words)
		r.Chat.Replies = append(r.Chat.Replies, "")
	}
	r.Granted = Granted{Visits: len(r.Visits), Spend: r.Spend, Worked: r.Worked}
}
