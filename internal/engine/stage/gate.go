package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// check is a gate's work. Look records what it finds, and object reads the record. Either may be nil.
type check struct {
	look   func(*Worker, context.Context) error
	object func(*Worker) *run.Setback
}

func (w *Worker) check() (check, bool) {
	switch named := w.Stage().Gate.Check; {
	case named.Command != "":
		return check{(*Worker).runCheck, (*Worker).judgedWrong}, true
	case named.Statement != "":
		return check{(*Worker).weighStatement, (*Worker).judgedWrong}, true
	}
	found, known := map[string]check{
		"":                   {},
		loop.CheckProof:      {(*Worker).prove, (*Worker).unproven},
		loop.CheckNoHarm:     {(*Worker).prove, (*Worker).unproven},
		loop.CheckDoubts:     {(*Worker).doubt, nil}, // the critic weighs them
		loop.CheckFindings:   {nil, (*Worker).blocked},
		loop.CheckScope:      {(*Worker).scope, nil},
		loop.CheckMerge:      {(*Worker).merge, (*Worker).conflicted},
		loop.CheckCandidates: {(*Worker).contest, (*Worker).noneChosen},
		loop.CheckCheckpoint: {(*Worker).checkpoint, (*Worker).judgedWrong},
		loop.CheckStub:       {nil, (*Worker).stubMissed},
	}[w.Stage().Gate.Check.Name]
	return found, known
}

// gate runs the stage's check, and then asks a writer if the loop says so.
func (w *Worker) gate(ctx context.Context) (run.Left, error) {
	stage := w.Stage()
	check, known := w.check()
	if !known {
		return run.Left{}, run.Setback{Cause: run.BadSettings, Reason: fmt.Sprintf("There is no check named %q.", stage.Gate.Check.Name)}
	}
	if check.look != nil && !w.Entry.Checked && !w.Entry.ApprovalAsked {
		if err := check.look(w, ctx); err != nil {
			return run.Left{}, err
		}
	}
	if check.object != nil {
		if objection := check.object(w); objection != nil {
			return run.Left{Ending: loop.Failed, Setback: *objection}, nil
		}
	}
	switch {
	case w.Entry.Revise:
		return run.Left{Ending: loop.Revised, Setback: run.Setback{Cause: run.Objected, Reason: "A maintainer wants changes. Their last words above say which."}}, nil
	case !stage.Gate.Human() || w.Entry.Decided[run.ApprovalRequest{Stage: stage.ID}.Subject()]:
		return run.Left{Ending: loop.Passed}, nil
	}
	held := run.ApprovalRequest{Stage: stage.ID, Reason: "The stage " + stage.ID + " needs a writer's approval.", Approvals: w.approvals()}
	if w.Work.Head != w.Work.Base && (stage.Role == "" || w.Entry.Commits > 0) {
		diff, err := w.Site.Mirror.Diff(ctx, w.Work.Base, w.Work.Head)
		if err != nil {
			return run.Left{}, err
		}
		held.Diff = text.Cut(diff, maxPatch/2)
	}
	return run.Left{}, w.pause(ctx, held)
}

func (w *Worker) approvals() int {
	if w.Settings.Countersign && !w.Task.Local() {
		return 2
	}
	return 1
}

func (w *Worker) blocked() *run.Setback {
	if blocking := w.Work.Blocking(); len(blocking) > 0 {
		return &run.Setback{Cause: run.Blocked, Reason: "The review left " + text.Plural(len(blocking), "blocking finding") + "."}
	}
	if shortfall := w.Work.Review.Shortfall(); shortfall != "" {
		return &run.Setback{Cause: run.Objected, Reason: shortfall + "."}
	}
	return nil
}

func (w *Worker) judgedWrong() *run.Setback {
	if found := w.Judgement; !found.Holds {
		return &run.Setback{Cause: run.Objected, Reason: found.Reason, Words: found.Words, Output: text.Cut(found.Output, maxProse)}
	}
	return nil
}

