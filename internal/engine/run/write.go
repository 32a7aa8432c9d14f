package run

import (
	"io/fs"
	"slices"
)

// Write is a change to one file of a person's own work tree.
type Write struct {
	Path string   `json:"path"`
	Kind EditKind `json:"kind"`
	// Diff is unified, and may be cut. Content is the whole file as it would be, while it is held and unless it is
	// large.
	Diff    string `json:"diff"`
	Content []byte `json:"content,omitempty"`
	// Risk says why it would wait for a person even where most writes do not.
	Risk string `json:"risk,omitempty"`
}

// settleWrites ends the wait once each file has its answer.
func (decision Decision) settleWrites(r *Run) {
	undecided := 0
	for _, write := range r.Wait.Approval.Writes {
		_, decided := r.Wait.Files[write.Path]
		switch {
		case decided:
		case decision.Path == "" || decision.Rest || decision.Path == write.Path:
			r.Wait.Files[write.Path] = decision.Approved
		default:
			undecided++
		}
	}
	if decision.Rest {
		r.Entry.Rest = &decision
	}
	if undecided == 0 {
		r.Entry.Verdicts = r.Wait.Files
		r.Wait = nil
	}
}

// Offer is a step whose writes wait for a person.
type Offer struct {
	From, To string
	Writes   []Write
	// Outcomes are those of the files that were accepted while others still waited.
	Outcomes []Outcome
}

// Open leaves out the writes that have an outcome.
func (o *Offer) Open(writes []Write) []Write {
	done := map[string]bool{}
	for _, outcome := range o.Outcomes {
		done[outcome.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(writes), func(write Write) bool { return done[write.Path] })
}

// Writing says what is about to be written, so that a crash can hide none of it. An Applied follows.
type Writing struct {
	Step Applied `json:"step"`
}

func (e Writing) apply(r *Run) { r.Chat.Writing = &e.Step }

// Applied is what became of one step's changes to a person's work tree.
type Applied struct {
	// From and To are the step's files before and after it, among the chat's versions.
	From  string    `json:"from"`
	To    string    `json:"to"`
	Files []Outcome `json:"files"`
	// Folders are those above the files that were there before, by path.
	Folders map[string]Folder `json:"folders,omitempty"`
	// Partial is set if other files of the step still wait.
	Partial bool `json:"partial,omitempty"`
}

// Outcome is what became of one file.
type Outcome struct {
	Write
	// Refusal says why the person's file was left as it is. It is empty if the file was written.
	Refusal string `json:"refusal,omitempty"`
	// Permissions and Owner are those that it had before.
	Permissions fs.FileMode `json:"permissions,omitempty"`
	Owner       *Owner      `json:"owner,omitempty"`
}

// Folder is what it takes to make one again.
type Folder struct {
	Permissions fs.FileMode `json:"permissions"`
	Owner       *Owner      `json:"owner,omitempty"`
}

// Owner is a file's user and group, by their ids.
type Owner struct {
	User  int `json:"user"`
	Group int `json:"group"`
}

func (e Applied) apply(r *Run) {
	r.Chat.Writing = nil
	if e.Partial {
		r.Entry.Offer.Outcomes = append(r.Entry.Offer.Outcomes, e.Files...)
	} else {
		r.Entry.Offer = nil
		r.Entry.Verdicts = nil
	}
	e.Files = slices.DeleteFunc(slices.Clone(e.Files), func(file Outcome) bool { return file.Refusal != "" })
	if len(e.Files) == 0 {
		return
	}
	made := r.Chat.Made
	if len(made) == 0 || made[len(made)-1].Entry != r.Entry.Count {
		r.Chat.Made = append(made, Made{Entry: r.Entry.Count, Words: r.Chat.Turn.Words})
	}
	last := &r.Chat.Made[len(r.Chat.Made)-1]
	last.Steps = append(last.Steps, e)
}

// Undone takes back the last turn that wrote, in all the files that have no Refusal.
type Undone struct {
	Files []Outcome `json:"files"`
}

func (e Undone) apply(r *Run) {
	last := len(r.Chat.Made) - 1
	r.Entry.Result = e
	r.Chat.Undone = append(r.Chat.Undone, r.Chat.Made[last].Words)
	r.Chat.Made = r.Chat.Made[:last]
}

func (Undone) result() {}
