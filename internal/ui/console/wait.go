package console

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/ui/console/scoped"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

// Wait is what a person is needed for.
type Wait struct {
	// Seq names the wait in a decision.
	Seq       int      `json:"seq"`
	Kind      string   `json:"kind" oneof:"questions push command gate writes"`
	Reason    string   `json:"reason,omitempty"`
	Questions []string `json:"questions,omitempty"`
	Command   string   `json:"command,omitempty"`
	// Product is what the stage at a gate has made.
	Product string `json:"product,omitempty"`
	// Approvals is how many different writers must approve, and Approvers are those who have.
	Approvals int      `json:"approvals,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
	// NoApproval says why you can only reject it.
	NoApproval string `json:"no_approval,omitempty"`
	// Decided is set once a decision is pending that ends the wait.
	Decided bool `json:"decided,omitempty"`
}

// addWaits adds whom a run waits for: a person, or a worker to hear what people have told it.
func (c caller) addWaits(ctx context.Context, d *Detail, found scoped.Run, r *run.Run) error {
	row := found.Row()
	if row.Pruned {
		return nil
	}
	pending, err := found.InputsAfter(ctx, r.Heard)
	if err != nil {
		return err
	}
	for _, input := range pending {
		said := story.Pending(input)
		if said != "" {
			d.Pending = append(d.Pending, said)
		}
	}
	if permit.Wait(row, r) != nil {
		d.Wait = waitOf(r, pending, c.data.User())
	}
	if r.Task.Local() || !permit.Live(row, r) && d.Pending == nil && !row.AwaitsWorker {
		return nil
	}
	hasWorker, err := c.data.HasWorker(ctx)
	d.NoWorker = !hasWorker
	d.MissingLabel = row.MissingLabel
	return err
}

func waitOf(r *run.Run, pending []run.Input, user permit.User) *Wait {
	foreseen, decided := foresee(*r.Wait, pending)
	approval := r.Wait.Approval
	if approval == nil {
		return &Wait{Seq: r.Wait.Seq, Kind: "questions", Questions: r.Wait.Questions, Decided: decided}
	}
	wait := &Wait{
		Seq:     r.Wait.Seq,
		Kind:    "push",
		Reason:  approval.Reason,
		Command: approval.Command,
		Decided: decided,
	}
	if approval.Approvals > 1 {
		wait.Approvals = approval.Approvals
		wait.Approvers = foreseen.Approvers
	}
	if !decided {
		wait.NoApproval = user.WhyNoApproval(&foreseen)
	}
	switch {
	case approval.Writes != nil:
		wait.Kind = "writes"
	case approval.Command != "":
		wait.Kind = "command"
	case approval.Stage != "":
		wait.Kind = "gate"
		wait.Product = role.Product(r)
	}
	return wait
}

// foresee adds the approvals that a run has yet to hear, and reports whether the inputs leave nothing to decide.
func foresee(wait run.Wait, pending []run.Input) (foreseen run.Wait, decided bool) {
	wait.Approvers = slices.Clone(wait.Approvers)
	for _, input := range pending {
		decision := input.Decision
		if input.Halt != nil {
			return wait, true
		}
		if decision == nil || decision.Wait != wait.Seq || decision.Path != "" || wait.Approval == nil {
			continue
		}
		if decision.Approved && !wait.ApprovedBy(decision.Author) {
			wait.Approvers = append(wait.Approvers, decision.Author)
		}
		if !decision.Approved || len(wait.Approvers) >= wait.Approval.Approvals {
			return wait, true
		}
	}
	return wait, false
}
