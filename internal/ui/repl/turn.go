package repl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/text"
)

// pollInterval is how soon an answer from the console or the cockpit is noticed.
const pollInterval = 200 * time.Millisecond

var interrupted = run.Setback{Cause: run.Stopped, Reason: "Interrupted."}

// take drives one turn to its end. Its error ends the chat.
func (s *session) take(ctx context.Context, turn run.Turn) error {
	turn.Words, turn.Data = s.Masker.Mask(turn.Words), s.Masker.Mask(turn.Data)
	turn.Review = s.Settings.DiffReviewMode
	turn.Model = s.model
	s.missed = false
	err := s.tell(ctx, run.Input{Turn: &turn})
	for err == nil && s.journal.Conclusion == nil {
		if s.journal.Resting() {
			err = s.answer(ctx)
		} else {
			err = s.work(ctx)
		}
	}
	switch {
	case errors.Is(err, run.ErrJournal):
		return err
	case errors.Is(err, context.Canceled), ctx.Err() != nil:
		return s.stop(ctx, interrupted)
	case err != nil:
		err = s.stop(ctx, run.Setback{Cause: run.Fault, Reason: err.Error()})
	}
	if err == nil &&
		len(s.journal.Loop.Stages) == 0 { // a chat keeps the commit that it began at, and so would fail again
		return errors.New("the chat could not begin")
	}
	return err
}

// work lets the engine go on until the run rests, or Ctrl-C is pressed.
func (s *session) work(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.keyboard.watch(cancel)()
	defer s.screen.busy()()
	return s.chat.Drive(ctx)
}

// tell has the run hear an input.
func (s *session) tell(ctx context.Context, input run.Input) error {
	err := permit.FromTerminal(ctx, s.db, s.journal.ID, input)
	if err != nil {
		return err
	}
	return s.chat.Listen(ctx)
}

// stop ends the turn under way, if there is one, even when the process has been told to end.
func (s *session) stop(ctx context.Context, why run.Setback) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	return s.tell(ctx, run.Input{Halt: &why})
}

// answer gets the person's word on one thing that the run holds back. It also returns once someone else has given
// theirs.
func (s *session) answer(ctx context.Context) error {
	wait := s.journal.Wait
	if wait.Approval == nil {
		return errors.New("the model asked a question that a chat cannot put")
	}
	decision := run.Decision{Wait: wait.Seq, Author: os.Getenv("USER")}
	question, keys := "Run it? [y]es [n]o", "yn"
	for i, write := range wait.Approval.Writes {
		_, decided := wait.Files[write.Path]
		if !decided {
			place := ""
			count := len(wait.Approval.Writes)
			if count > 1 {
				place = fmt.Sprintf("%d of %d", i+1, count)
			}
			s.screen.write(write, place)
			decision.Path = write.Path
			question = "Write it? [y]es [n]o [t]ell it why not [A]pprove the rest [R]eject the rest"
			keys = "yntAR"
			break
		}
	}
	if decision.Path == "" {
		s.screen.line(plain, "%s", wait.Approval.Reason)
		s.screen.line(bold, "  $ %s", text.Reveal(wait.Approval.Command))
	}
	if s.keyboard == nil {
		s.screen.line(yellow, "That needs approval, and there is no terminal to ask on.")
		decision.Rest = decision.Path != ""
		if decision.Rest {
			s.screen.line(yellow, "To write without asking, add --permissions=auto.")
		}
		return s.tell(ctx, run.Input{Decision: &decision})
	}
	key, err := s.keyboard.choose(ctx, question, keys, func() (bool, error) {
		err := s.chat.Listen(ctx)
		_, decided := wait.Files[decision.Path]
		return decided || s.journal.Wait != wait, err
	})
	switch {
	case errors.Is(err, context.Canceled) && ctx.Err() == nil && decision.Path != "": // it rejects the rest
		key = 'R'
	case err != nil, key == 0:
		return err
	case key == 't':
		why, err := s.keyboard.readLine(ctx, s.keyboard.editor("Why not? "))
		if err != nil && ctx.Err() != nil {
			return err
		}
		decision.Words = s.Masker.Mask(text.Clean(why))
	}
	decision.Approved = key == 'y' || key == 'A'
	decision.Rest = key == 'A' || key == 'R'
	return s.tell(ctx, run.Input{Decision: &decision})
}
