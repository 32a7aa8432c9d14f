package score

import (
	"cmp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Cause is what went wrong in a run, where a run.Cause only says what ended it. The values are a stored format.
type Cause string

// The causes.
const (
	Environment   Cause = "environment"
	ModelServer   Cause = "model_server"
	Window        Cause = "window"
	ToolUse       Cause = "tool_use"
	Lost          Cause = "lost"
	Budget        Cause = "budget"
	GaveUp        Cause = "gave_up"
	NotReproduced Cause = "not_reproduced"
	WrongFix      Cause = "wrong_fix"
	Regression    Cause = "regression"
	Unsound       Cause = "unsound"
	Rejected      Cause = "rejected"
	Unanswered    Cause = "unanswered"
	Outside       Cause = "outside"
)

// meanings holds what happened, and what to do about it.
var meanings = map[Cause][2]string{
	Environment: {"the set-up, the settings or the tests did not work", "`huginn doctor` tries them."},
	ModelServer: {"the model's server failed", "`huginn doctor` tries it."},
	Window: {
		"the work did not fit the model's window",
		"Raise the server's context size, and HUGINN_MODEL_CONTEXT with it.",
	},
	ToolUse: {"the model could not use its tools", "`huginn improve` tries another edit tool and prompt."},
	Lost: {
		"the model went in circles or used up its steps",
		"`huginn improve` tries more steps and a lower temperature.",
	},
	Budget:        {"a limit on tokens, cost or time was reached", "Raise it, or ask for smaller changes."},
	GaveUp:        {"the model gave up", "`huginn runs show` has its reasons."},
	NotReproduced: {"no test showed the problem", "A report with an input and the expected result helps most."},
	WrongFix:      {"the change did not make its test pass", "Try candidates=3, or a stronger model."},
	Regression: {
		"the change broke something else",
		"Check that the model can run all tests within run.command_timeout.",
	},
	Unsound:    {"the test passed, but not because of a fix", "The proof caught that; try a stronger model."},
	Rejected:   {"a review or a gate still objected", "Put what they keep asking for into AGENTS.md."},
	Unanswered: {"nobody answered the run", "Watch the issues on which Huginn asks."},
	Outside:    {"GitHub, a push or Huginn itself stopped the run", "`huginn runs show` says which."},
}

// Words says what happened, as a clause.
func (c Cause) Words() string { return cmp.Or(meanings[c][0], string(c)) }

func plainCause(ending run.Cause) Cause {
	return cmp.Or(map[run.Cause]Cause{
		run.Environment: Environment, run.BadSettings: Environment, run.ModelError: ModelServer, run.StepLimit: Lost, run.Stuck: Lost,
		run.Budget: Budget, run.GaveUp: GaveUp, run.NotReproduced: NotReproduced, run.Unproven: WrongFix,
		run.Blocked: Rejected, run.Objected: Rejected, run.Expired: Unanswered,
	}[ending], Outside)
}

// lastEntry is how the last entry into a stage went.
type lastEntry struct {
	stage  loop.Stage
	ending run.Cause
	// calls and edits are those that were refused, of all.
	calls, edits Rate
	// silences counts the last replies in a row that called no tool, and summaries the times that the window was full.
	silences, summaries int
	// waiting is set if the run ended while it waited for a person.
	waiting bool
	// candidate is the one that speaks for all, if none was chosen.
	candidate *run.Run
}

// editTools are those that change a part of a file.
var editTools = []string{"edit_file", "replace_text"}

func (e *lastEntry) note(message agent.Message, answers string) {
	answer := (Rate{one(message.Refused), 1})
	switch {
	case message.Role == agent.RoleAssistant && len(message.Calls) == 0:
		e.silences++
	case message.Role == agent.RoleAssistant:
		e.silences = 0
	case message.Role == agent.RoleCompaction && message.Text != "":
		e.summaries++
	case slices.Contains(editTools, answers):
		e.calls, e.edits = e.calls.plus(answer), e.edits.plus(answer)
	case answers != "":
		e.calls = e.calls.plus(answer)
	}
}

func (e lastEntry) fumbled() bool {
	return e.silences >= 3 || e.calls.Often(3, 0.5) || e.edits.Often(3, 0.5)
}

// overflow is in the harness's own sentence for a brief that is too long, which nothing else in a journal tells from an
// outage.
const overflow = "does not fit the model's window"

// diagnose looks behind the ending. A run that uses up its steps mending a regression has failed because of the
// regression.
func diagnose(r *run.Run, last lastEntry) Cause {
	ended := plainCause(r.Conclusion.Cause)
	if last.ending != "" &&
		(ended == WrongFix || ended == Lost) { // a loop that has run out of entries says no more than that
		ended = plainCause(last.ending)
	}
	spent := slices.Contains([]Cause{Lost, Budget, GaveUp}, ended)
	work := cmp.Or(last.candidate, r).Work
	verdict := work.Proof
	switch {
	case last.waiting && ended == GaveUp:
		return Unanswered
	case ended == ModelServer && strings.Contains(r.Conclusion.Reason, overflow):
		return Window
	case !spent && ended != WrongFix:
		return ended
	case spent && last.fumbled():
		return ToolUse
	case spent && last.summaries >= 2:
		return Window
	case verdict != nil && !verdict.Verdict.Holds():
		return flaw(*verdict)
	case len(work.Blocking()) > 0, r.Objection != nil:
		return Rejected
	case ended == GaveUp && last.stage.Produces == loop.Repro && work.Red == nil:
		return NotReproduced
	}
	return ended
}

// flaw goes by the kinds of a proof's blocking remarks.
func flaw(p proof.Proof) Cause {
	has := func(kinds ...string) bool {
		return slices.ContainsFunc(p.Blocking(), func(r proof.Remark) bool { return slices.Contains(kinds, r.Kind) })
	}
	switch {
	case p.Verdict == proof.Environment:
		return Environment
	case p.Verdict == proof.NotReproduced, has("not_red"):
		return NotReproduced
	case has("not_green"):
		return WrongFix
	case has("frozen_changed", "canary", "loosened", "hidden", "no_source_change", "detects_runner", "no_teeth", "needs_setup"),
		has("reads_source", "no_assertion", "not_executed", "not_loaded", "unused_value", "only_constant", "any_value"):
		return Unsound
	case has("newly_failing", "newly_skipped", "vanished", "broken", "lint_bug", "check_failed", "syntax_error", "missing_import"):
		return Regression
	}
	return WrongFix
}
