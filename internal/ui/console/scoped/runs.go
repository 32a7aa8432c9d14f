package scoped

import (
	"context"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
)

// shown keeps the rows in the user's scope, in the form that the console gives them.
func (d Data) shown(rows []store.Row) []store.Row {
	kept := []store.Row{}
	for _, row := range rows {
		if d.scope.Has(row.RepoID) {
			row.State = row.ShownState()
			row.Settings = nil
			kept = append(kept, row)
		}
	}
	return kept
}

// Browse lists the newest runs that pass a filter.
func (d Data) Browse(ctx context.Context, filter store.Filter, limit int) ([]store.Row, error) {
	rows, err := d.service.Store.Ledger.Browse(ctx, d.scope, filter, limit)
	return d.shown(rows), err
}

// Rows lists the runs with these ids, newest first.
func (d Data) Rows(ctx context.Context, ids ...string) ([]store.Row, error) {
	rows, err := d.service.Store.Ledger.Rows(ctx, ids...)
	return d.shown(rows), err
}

// Choices are the repositories and the loops that have runs.
func (d Data) Choices(ctx context.Context) (store.Choices, error) {
	return d.service.Store.Ledger.Choices(ctx, d.scope)
}

// Waiting counts the runs that need a person.
func (d Data) Waiting(ctx context.Context) (int, error) {
	return d.service.Store.Ledger.Waiting(ctx, d.scope)
}

// Stamps are those of the runs that are under way, have just ended, or are among the given ones.
func (d Data) Stamps(ctx context.Context, also []string) ([]store.Stamp, error) {
	return d.service.Store.Ledger.Stamps(ctx, d.scope, also)
}

// Run is one that the user may read.
type Run struct {
	row   store.Row
	store *store.Store
}

// Run finds one.
func (d Data) Run(ctx context.Context, id string) (Run, error) {
	rows, err := d.Rows(ctx, id)
	if err != nil {
		return Run{}, err
	}
	if len(rows) == 0 {
		return Run{}, store.ErrNotFound
	}
	return Run{row: rows[0], store: d.service.Store}, nil
}

// Row is the run's line in the ledger.
func (r Run) Row() store.Row { return r.row }

// RecordsAfter reads the journal from an event on.
func (r Run) RecordsAfter(ctx context.Context, seq int) ([]run.Record, error) {
	return r.store.Journals.RecordsAfter(ctx, r.row.ID, seq)
}

// InputsAfter reads the inbox, without the inputs that the run has heard.
func (r Run) InputsAfter(ctx context.Context, heard int) ([]run.Input, error) {
	return r.store.Inbox.After(ctx, r.row.ID, heard)
}
