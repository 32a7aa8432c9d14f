package console

import (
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
			refuse(w, problem(http.StatusForbidden,
				"The console answers to an IP address, to localhost and to the names in console_url and "+
					"console_listen. Have a proxy send one of them as the Host."))
		case !c.ownOrigin(r):
			refuse(w, problem(http.StatusForbidden, "The console takes no requests from other sites' pages."))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// ownHost is false for a name that someone else may have pointed at this address.
func (c *Console) ownHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	listening, _, _ := net.SplitHostPort(c.Settings.ConsoleListen)
	isName := func(own string) bool { return own != "" && strings.EqualFold(name, own) }
	return net.ParseIP(name) != nil || isName("localhost") || isName(listening) || isName(c.publicURL().Hostname())
}

// ownOrigin goes by the browser's word first, since behind a proxy the Host is not the page's.
func (c *Console) ownOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" || r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		return true
	}
	from, err := url.Parse(origin)
	if err != nil || from.Host == "" {
		return false
	}
	public := c.publicURL()
	return from.Host == r.Host || from.Scheme == public.Scheme && strings.EqualFold(from.Host, public.Host)
}

// publicURL is empty if the console has none.
func (c *Console) publicURL() *url.URL {
	public, err := url.Parse(c.Settings.ConsoleURL)
	if err != nil {
		return &url.URL{}
	}
	return public
}
