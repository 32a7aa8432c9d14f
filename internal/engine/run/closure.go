package run

import (
	"cmp"
)

// Closure is how a run ended, and how much of it GitHub shows.
type Closure struct {
	// Conclusion is nil until the run has ended.
	Conclusion *Concluded
	// Pull is the number of the pull request that shows the work, or zero.
	Pull int

	// rested is the event at which the run came to need showing, and shown the last that GitHub shows.
	rested, shown int
}

// Concluded is the run's result.
type Concluded struct {
	State State `json:"state"`
	Setback
}

func (e Concluded) apply(r *Run) {
	r.Conclusion = &e
	r.Wait = nil
	r.Halt = nil
	r.rested = r.Seq
	if r.HasCommits() || e.State == Done && r.Loop.Commits() {
		r.Work.Unfinished = e.State != Done
	}
	r.Release = nil
	if r.Withheld == nil {
		r.pushedWork = r.Work
	}
}

// Cause is why a run ended, from a fixed list. The values are a stored format.
type Cause string

// The causes.
const (
	Completed     Cause = "completed"
	Unproven      Cause = "unproven"
	NotReproduced Cause = "not_reproduced"
	Blocked       Cause = "blocking_finding"
	GaveUp        Cause = "gave_up"
	StepLimit     Cause = "step_limit"
	Budget        Cause = "budget"
	Stuck         Cause = "stuck"
	ModelError    Cause = "model_error"
	Environment   Cause = "environment"
	BadSettings   Cause = "settings"
	Refused       Cause = "refused_by_github"
	Overtaken     Cause = "branch_changed"
	Secret        Cause = "secret"
	Stopped       Cause = "stopped"
	Fault         Cause = "fault"
	Objected      Cause = "gate"
	Expired       Cause = "expired"
)

// Setback is a cause with its story.
type Setback struct {
	Cause Cause `json:"cause,omitempty"`
	// Reason is a sentence or two of the harness's, which may quote names from elsewhere.
	Reason string `json:"reason,omitempty"`
	// Words are the model's own. Output is a program's.
	Words  string `json:"words,omitempty"`
	Output string `json:"output,omitempty"`
	// Question is what the model would ask the reporter.
	Question string `json:"question,omitempty"`
}

func (s Setback) Error() string { return s.Reason }

// CheckComplete is asked at the end of the loop. It returns nil if the run has succeeded, or else a Setback.
// Whatever a loop says, commits are only done with a proof that holds.
func (r *Run) CheckComplete() error {
	switch {
	case r.Name != "" || !r.HasCommits() || r.Work.sound():
		return nil
	case r.Work.Holds() && len(r.Work.Blocking()) > 0:
		return Setback{Cause: Blocked, Reason: "The loop " + r.Loop.Name + " ended with a blocking finding open."}
	case r.Work.Holds():
		return Setback{
			Cause:  Unproven,
			Reason: "The loop " + r.Loop.Name + " ended without a review of its last commit.",
		}
	}
	return Setback{
		Cause:  Unproven,
		Reason: "The loop " + r.Loop.Name + " ended without a proof that holds for its last commit.",
	}
}

// Succeeded is the end of a run that has completed its loop.
func Succeeded() Concluded { return Concluded{Done, Setback{Cause: Completed}} }

// Conclude is the end to which a setback brings the run: partial if it leaves commits to look at.
func (r *Run) Conclude(setback Setback) Concluded {
	switch {
	case setback.Cause == Completed:
		return Concluded{Done, setback}
	case setback.Cause == Stopped:
		return Concluded{Cancelled, setback}
	case r.HasCommits() && r.Withheld == nil:
		return Concluded{Partial, setback}
	}
	return Concluded{Failed, setback}
}

// Shown is the publisher's report.
type Shown struct {
	// Seq is the last event that it took into account.
	Seq  int `json:"seq"`
	Pull int `json:"pull,omitempty"`
	// Trouble is why GitHub does not show the run as it is.
	Trouble string `json:"trouble,omitempty"`
}

func (shown Shown) note(r *Run) {
	r.shown = max(r.shown, shown.Seq)
	r.Pull = cmp.Or(shown.Pull, r.Pull)
	if shown.Trouble == "" || shown.Seq < r.rested {
		return
	}
	trouble := Setback{Cause: Refused, Reason: shown.Trouble}
	switch {
	case r.Conclusion == nil:
		r.Halt = &trouble
	case r.Conclusion.State == Done: // what nobody can see is not done
		concluded := r.Conclude(trouble)
		r.Conclusion = &concluded
	}
}

// Unshown reports whether the run rests, and GitHub does not show that yet.
func (r *Run) Unshown() bool { return r.Resting() && !r.Task.Local() && r.shown < r.rested }

// Rested is the event at which the run last came to rest.
func (c *Closure) Rested() int { return c.rested }
