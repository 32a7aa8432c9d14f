package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

// Show stores the messages that a thread's runs call for, and sends all that the thread has yet to get.
func (g *Gateway) Show(ctx context.Context, threadID string) error {
	return g.withThread(ctx, threadID, func(ctx context.Context, c *conversation) error {
		// What is stored is sent even while a run cannot be shown.
		problem := errors.Join(c.announceLinks(ctx), c.showRuns(ctx))
		return errors.Join(problem, c.send(ctx))
	})
}

// latestWork is the newest run that does more than read a sentence or answer a question, or empty.
func latestWork(watches []store.ChatWatch) string {
	for _, watch := range watches {
		if !permit.Converses(watch.Loop) {
			return watch.RunID
		}
	}
	return ""
}

func (c *conversation) showRuns(ctx context.Context) error {
	watches, err := c.Store.Gateway.Watches.List(ctx, c.thread.ID)
	if err != nil {
		return err
	}
	for _, watch := range watches {
		err := c.showMissingWorker(ctx, watch)
		if err != nil {
			return err
		}
		if watch.Now == watch.Shown || loop.KindOf(watch.Loop) == loop.KindRoute {
			continue
		}
		err = c.showRun(ctx, watch, watch.RunID == latestWork(watches))
		if err == nil {
			err = c.Store.Gateway.Watches.MarkShown(ctx, watch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// showMissingWorker says once that no worker can take a run, also if that run would only read a sentence.
func (c *conversation) showMissingWorker(ctx context.Context, watch store.ChatWatch) error {
	if watch.MissingLabel == "" || c.thread.Direct() {
		return nil
	}
	said := "**Waiting for a worker** with the label `" + watch.MissingLabel + "`. None is running, and my operator " +
		"has to start one. `stop` ends the run."
	key := idOf(c.thread.ID, watch.RunID, "worker")
	return c.say(ctx, notice{key: key, runID: watch.RunID, text: fromMarkdown(said)})
}

func (c *conversation) showRun(ctx context.Context, watch store.ChatWatch, hasStatus bool) error {
	r, err := c.Store.Journals.Load(ctx, watch.RunID)
	if err != nil {
		return err
	}
	if hasStatus && !c.thread.Direct() {
		status := statusOf(r)
		status.key = idOf(c.thread.ID, "status")
		err = c.keepShowing(ctx, status)
	}
	if err == nil {
		err = c.closeWaits(ctx, r)
	}
	said, needed := noticeOf(r)
	if err != nil || !needed {
		return err
	}
	account, err := c.Store.Gateway.Accounts.Get(ctx, c.service.Name, watch.Account)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if c.thread.Direct() {
		wanted, err := c.wantsDirectly(ctx, account, r)
		if err != nil {
			return err
		}
		if !wanted {
			return c.Store.Gateway.Watches.Drop(ctx, watch)
		}
	}
	said.key = idOf(c.thread.ID, r.ID, fmt.Sprint(r.Rested()))
	said.text = join(c.mention(account.ID, account.Name), said.text)
	return c.say(ctx, said)
}

// wantsDirectly reports whether a person still wants to hear of a run in their direct messages, and still may.
func (c *conversation) wantsDirectly(ctx context.Context, account store.ChatAccount, r *run.Run) (bool, error) {
	if account.NotifyThread != c.thread.ID {
		return false, nil
	}
	name, err := c.GitHub.NameNow(ctx, r.Task.Repo)
	if err != nil {
		return false, err
	}
	access, err := c.GitHub.Access(ctx, name, account.Login, account.GitHubID)
	if errors.As(err, new(permit.Refusal)) {
		return false, nil
	}
	return access.Repo.ID == r.Task.Repo.ID && c.mayShowDirectly(access), err
}

// closeWaits takes the buttons off the messages about what a run no longer waits for.
func (c *conversation) closeWaits(ctx context.Context, r *run.Run) error {
	messages, err := c.Store.Gateway.Messages.List(ctx, c.thread.ID)
	if err != nil {
		return err
	}
	for _, message := range messages {
		if message.RunID != r.ID {
			continue
		}
		shown, err := decodeContent(message)
		isOver := shown.Wait != 0 && (r.Wait == nil || r.Wait.Seq != shown.Wait)
		if err == nil && isOver {
			err = c.removeButtons(ctx, message, shown, "The run no longer waits for this.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
