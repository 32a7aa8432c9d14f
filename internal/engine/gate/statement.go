package gate

import (
	"cmp"
	"context"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

type judger interface {
	Judge(ctx context.Context) (*run.Run, error)
}

// statementCheck asks a judge whether a statement is true of the work. Anything but its yes is a no.
type statementCheck struct {
	statement string
	children  judger
}

func (c statementCheck) Examine(ctx context.Context, _ *run.Run) (run.Event, error) {
	judge, err := c.children.Judge(ctx)
	if err != nil {
		return nil, err
	}
	found := run.Judged{Reason: "A judge did not find this true: " + text.Line(c.statement, 500)}
	switch {
	case judge.Judgement != nil:
		found.Holds = judge.Judgement.Holds
		found.Words = judge.Judgement.Words
	case judge.Conclusion.Cause == run.Budget,
		judge.Conclusion.Cause == run.ModelError: // more work would not mend that
		return nil, judge.Conclusion.Setback
	default:
		found.Words = cmp.Or(judge.Conclusion.Words, judge.Conclusion.Reason)
	}
	return found, nil
}

func (statementCheck) Objection(r *run.Run) *run.Setback { return judgedWrong(r) }
