// Package permit decides whether a run may be started, stopped, retried or approved. GitHub, NATS, the console, the
// cockpit and the terminal all ask here, so the rules are the same for each. Who the person is, they check themselves.
//
// A function named WhyNo… looks only at its arguments, and returns a sentence for the person or an empty string.
// A function that reads the store returns such a sentence as a Refusal.
package permit

import (
	"context"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/store"
)

// Refusal is the error of a request that is not allowed as things stand.
type Refusal struct {
	// Reason is a sentence for whoever asked.
	Reason string
	// Busy is set if the request only has to wait for another run on its thread.
	Busy bool
	// Limit names the operator's daily cap, if reaching it is the reason.
	Limit string
}

func (r Refusal) Error() string { return r.Reason }

// Refuse turns a reason into a Refusal. It returns nil if the reason is empty.
func Refuse(reason string) error {
	if reason == "" {
		return nil
	}
	return Refusal{Reason: reason}
}

// Predates reports whether a comment was written before a moment. It allows for GitHub's times, which are in whole
// seconds and come from another clock.
func Predates(written, moment time.Time) bool {
	return written.Add(2 * time.Second).Before(moment)
}

// Thread is an issue or a pull request, with what is needed to decide about its runs.
type Thread struct {
	Store  *store.Store
	Caps   config.Caps
	Repo   int64
	Number int
}

// checkCaps refuses once one of the day's caps is reached. The caps on the number of runs only apply to a new run.
func (t Thread) checkCaps(ctx context.Context, newRun bool) error {
	limit, err := t.Store.Ledger.Exhausted(ctx, t.Caps, t.Repo, t.Number, newRun)
	if err != nil || limit == "" {
		return err
	}
	return Refusal{Reason: "The operator's limit of " + limit + " is reached.", Limit: limit}
}
