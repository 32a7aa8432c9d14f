package nats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/huginn-bot/huginn/internal/text"
)

// Connect fails if the server is there and will not do. One that cannot be reached is waited for in the background.
func Connect(ctx context.Context, access Access, log *slog.Logger, masker *text.Masker) (w *Worker, err error) {
	w = &Worker{
		log:    log.With("nats", access.String()),
		masker: masker,
		feed:   make(chan event, feedRoom),
		closed: make(chan struct{}),
	}
	options := w.options()
	if access.credsFile != "" {
		options = append(options, nats.UserCredentials(access.credsFile))
	}
	w.conn, err = nats.Connect(access.urls(), options...)
	if unreachable(err) {
		w.conn, err = nats.Connect(access.urls(), append(options, nats.RetryOnFailedConnect(true))...)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS at %s: %w; check --nats and --nats-creds", access, err)
	}
	w.js, err = jetstream.New(w.conn, jetstream.WithDefaultTimeout(callLimit))
	if err == nil && w.lacksJetStream(ctx) {
		err = fmt.Errorf("NATS at %s has no JetStream for this account; start the server with --jetstream", access)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close ends the connection.
func (w *Worker) Close() { w.conn.Close() }

func (w *Worker) options() []nats.Option {
	// The client calls its handlers one at a time, and at every try. Each trouble is logged once for a connection.
	said := map[string]bool{}
	warn := func(what string, err error) {
		kind := fmt.Sprint(cause(err))
		if !said[kind] {
			said[kind] = true
			w.log.Warn(what, "error", err)
		}
	}
	forget := func(*nats.Conn) { clear(said) }
	return []nats.Option{
		nats.Name(
			"huginn",
		),
		nats.Timeout(callLimit),
		nats.FlusherTimeout(callLimit),
		nats.PingInterval(20 * time.Second),
		nats.MaxReconnects(
			-1,
		),
		nats.ReconnectWait(interval),
		nats.IgnoreAuthErrorAbort(),
		nats.NoCallbacksAfterClientClose(),
		nats.ReconnectBufSize(-1), // what is sent late could overtake newer news
		nats.ConnectHandler(
			forget,
		),
		nats.ReconnectHandler(forget),
		nats.ClosedHandler(func(*nats.Conn) { close(w.closed) }),
		nats.DisconnectErrHandler(
			func(_ *nats.Conn, err error) { warn("lost the connection to NATS; runs go on", err) },
		),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { warn("cannot connect to NATS yet; runs go on", err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { warn("NATS reported an error", err) }),
	}
}

// cause leaves out a network error's ports, which differ at every try.
func cause(err error) error {
	failed, ok := errors.AsType[*net.OpError](err)
	if ok {
		return failed.Err
	}
	return err
}

// unreachable is false for a server's own refusal, which TLS calls a remote error. A proxy with nothing behind it hangs
// up.
func unreachable(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op != "remote error" || errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF)
}

func (w *Worker) lacksJetStream(ctx context.Context) bool {
	if !w.conn.IsConnected() {
		return false
	}
	_, err := w.js.AccountInfo(ctx)
	return errors.Is(err, jetstream.ErrJetStreamNotEnabled) ||
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}
