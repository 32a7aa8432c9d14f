package serve

import (
	"context"
	"errors"
	"time"
)

// tick is how soon a schedule's time, or the end of a wait, is noticed.
const tick = 2 * time.Second

// keepTime does what nothing but the clock calls for.
func (w *worker) keepTime(ctx context.Context) {
	var retryAt time.Time
	w.repeat(ctx, tick, "fire schedules and end waits", func(ctx context.Context) error {
		if time.Now().Before(retryAt) {
			return nil
		}
		err := errors.Join(w.db.Inbox.ExpireWaits(ctx), w.intake.Fire(ctx))
		if err != nil {
			retryAt = time.Now().Add(retryInterval)
		}
		return err
	})
}
