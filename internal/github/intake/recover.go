package intake

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/github/api"
)

// Recover stores the deliveries that GitHub has tried since a time, and could not make. When Huginn polls, it has no
// webhook, so that is all of them.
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
	for _, guid := range guids {
		if !slices.Contains(unseen, guid) {
			continue
		}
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
