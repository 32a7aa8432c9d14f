// Package listen runs an HTTP server for as long as a context lasts.
package listen

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Serve gives a server its limits on slow clients, and answers until ctx ends. Requests under way then have grace to
// finish.
func Serve(ctx context.Context, server *http.Server, listener net.Listener, grace time.Duration) error {
	server.ReadHeaderTimeout = 10 * time.Second
	server.ReadTimeout = 30 * time.Second
	server.IdleTimeout = 2 * time.Minute
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(closing) != nil {
		return server.Close()
	}
	return nil
}
