package terminal

import (
	"context"
	"errors"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/store"
)

// Clean applies the keep settings after a command in a clone, since someone who only uses terminals runs no service
// that would. The database may be nil.
func (t Terminal) Clean(ctx context.Context, data *datadir.Dir, db *store.Store, clone string) {
	const interval, timeLimit = time.Hour, 5 * time.Minute
	if ctx.Err() != nil { // the person wants to leave
		return
	}
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var errs []error
	if db != nil {
		errs = append(errs, learn.NewScores(db, t.Log).CountAll(limited))
	}
	switch {
	case db == nil:
	case t.Settings.DatabaseURL != "": // others may use it, with settings of their own
		errs = append(errs, db.PruneTerminals(limited, t.Settings.Keep, clone))
	default:
		errs = append(errs, db.PruneTerminals(limited, t.Settings.Keep, ""))
	}
	if data.Due(interval) {
		errs = append(errs, data.Clean(limited, t.Settings.Keep))
	}
	err := errors.Join(errs...)
	if err != nil && ctx.Err() == nil {
		t.Log.Warn("old data could not be removed", "error", err)
	}
}
