package tui

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/text"
)

// asked is a wait, with what has been answered. A run takes a moment to hear an answer, and nobody is asked twice
// meanwhile.
type asked struct {
	seq int
	// files holds the answers about writes, by path. settled is set once nothing is left to answer.
	files   map[string]bool
	settled bool
}

// followWait turns to a new wait, unless the person is busy reading or typing, and turns back when it is over.
func (w *watch) followWait() {
	wait := w.wait()
	if wait == nil {
		w.turnTo(w.left)
		return
	}
	if wait.Seq != w.asked.seq {
		w.asked = asked{seq: wait.Seq, files: map[string]bool{}}
		w.scrolls[waitTab] = scroll{}
		if w.scrolls[w.tab].following && w.prompt == nil {
			w.turnTo(waitTab)
		}
	}
	maps.Copy(w.asked.files, wait.Files)
}

// nextWrite is the place of the first held write without an answer, or -1.
func (w *watch) nextWrite(approval *run.ApprovalRequest) int {
	return slices.IndexFunc(
		approval.Writes,
		func(write run.Write) bool { _, decided := w.asked.files[write.Path]; return !decided },
	)
}

// undecided is what the screen asks a yes or a no for, or nil.
func (w *watch) undecided() *run.ApprovalRequest {
	wait := w.wait()
	if w.tab != waitTab || wait == nil || wait.Approval == nil || w.asked.settled || w.lacksDiff() ||
		wait.Approval.Writes != nil && w.nextWrite(wait.Approval) < 0 {
		return nil
	}
	return wait.Approval
}

func (w *watch) waitKeys() []binding {
	var keys []binding
	approval := w.undecided()
	switch {
	case w.tab == waitTab && w.wait().Approval == nil && !w.asked.settled:
		return []binding{{"enter", "answer"}}
	case approval == nil:
		return nil
	case approval.Writes != nil:
		return []binding{
			{"y", "write"},
			{"n", "reject"},
			{"t", "tell why not"},
			{"A", "approve rest"},
			{"R", "reject rest"},
		}
	case approval.Command != "":
		keys = []binding{{"y", "run it"}, {"n", "refuse it"}}
	case approval.Stage != "":
		keys = []binding{{"y", "go on"}, {"n", "end the run"}, {"m", "ask for changes"}}
	default:
		keys = []binding{{"y", "push it"}, {"n", "end the run"}}
	}
	if w.User.WhyNoApproval(w.wait()) != "" {
		return keys[1:]
	}
	return keys
}

// decide counts only for what is on the screen.
func (w *watch) decide(key string) tea.Cmd {
	approval, rest := w.undecided(), key == "A" || key == "R"
	if approval == nil || (rest || key == "t") && approval.Writes == nil {
		return nil
	}
	d := run.Decision{Wait: w.asked.seq, Approved: key == "y" || key == "A", Rest: rest}
	if approval.Writes != nil && !rest {
		d.Path = approval.Writes[w.nextWrite(approval)].Path
	}
	if key != "t" {
		return w.pass(d, approval)
	}
	w.prompt = &prompt{label: "Why not?", verb: "reject it", takesText: true, submit: func(words string) tea.Cmd {
		d.Words = words
		return w.pass(d, approval)
	}}
	return nil
}

// pass sends a decision, and then turns to what is left to decide.
func (w *watch) pass(d run.Decision, approval *run.ApprovalRequest) tea.Cmd {
	id := w.row.ID
	return w.send(func(ctx context.Context) error { return w.Decide(ctx, id, d) }, func() {
		if w.asked.seq != d.Wait {
			return
		}
		w.scrolls[waitTab] = (scroll{})
		if d.Path != "" {
			w.asked.files[d.Path] = d.Approved
		}
		w.asked.settled = d.Path == "" || w.nextWrite(approval) < 0
	}, func() {})
}

// compose asks for words, and offers them again if they could not be sent.
func (w *watch) compose(draft string) {
	refusal := w.whyNoStop()
	if refusal != "" && draft == "" {
		w.notice = amber.paint(refusal)
		return
	}
	id, label, answers := w.row.ID, "Message:", 0
	wait := w.wait()
	if wait != nil && wait.Approval == nil {
		label = "Answer:"
		answers = wait.Seq
	} else if wait != nil && wait.Approval.Stage != "" {
		label = "Changes:"
		answers = wait.Seq
	}
	w.prompt = &prompt{label: label, verb: "send", takesText: true, submit: func(words string) tea.Cmd {
		if strings.TrimSpace(words) == "" {
			return nil
		}
		return w.send(func(ctx context.Context) error { return w.Say(ctx, id, words) }, func() {
			w.notice = passed.label("Sent.")
			w.asked.settled = w.asked.settled || answers == w.asked.seq
		}, func() { w.compose(words) })
	}}
	w.prompt.insert(draft)
}

func (w *watch) whyNoStop() string { return permit.WhyNoInput(w.row, w.story.Run) }

// confirm takes Enter for a yes, since a y too many would approve something.
func (w *watch) confirm(refusal, question, verb string, do func(context.Context, string) error) {
	if refusal != "" {
		w.notice = amber.paint(refusal)
		return
	}
	id := w.row.ID
	w.prompt = &prompt{label: question, verb: verb, submit: func(string) tea.Cmd {
		return w.send(
			func(ctx context.Context) error { return do(ctx, id) },
			func() { w.notice = passed.label("Sent.") },
			func() {},
		)
	}}
}

func (w *watch) waitPage() (p page) {
	r, wait := w.story.Run, w.wait()
	approval, lead := wait.Approval, needed.String()+" "
	switch {
	case w.asked.settled || approval != nil && w.undecided() == nil:
		p.prose(passed.String()+" ", plain, "Your answer is in the run's inbox.")
		return p
	case approval == nil:
		p.prose(lead, amber.bold(), "The run waits for your answer.")
		for i, question := range wait.Questions {
			p.gap()
			p.prose(faint.paint(fmt.Sprintf("%2d. ", i+1)), plain, question)
		}
		if wait.Round != nil {
			p.gap()
			p.prose("  ", faint, "Answer “go” to leave the rest to Huginn.")
		}
		return p
	case approval.Writes != nil:
		next := w.nextWrite(approval)
		p.prose(
			lead,
			amber.bold(),
			fmt.Sprintf("Write this to your work tree? File %d of %d.", next+1, len(approval.Writes)),
		)
		p.gap()
		return append(p, w.diff.files[next]...)
	case approval.Command != "":
		p.prose(lead, amber.bold(), "Run this command in the sandbox?")
	case approval.Stage != "":
		p.prose(lead, amber.bold(), "Go on from the stage "+approval.Stage+"?")
	default:
		p.prose(lead, amber.bold(), "Push this change?")
	}
	p.prose("  ", plain, approval.Reason)
	p.prose("  ", amber, w.User.WhyNoApproval(w.wait()))
	if approval.Command != "" {
		p.gap()
		p.code(2, bold, text.Reveal(approval.Command))
	}
	if approval.Stage != "" && role.Product(r) != "" {
		p.gap()
		p.prose("  ", plain, text.Reveal(role.Product(r)))
	}
	if len(w.diff.whole) > 0 {
		p.gap()
	}
	return append(p, w.diff.whole...)
}
