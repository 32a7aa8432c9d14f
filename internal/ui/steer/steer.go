// Package steer lets the console and the cockpit decide, answer, stop and retry. Each asks package permit, and then
// writes to the run's inbox.
package steer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// Frontend is the console or the cockpit, in the hands of one user.
type Frontend struct {
	User   permit.User
	Store  *store.Store
	Caps   config.Caps
	Masker *text.Masker
}

// requestPrefix starts the request id of each input from a frontend. Stored inboxes hold it, so it cannot change.
const requestPrefix = "seat "

// load gives a run that the user may steer. An unknown id is store.ErrNotFound.
func (f Frontend) load(ctx context.Context, id string) (store.Row, *run.Run, error) {
	rows, err := f.Store.Ledger.Rows(ctx, id)
	if err != nil || len(rows) == 0 {
		return store.Row{}, nil, cmp.Or(err, store.ErrNotFound)
	}
	err = f.User.CheckWrite(rows[0].RepoID)
	if err != nil {
		return store.Row{}, nil, err
	}
	if rows[0].Pruned {
		return rows[0], &run.Run{ID: id}, nil
	}
	r, err := f.Store.Journals.Load(ctx, id)
	return rows[0], r, err
}

// tell counts inputs with the same key once, so a double click does no harm.
func (f Frontend) tell(ctx context.Context, id, key string, input run.Input) error {
	return f.Store.Inbox.Tell(ctx, id, requestPrefix+key, input)
}

func (f Frontend) post(words string) *run.Post {
	return &run.Post{Author: f.User.Name(), Writer: true, Text: f.Masker.Mask(strings.TrimSpace(text.Clean(words)))}
}

// Decide approves or rejects. The decision's Wait is the one that the person saw, and its Author is set here.
func (f Frontend) Decide(ctx context.Context, id string, d run.Decision) error {
	row, r, err := f.load(ctx, id)
	if err != nil {
		return err
	}
	err = permit.Refuse(f.User.WhyNoDecision(row, r, d))
	if err != nil {
		return err
	}
	d.Author = f.User.Name()
	d.Words = f.post(d.Words).Text
	key := fmt.Sprintf("decision %d %t %t %.500q %s", d.Wait, d.Approved, d.Rest, d.Path, d.Author)
	return permit.Decide(ctx, f.Store, id, requestPrefix+key, d)
}

// Say answers a run's questions, or tells it something. At a gate, it has the stage revised.
func (f Frontend) Say(ctx context.Context, id, words string) error {
	row, r, err := f.load(ctx, id)
	if err != nil {
		return err
	}
	post := f.post(words)
	if post.Text == "" {
		return permit.Refuse("There are no words to pass on.")
	}
	err = permit.Refuse(permit.WhyNoInput(row, r))
	if err != nil {
		return err
	}
	if r.Interviewing() && run.SaysGo(post.Text) {
		return f.tell(ctx, id, run.NewID(), run.Input{Go: post})
	}
	return f.tell(ctx, id, run.NewID(), run.Input{Words: post})
}

// Stop ends a run.
func (f Frontend) Stop(ctx context.Context, id string) error {
	row, r, err := f.load(ctx, id)
	if err != nil {
		return err
	}
	err = permit.Refuse(permit.WhyNoInput(row, r))
	if err != nil {
		return err
	}
	return f.tell(ctx, id, fmt.Sprint("stop ", r.Seq), run.Input{Halt: new(permit.StoppedBy(f.User.Name()))})
}

// Retry takes up a run that ended badly.
func (f Frontend) Retry(ctx context.Context, id string) error {
	row, r, err := f.load(ctx, id)
	if err != nil {
		return err
	}
	thread := permit.Thread{Store: f.Store, Caps: f.Caps, Repo: r.Task.Repo.ID, Number: row.Number}
	err = thread.CheckRetry(ctx, row, r)
	if err != nil {
		return err
	}
	return f.tell(ctx, id, fmt.Sprint("retry ", r.Rested()), run.Input{Retry: f.post("")})
}
