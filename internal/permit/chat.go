package permit

import (
	"context"
	"fmt"
)

// CheckChatStart is CheckStart for a thread in a chat service. It has no number, so its runs are counted by the start
// of their request ids.
func (t Thread) CheckChatStart(ctx context.Context, requestPrefix string) error {
	today, err := t.Store.Ledger.RunsToday(ctx, requestPrefix)
	if err != nil {
		return err
	}
	if t.Caps.ThreadRuns > 0 && today >= t.Caps.ThreadRuns {
		return Refuse(fmt.Sprintf("The operator's limit of %d runs a day on one thread is reached.", t.Caps.ThreadRuns))
	}
	t.Caps.ThreadRuns = 0
	return t.CheckStart(ctx)
}
