package welcome

import (
	"context"
	"net/http"
	"time"
)

// task is a wait for another server. It goes on beside the requests, so that the page can show its progress.
type task struct {
	// Title says what is going on, and Note what to expect.
	Title, Note string
	// Cancellable is set if nothing is lost by giving up.
	Cancellable bool

	began  time.Time
	cancel func()
	done   chan struct{}
}

// Seconds is how long it has taken so far.
func (t *task) Seconds() int { return int(time.Since(t.began).Seconds()) }

// begin does a task's work without the lock. What the work returns is then done with it.
func (w *wizard) begin(t task, work func(context.Context) (conclude func())) {
	ctx, cancel := context.WithCancel(w.lifetime)
	t.began = time.Now()
	t.cancel = cancel
	t.done = make(chan struct{})
	w.task = &t
	w.retry = nil
	w.tasks.Go(func() {
		defer cancel()
		conclude := work(ctx)
		w.locked(func() {
			w.task = nil
			conclude()
		})
		close(t.done)
	})
}

// settled is closed once no task is under way.
func (w *wizard) settled() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.task != nil {
		return w.task.done
	}
	closed := make(chan struct{})
	close(closed)
	return closed
}

func (w *wizard) cancel(out http.ResponseWriter, _ *http.Request) {
	w.locked(func() {
		if w.task != nil && w.task.Cancellable {
			w.task.cancel()
		}
	})
	goHome(out)
}

func (w *wizard) tryAgain(*http.Request) {
	if w.retry != nil {
		w.retry()
	}
}

// news answers a page once its task has ended. The last page is never answered, so it keeps the command running for as
// long as it is open.
func (w *wizard) news(out http.ResponseWriter, r *http.Request) {
	var ended <-chan struct{}
	if r.FormValue("step") != doneStep {
		ended = w.settled()
	}
	// The server's limit on reading would otherwise end the request's context.
	_ = http.NewResponseController(out).SetReadDeadline(time.Time{})
	select {
	case <-ended:
		out.WriteHeader(http.StatusNoContent)
	case <-r.Context().Done():
	case <-w.lifetime.Done():
		out.WriteHeader(http.StatusServiceUnavailable)
	}
}
