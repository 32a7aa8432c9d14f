// Package intake turns GitHub's events into runs, and into inputs for runs.
//
// An event may come late, twice or out of order, and is handled again after any error. So whatever it causes
// is keyed by its origin, and where the present state matters, GitHub is asked.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/webhook"
)

// Intake handles deliveries.
type Intake struct {
	Store    *store.Store
	App      *api.App
	Settings config.Operator
	Masker   *text.Masker
	Log      *slog.Logger
}

// maxAge is how long after it was given a command is still acted on.
const maxAge = 24 * time.Hour

// errBusy puts an event off until its thread's run rests.
var errBusy = store.Later(time.Second)

// hearing is the handling of one event.
type hearing struct {
	Intake
	webhook.Event
	repo *api.Repo
	// origin names the event, and age is how long ago it was stored.
	origin string
	age    time.Duration
	// outside is set for a Request, whose answer goes to whoever asked and not to the thread.
	outside bool
	// payload is the delivery, for what its Event leaves out.
	payload []byte
	// runs are those of its thread, newest first.
	runs []store.Row
	// current is its pull request, once that has been asked for.
	current *github.PullRequest
}

// Handle acts on a stored delivery.
func (in Intake) Handle(ctx context.Context, id string) error {
	in.Log = in.Log.With("delivery", id)
	delivery, age, err := in.Store.Deliveries.Get(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	event, err := delivery.Parse()
	switch {
	case err != nil:
		in.Log.Warn("a delivery cannot be read", "error", err)
		return nil
	case event.Name == webhook.Installation:
		return in.uninstalled(ctx, event)
	case age > maxAge || event.Thread.Number == 0 && event.Name != webhook.Push || event.InstallationID == 0:
		return nil
	}
	served, err := in.App.Serves(ctx, event.Repository.Owner)
	if err != nil {
		return err
	} else if !served {
		in.Log.Info("an event was dropped: its account is not served; to serve it, list it in github.accounts", "repo", event.Repository.FullName())
		return nil
	}
	h := &hearing{Intake: in, Event: event, origin: "delivery " + id, age: age, payload: delivery.Payload}
	if h.repo, err = in.App.Repo(ctx, h.repository()); err != nil {
		return err
	}
	err = in.Store.Locked(ctx, threadLock(event.Repository.ID, event.Thread.Number), h.hearWhenFree)
	if refusal := api.Refusal(err); refusal != "" {
		in.Log.Warn("an event was dropped", "repo", event.Repository.FullName(), "number", event.Thread.Number, "reason", refusal)
		return nil
	}
	return err
}

func threadLock(repo int64, number int) string { return fmt.Sprintf("hear %d#%d", repo, number) }

// hearWhenFree spares GitHub the same questions while an event waits for its thread.
func (h *hearing) hearWhenFree(ctx context.Context) (err error) {
	if h.Name == webhook.Push { // it has no thread
		return h.pushedToDefault(ctx)
	}
	if h.runs, err = h.Store.Ledger.Thread(ctx, h.Repository.ID, h.Thread.Number); err != nil {
		return err
	}
	note := h.origin + " waits"
	if h.busy() {
		if memo, err := h.Store.Memos.Get(ctx, note); err != nil || memo.ID != 0 {
			return cmp.Or[error](err, errBusy)
		}
	}
	if err = h.hear(ctx); errors.Is(err, errBusy) {
		return cmp.Or[error](h.Store.Memos.Set(ctx, note, store.Memo{ID: 1}), errBusy)
	}
	return err
}

func (h *hearing) hear(ctx context.Context) error {
	switch h.Name + " " + h.Action {
	case "issue_comment created", "pull_request_review_comment created", "pull_request_review submitted":
		return h.commented(ctx)
	case "issues labeled":
		return h.labelled(ctx)
	case "issues closed", "issues deleted", "issues transferred", "issues locked", "pull_request locked":
		return h.withdrawn(ctx)
	case "pull_request closed":
		return h.closed(ctx)
	case "pull_request opened", "pull_request reopened", "pull_request ready_for_review", "pull_request synchronize":
		return h.pushed(ctx)
	case "check_run completed":
		return h.checked(ctx)
	}
	return nil
}

func (h *hearing) repository() run.Repo {
	r := h.Repository
	return run.Repo{ID: r.ID, Installation: h.InstallationID, URL: r.HTMLURL, Name: r.FullName(), CloneURL: r.CloneURL, DefaultBranch: r.DefaultBranch}
}

// byWriter reports whether a person with write access caused the event.
func (h *hearing) byWriter(ctx context.Context) (bool, error) {
	if h.Sender.IsBot {
		return false, nil
	}
	return h.repo.Writer(ctx, h.Sender.Login)
}

func (h *hearing) busy() bool {
	return slices.ContainsFunc(h.runs, func(row store.Row) bool { return row.State == run.Queued || row.State == run.Running })
}

// newest loads the thread's latest run that a filter keeps, or gives nil.
func (h *hearing) newest(ctx context.Context, keep func(store.Row) bool) (*run.Run, error) {
	if i := slices.IndexFunc(h.runs, keep); i >= 0 {
		return h.Store.Journals.Load(ctx, h.runs[i].ID)
	}
	return nil, nil
}

// preferred is newest for the first of the filters that keeps any.
func (h *hearing) preferred(ctx context.Context, filters ...func(store.Row) bool) (*run.Run, error) {
	for _, keep := range filters {
		if slices.ContainsFunc(h.runs, keep) {
			return h.newest(ctx, keep)
		}
	}
	return nil, nil
}

func live(row store.Row) bool { return row.Ended == nil }

func waiting(row store.Row) bool { return live(row) && row.State == run.Waiting }

// onlooker keeps the runs that are only about others' work.
func onlooker(row store.Row) bool {
	return loop.KindOf(row.Loop).OnlyReads()
}

// changing keeps the live runs that may write code.
func changing(row store.Row) bool { return live(row) && !onlooker(row) }

// halt ends the thread's live runs that a filter keeps.
func (h *hearing) halt(ctx context.Context, setback run.Setback, keep func(*run.Run) bool) error {
	for _, row := range h.runs {
		if !live(row) {
			continue
		}
		r, err := h.Store.Journals.Load(ctx, row.ID)
		if err == nil && (keep == nil || keep(r)) {
			err = h.Store.Inbox.Tell(ctx, row.ID, h.origin, run.Input{Halt: &setback})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in Intake) uninstalled(ctx context.Context, event webhook.Event) error {
	if event.Action != "deleted" && event.Action != "suspend" {
		return nil
	}
	ids, err := in.Store.Ledger.Unfinished(ctx, event.InstallationID)
	for i := 0; err == nil && i < len(ids); i++ {
		err = in.Store.Inbox.Tell(ctx, ids[i], "uninstalled", run.Input{Halt: &run.Setback{Cause: run.Refused, Reason: "The App was uninstalled or suspended."}})
	}
	return err
}

// Recover stores the deliveries that GitHub has tried since a time, and could not make. When polling, none can have arrived.
func (in Intake) Recover(ctx context.Context, since time.Time) error {
	guids, ids, err := in.App.Deliveries(ctx, since, in.Settings.GitHub.Poll == 0)
	if errors.Is(err, api.ErrMoreDeliveries) {
		in.Log.Warn(err.Error())
	} else if err != nil {
		return err
	}
	unseen, err := in.Store.Deliveries.Unseen(ctx, guids)
	if err != nil {
		return err
	}
	var first error // one that cannot be read holds no other up
	for _, guid := range slices.DeleteFunc(guids, func(guid string) bool { return !slices.Contains(unseen, guid) }) {
		delivery, err := in.App.Delivery(ctx, ids[guid])
		if err == nil {
			in.Log.Info("fetched a delivery", "delivery", guid, "event", delivery.Event)
			err = in.Store.Deliveries.Save(ctx, delivery)
		}
		if api.Refusal(err) == "" {
			first = cmp.Or(first, err)
		}
	}
	return first
}
