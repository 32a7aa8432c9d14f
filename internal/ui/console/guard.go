package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// policy allows the console's own files and nothing else. Trusted Types make the browser refuse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guarded keeps other sites' pages out.
func (c *Console) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		switch {
		case !c.ownHost(r.Host):
			refuse(
				w,
				problem(
					http.StatusForbidden,
					"The console answers to an IP address, to localhost and to the name in console_listen. Have a proxy send one of them as the Host.",
				),
			)
		case !ownOrigin(r):
			refuse(w, problem(http.StatusForbidden, "The console takes no requests from other sites' pages."))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// ownHost is false for a name that someone else may have pointed at this address.
func (c *Console) ownHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	own, _, _ := net.SplitHostPort(c.Settings.ConsoleListen)
	return net.ParseIP(name) != nil || strings.EqualFold(name, "localhost") || own != "" && strings.EqualFold(name, own)
}

// ownOrigin goes by the browser's word first, since behind a proxy the Host is not the page's.
func ownOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" || r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		return true
	}
	from, err := url.Parse(origin)
	return err == nil && from.Host == r.Host
}

// withToken wants the token in a header. A cookie would go to every other port of the host too.
func withToken(secret string, next http.Handler) http.Handler {
	wanted := sha256.Sum256([]byte(secret))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given := sha256.Sum256([]byte(token))
		if !strings.EqualFold(scheme, "Bearer") || token == "" || subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(
				w,
				problem(
					http.StatusUnauthorized,
					"Send the console's token as `Authorization: Bearer TOKEN`. `huginn console` prints it.",
				),
			)
			return
		}
		next.ServeHTTP(w, r)
	})
}
