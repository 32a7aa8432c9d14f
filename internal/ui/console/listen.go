package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/huginn-bot/huginn/internal/ui/browser"
)

// errRunning means that the address is taken by a console with the same data folder.
var errRunning = errors.New("another Huginn process has the console")

// serve takes console_listen, tells whoever waits where it is, and answers until ctx ends.
// Its lock lets other processes know who has the port, so that they send no browser to a stranger.
func (c *Console) serve(ctx context.Context, up func(address string) error) error {
	token, err := c.token()
	if err != nil {
		return err
	}
	auth, err := c.newAuthenticator(token)
	if err != nil {
		return err
	}
	err = os.MkdirAll(c.path(""), 0o700)
	if err != nil {
		return fmt.Errorf("make the console's folder: %w", err)
	}
	lock := flock.New(c.path(url.QueryEscape(c.Settings.ConsoleListen) + ".lock"))
	defer lock.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Settings.ConsoleListen)
	if err != nil {
		free, lockErr := lock.TryLock()
		if !free && lockErr == nil {
			return errRunning
		}
		return fmt.Errorf("%w; set HUGINN_CONSOLE_LISTEN to a free host:port", err)
	}
	defer listener.Close()
	locking, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err = lock.TryRLockContext(locking, 10*time.Millisecond)
	if err != nil {
		return fmt.Errorf("lock the console's address: %w", err)
	}
	err = up(listener.Addr().String())
	if err != nil {
		return err
	}
	return browser.Serve(ctx, listener, c.handler(ctx, auth))
}

// Open prints the console's address and has a browser show it. Unless another process has the console, it then serves
// until ctx ends.
func (c *Console) Open(ctx context.Context, out io.Writer, browse func(address string)) error {
	show := func(address string) error {
		home := browser.Origin(address) + "/"
		token, err := c.token()
		ticket, ticketErr := c.ticket()
		err = errors.Join(err, ticketErr)
		if err != nil {
			return err
		} else if c.Settings.ConsoleToken != "" {
			fmt.Fprintf(out, "The console is at %s and asks for your console_token.\n", home)
		} else { // no request carries a fragment, so no log holds it
			fmt.Fprintf(out, "The console is at %s#token=%s\n", home, url.QueryEscape(token))
		}
		browse(home + "#ticket=" + ticket)
		return nil
	}
	err := c.serve(ctx, show)
	if !errors.Is(err, errRunning) {
		return err
	}
	return show(c.Settings.ConsoleListen)
}

// Offer serves whenever the address is free, until ctx ends. Whatever goes wrong is only logged, since the service
// matters more.
func (c *Console) Offer(ctx context.Context) {
	const retry = 3 * time.Second
	missing := c.Settings.CheckSignIn()
	if missing != nil && c.Settings.ConsoleURL != "" {
		c.Log.Warn("people cannot sign in to the console with GitHub", "reason", missing)
	}
	for level := slog.LevelWarn; ; level = slog.LevelDebug {
		err := c.serve(ctx, func(address string) error {
			c.Log.Info("the console is up; `huginn console` opens it", "address", address)
			return nil
		})
		if ctx.Err() != nil {
			return
		}
		c.Log.Log(ctx, level, "no console in this process for now", "reason", err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(retry):
		}
	}
}
