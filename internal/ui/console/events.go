package console

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"
)

const (
	pollInterval = 400 * time.Millisecond
	// keepAlive keeps proxies from closing a quiet stream, and lets a client tell that it is dead.
	keepAlive = 15 * time.Second
)

// watcher finds the runs that have changed. It asks the database, since any process may be writing to them.
type watcher struct {
	caller caller
	seen   map[string]string
	live   []string
}

// changed gives the ids of those that differ from the last call's.
func (w *watcher) changed(ctx context.Context) (ids []string, err error) {
	stamps, err := w.caller.data.Stamps(ctx, w.live)
	if err != nil {
		return nil, err
	}
	before := w.seen
	w.seen = map[string]string{}
	w.live = nil
	for _, stamp := range stamps {
		w.seen[stamp.ID] = stamp.Text
		if stamp.Live {
			w.live = append(w.live, stamp.ID)
		}
		if before[stamp.ID] != stamp.Text {
			ids = append(ids, stamp.ID)
		}
	}
	return ids, nil
}

const ready = "event: ready\ndata: {}\n\n"

// news is the next events of the stream, if there are any. It fails once the user's session has ended.
func (w *watcher) news(ctx context.Context) (events string, err error) {
	before := w.caller.data.User()
	w.caller, err = w.caller.renew(ctx)
	if err != nil {
		return "", err
	}
	ids, err := w.changed(ctx)
	switch {
	case err != nil:
		return "", err
	case !w.caller.data.User().Equal(before):
		return ready, nil
	case len(ids) == 0:
		return "", nil
	}
	rows, err := w.caller.data.Rows(ctx, ids...)
	for _, row := range slices.Backward(rows) {
		data, _ := json.Marshal(row) // it holds nothing that JSON cannot
		events += fmt.Sprintf("event: run\ndata: %s\n\n", data)
	}
	return events, err
}

// events ends its stream on any error. A client connects again, and reads anew what it shows once it has heard ready.
func (c caller) events(ctx context.Context, _ struct{}) (stream, error) {
	watch := &watcher{caller: c}
	_, err := watch.changed(ctx)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, w http.ResponseWriter) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no")
		control := http.NewResponseController(w)
		send := func(events string) error {
			_ = control.SetWriteDeadline(time.Now().Add(answerLimit))
			_, _ = io.WriteString(w, events) // Flush has the same error
			return control.Flush()
		}
		poll, quiet := time.Tick(pollInterval), time.Tick(keepAlive)
		for err := send(ready); err == nil; {
			select {
			case <-ctx.Done():
				return
			case <-quiet:
				err = send(": alive\n\n")
			case <-poll:
				var events string
				events, err = watch.news(ctx)
				if events != "" && err == nil {
					err = send(events)
				}
			}
		}
	}, nil
}
