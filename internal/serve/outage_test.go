package serve_test

import (
	"context"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

func TestOnlyAWorkerThatDiesCountsAsACrash(t *testing.T) {
	t.Parallel()
	w := servetest.New(t, servetest.Sample(nil), nil, nil)
	id, err := w.DB.Journals.Start(t.Context(), "a comment", run.Task{Loop: "fix", Number: 1}, text.NewMasker())
	servetest.Must(t, err)
	hold := func(meanwhile func()) (crashes int) {
		servetest.Must(t, w.DB.Leases.Drive(t.Context(), id, config.Caps{}, func(_ context.Context, held store.Lease) error {
			crashes = held.Crashes
			meanwhile()
			return nil
		}))
		return crashes
	}

	restored := make(chan struct{})
	hold(func() {
		restore := w.CutDatabase()
		time.AfterFunc(time.Second, func() { defer close(restored); restore() })
	})
	<-restored
	w.SkipLeases()
	same(t, "crashes after an outage", hold(func() {}), 0)

	hold(func() {
		w.Exec(`UPDATE runs SET epoch = epoch + 1, lease_until = NULL, crashes = crashes + 1`) // a successor has come and gone
	})
	same(t, "crashes after a late return", hold(func() {}), 0)
}
