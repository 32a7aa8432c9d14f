package terminal

import (
	"bufio"
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// pollInterval is how soon an answer from the console or the cockpit is noticed.
const pollInterval = 200 * time.Millisecond

// keyboard reads lines. A read cannot be called off, so one that is under way is kept for the next question.
type keyboard struct {
	in      *bufio.Reader
	reading chan string
}

// next gives the next line, which is empty at the end of the input. One that was typed since the last question
// was answered elsewhere is dropped, for it was meant for that.
func (k *keyboard) next() <-chan string {
	if k.reading == nil || len(k.reading) > 0 {
		line := make(chan string, 1)
		k.reading = line
		go func() {
			said, _ := k.in.ReadString('\n')
			line <- said
		}()
	}
	return k.reading
}

// answer asks the person for what a run waits for, and tells the run. It also returns once someone else has done so.
func (t Terminal) answer(ctx context.Context, keys *keyboard, j *run.Journal, tell func(run.Input) error) error {
	wait, asked := j.Wait, question(j.Run)
	t.say("\n%s", asked)
	for line := keys.next(); ; {
		select {
		case said := <-line:
			keys.reading = nil
			if j.AwaitsStageApproval() && said != "" && strings.TrimSpace(said) == "" { // a stray Enter decides nothing
				return t.answer(ctx, keys, j, tell)
			}
			return tell(meaning(j.Run, asked, said))
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
		err := engine.Listen(ctx, j)
		if err != nil {
			return err
		} else if j.Wait != wait {
			t.say("That was answered elsewhere.")
			return nil
		}
	}
}

func question(r *run.Run) string {
	wait := r.Wait
	switch {
	case r.AwaitsStageApproval():
		return text.Reveal(
			strings.TrimSpace(role.Product(r)+"\n\n"+wait.Approval.Diff),
		) + "\n\nThe stage " + wait.Approval.Stage + " is ready. y goes on, n ends the run, and anything else revises it."
	case wait.Round != nil:
		return strings.Join(wait.Questions, "\n") + "\nAnswer in one line, or say go to leave the rest to Huginn."
	case wait.Approval != nil:
		return wait.Approval.Reason + "\n  " + text.Reveal(wait.Approval.Command) + "\nAllow it? [y/N]"
	}
	return strings.Join(r.Wait.Questions, "\n")
}

// meaning is what a line comes to as an answer.
func meaning(r *run.Run, asked, said string) run.Input {
	wait, words := r.Wait, run.Post{Writer: true, Text: cmp.Or(strings.TrimSpace(said), "Decide for yourself.")}
	yes, decides := map[string]bool{"y": true, "yes": true, "n": false, "no": false}[strings.ToLower(words.Text)]
	switch {
	case said == "":
		return run.Input{
			Halt: &run.Setback{
				Cause:  run.GaveUp,
				Reason: "The run needs an answer, and nobody is at the terminal.",
				Words:  asked,
			},
		}
	case wait.Approval != nil && (decides || !r.AwaitsStageApproval()):
		return run.Input{Decision: &run.Decision{Wait: wait.Seq, Approved: yes}}
	case wait.Round != nil && run.SaysGo(said):
		return run.Input{Go: &words}
	}
	return run.Input{Words: &words}
}
