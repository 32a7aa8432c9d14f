// Package browser serves pages to the operator's own browser, and to nobody else.
package browser

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/serve/listen"
)

// SecretURL lets in only a browser that was given its address.
type SecretURL struct {
	// Origin is the scheme, host and port of the pages.
	Origin string
	token  string
}

// NewSecretURL makes one with a token of its own.
func NewSecretURL(address net.Addr) SecretURL {
	return SecretURL{Origin(address.String()), rand.Text()}
}

// Origin is where a browser on this machine finds what listens on host:port.
func Origin(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// Home is the address to open. Since the token is in the path, no cookie takes it to another port.
func (s SecretURL) Home() string { return s.Origin + "/" + s.token + "/" }

// Guard serves pages below Home, with that prefix taken off.
func (s SecretURL) Guard(pages http.Handler) http.Handler {
	pages = http.NewCrossOriginProtection().Handler(http.StripPrefix("/"+s.token, pages))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		given, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) != 1 {
			http.Error(w, "Open the address that Huginn printed.", http.StatusForbidden)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
		pages.ServeHTTP(w, r)
	})
}

// Serve answers until ctx ends. It then waits only a moment, since a browser keeps spare connections open.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	return listen.Serve(ctx, &http.Server{Handler: handler}, listener, 2*time.Second)
}

// Open asks the desktop to show an address. Where there is no desktop, nothing happens.
func Open(address string) {
	program := "xdg-open"
	if runtime.GOOS == "darwin" {
		program = "open"
	} else if os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return // it would start a text browser on top of our output
	}
	opener := exec.Command(program, address)
	if opener.Start() == nil {
		go func() { _ = opener.Wait() }()
	}
}
