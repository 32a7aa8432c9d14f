package bench

import (
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Result is what became of one task. It is a stored format.
type Result struct {
	Prediction
	// Task is the digest of the task as it then was.
	Task    string   `json:"task"`
	Attempt *Attempt `json:"attempt,omitempty"`
	Grade   Grade    `json:"grade,omitzero"`
	// Trouble is what kept the task from a fair try. It is tried again next time.
	Trouble string `json:"trouble,omitempty"`
}

// Attempt is the run that made a patch.
type Attempt struct {
	Run   string    `json:"run"`
	State run.State `json:"state"`
	Cause run.Cause `json:"cause"`
	// Verdict is that of Huginn's own proof, if the patch had one.
	Verdict proof.Verdict `json:"verdict,omitempty"`
	Spend   run.Spend     `json:"spend"`
}

// unfair reports whether the model's server or the machine ended the run.
func (a *Attempt) unfair() bool {
	return a != nil && (a.Cause == run.ModelError || a.Cause == run.Fault || a.neverBegan())
}

// neverBegan reports whether the set-up failed before the model had a turn, as it does while a package registry is
// down.
func (a *Attempt) neverBegan() bool {
	return a != nil && a.Cause == run.Environment && a.Spend.Steps == 0
}

// Status is what the hidden tests say of a patch. The values are a stored format.
type Status string

// The statuses.
const (
	Resolved   Status = "resolved"
	Unresolved Status = "unresolved"
	// Ungraded means that the tests cannot tell a fix from none on this machine.
	Ungraded Status = "ungraded"
)

// Grade is a status with its grounds.
type Grade struct {
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Failing are the first of the tests that should have passed.
	Failing []string `json:"failing,omitempty"`
	Output  string   `json:"output,omitempty"`
	// Waived counts the PASS_TO_PASS tests that the real fix does not pass here either.
	Waived int `json:"waived,omitempty"`
}

// Resolved reports whether the hidden tests passed.
func (r Result) Resolved() bool { return r.Grade.Status == Resolved }

func (r Result) graded() bool { return r.Resolved() || r.Grade.Status == Unresolved }

// Counts reports whether the task had a fair try and a grade, so that the result can be held against another.
func (r Result) Counts() bool { return r.graded() && r.Trouble == "" }

func (r Result) proven() bool { return r.Attempt != nil && r.Attempt.Verdict == proof.Proven }

func (r Result) String() string {
	said := string(r.Grade.Status)
	switch {
	case r.Trouble != "":
		return "not finished. " + text.Line(r.Trouble, 500)
	case said == "":
		said = "attempted"
	case r.proven() && r.Grade.Status == Unresolved:
		said += `, yet "proven"`
	}
	if r.Attempt != nil && r.Attempt.Cause != run.Completed {
		said += " (" + string(r.Attempt.Cause) + ")"
	}
	return strings.TrimSpace(said + ". " + r.Grade.Reason)
}

// Summary adds results up.
type Summary struct {
	Tasks    int `json:"tasks"`
	Graded   int `json:"graded"`
	Resolved int `json:"resolved"`
	// Rate is Resolved out of Graded, and absent if nothing was graded.
	Rate *float64 `json:"resolve_rate,omitempty"`
	// Proven counts the graded patches that Huginn called so. FalseProven are those of them that the hidden tests fail.
	Proven      int      `json:"proven"`
	FalseProven []string `json:"false_proven"`
	Unfinished  []string `json:"unfinished"`
	Tokens      int      `json:"tokens"`
	Cost        float64  `json:"cost"`
}

// Summarize makes one.
func Summarize(results []Result) Summary {
	s := Summary{Tasks: len(results), FalseProven: []string{}, Unfinished: []string{}}
	for _, r := range results {
		if r.Attempt != nil {
			s.Tokens += r.Attempt.Spend.Tokens()
			s.Cost += r.Attempt.Spend.Cost
		}
		if r.Trouble != "" {
			s.Unfinished = append(s.Unfinished, r.ID)
		}
		if !r.Counts() {
			continue
		}
		s.Graded++
		if r.proven() {
			s.Proven++
		}
		if r.Resolved() {
			s.Resolved++
		} else if r.proven() {
			s.FalseProven = append(s.FalseProven, r.ID)
		}
	}
	if s.Graded > 0 {
		s.Rate = new(float64(s.Resolved) / float64(s.Graded))
	}
	return s
}

func (s Summary) String() string {
	var out strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&out, "%-16s%s\n", name, fmt.Sprintf(format, args...))
	}
	if s.Rate != nil {
		row("Resolved", "%d of %d graded (%.1f%%)", s.Resolved, s.Graded, 100**s.Rate)
	}
	if s.Proven > 0 {
		row(`False "proven"`, "%d of %d%s", len(s.FalseProven), s.Proven, listed(s.FalseProven))
	}
	if s.Graded < s.Tasks {
		row("Not graded", "%d of %s", s.Tasks-s.Graded, text.Plural(s.Tasks, "task"))
	}
	if len(s.Unfinished) > 0 {
		row("Not finished", "%d%s. The same command tries them again.", len(s.Unfinished), listed(s.Unfinished))
	}
	if s.Cost > 0 {
		row("Spent", "%s, $%.2f", text.Plural(s.Tokens, "token"), s.Cost)
	} else if s.Tokens > 0 {
		row("Spent", "%s", text.Plural(s.Tokens, "token"))
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// listed follows a count with what it counts.
func listed(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return ": " + text.Line(strings.Join(names, ", "), 400)
}