// runCheck runs a gate's command in a clean checkout of the head, with the run's documents in $HUGINN_DOCUMENTS.
func (w *Worker) runCheck(ctx context.Context) error {
	if err := w.inTime(); err != nil {
		return err
	}
	line := w.Stage().Gate.Check.Command
	workspace, err := w.Site.Checkout(ctx, "gate", w.Work.Head)
	if err != nil {
		return err
	}
	box, err := w.Site.Installer.OpenBuilt(ctx, workspace, w.Work.Head)
	if failed, ok := errors.AsType[*sandbox.SetupError](err); ok {
		return w.Add(ctx, run.Judged{Reason: "The set-up command `" + failed.Command + "` failed.", Output: failed.Output})
	} else if err != nil {
		return err
	}
	for name, content := range w.Work.Documents {
		if err := os.WriteFile(path.Join(box.Scratch.Host, string(name)), []byte(content+"\n"), 0o600); err != nil {
			return err
		}
	}
	var output text.Ends
	result, err := box.Run(ctx, sandbox.Command{
		Args: sandbox.Shell(line), Env: []string{"HUGINN_DOCUMENTS=" + box.Scratch.Inside, "HUGINN_BASE=" + w.since()},
		Stdout: &output, Stderr: &output, Timeout: w.Settings.Run.CommandTimeout, Services: true,
	})
	if err != nil {
		return err
	}
	outcome := fmt.Sprint("ended with exit code ", result.ExitCode)
	if result.TimedOut {
		outcome = "ran out of time"
	}
	return w.Add(ctx, run.Judged{
		Holds: result.ExitCode == 0, Reason: fmt.Sprintf("The check `%s` %s.", text.Line(line, 200), outcome), Output: text.Cut(strings.TrimSpace(text.Terminal(output.String())), maxProse),
	})
}

// weighStatement asks a judge who has seen none of the work being done. Anything but its yes is a no.
func (w *Worker) weighStatement(ctx context.Context) error {
	stage := w.Stage()
	// After a step the work is another, and after a retry the last judge may be what failed.
	key := fmt.Sprint("judge ", len(w.Visits), w.Retries)
	judges, err := w.supervise(ctx, key, func() (run.Spawned, error) {
		part, err := role.Load("reviewer", w.Loop.Roles)
		shown := slices.Compact(slices.Sorted(slices.Values(slices.Concat(stage.Consumes, []loop.Artifact{stage.Produces, loop.Change}))))
		goal := "Decide whether this statement is true of the work above, then call submit_verdict.\n\n" + stage.Gate.Check.Statement
		judge := w.child("judge", 0, loop.Stage{ID: stage.ID, Role: "reviewer", Consumes: shown, Produces: loop.Verdict, Goal: goal}, part.Role)
		return run.Spawned{Head: w.Work.Head, Children: []run.Child{judge}}, err
	})
	if err != nil {
		return err
	}
	found := run.Judged{Reason: "A judge did not find this true: " + text.Line(stage.Gate.Check.Statement, 500)}
	switch judge := judges[0]; {
	case judge.Judgement != nil:
		found.Holds, found.Words = judge.Judgement.Holds, judge.Judgement.Words
	case judge.Conclusion.Cause == run.Budget, judge.Conclusion.Cause == run.ModelError: // more work would not mend that
		return judge.Conclusion.Setback
	default:
		found.Words = cmp.Or(judge.Conclusion.Words, judge.Conclusion.Reason)
	}
	return w.Add(ctx, found)
}

func (w *Worker) submitVerdict() agent.Tool {
	type arguments struct {
		Evidence string `json:"evidence" jsonschema:"What you saw, and if the statement is false, what has to change."`
		True     bool   `json:"true"`
	}
	return closing(w, "submit_verdict", "Hand in your verdict on the statement.", func(_ context.Context, a arguments) (run.Result, error) {
		return run.Judged{Holds: a.True, Words: prose(a.Evidence)}, nil
	})
}
