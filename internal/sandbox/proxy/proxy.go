// Package proxy is a set-up's only way to a network. It lets through what its rules allow, notes which hosts
// were used and refused, and adds the credentials for mirrors, registries and repositories, which the sandbox never
// sees.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Rules say where a set-up may go. A host's name may start with "*.".
type Rules struct {
	// Anywhere allows every public address. Otherwise only Hosts can be reached.
	Anywhere bool
	Hosts    []string
	// Private are the hosts whose addresses need not be public. One that is given with a port is only reached there.
	Private []string
	// Mirrors have credentials. The sandbox asks for them over plain HTTP, so that the proxy can add those.
	Mirrors []Mirror
	// Registries have credentials too, and the sandbox asks for them as the project names them. All can be reached.
	Registries []Mirror
	// Git is nil if no private repository may be fetched.
	Git *Git
	// Upstream picks the machine's own proxy, and Resolve looks names up. Both have defaults.
	Upstream func(*http.Request) (*url.URL, error)
	Resolve  func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Proxy is an HTTP proxy for one set-up.
type Proxy struct {
	rules    Rules
	identity identity

	mu sync.Mutex
	// used and refused hold hosts, and anonymous the repositories that were left to be fetched without credentials.
	used, refused, anonymous map[string]bool
}

// New makes a proxy.
func New(rules Rules) (p *Proxy, err error) {
	if rules.Upstream == nil {
		rules.Upstream = http.ProxyFromEnvironment
	}
	if rules.Resolve == nil {
		rules.Resolve = net.DefaultResolver.LookupNetIP
	}
	if rules.Git != nil {
		rules.Private = append(slices.Clip(rules.Private), endpoint(rules.Git.Site))
	}
	p = &Proxy{rules: rules, used: map[string]bool{}, refused: map[string]bool{}, anonymous: map[string]bool{}}
	if len(rules.Registries) > 0 {
		p.identity, err = newIdentity(rules.Registries)
	}
	return p, err
}

// Hosts lists those that were let through, and those that were not.
func (p *Proxy) Hosts() (used, refused []string) { return p.noted(p.used), p.noted(p.refused) }

// Anonymous lists the repositories that were asked for, and for which the set-up has no credentials.
func (p *Proxy) Anonymous() []string { return p.noted(p.anonymous) }

func (p *Proxy) note(set map[string]bool, name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	set[name] = true
}

func (p *Proxy) noted(set map[string]bool) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(set))
}

var errRefused = errors.New("the set-up may not reach this host")

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.rules.Git != nil && r.URL.Host == gitAlias {
		p.serveGit(w, r)
		return
	}
	target, login := p.destination(r)
	registry := p.registryAt(target)
	if r.Method == http.MethodConnect && registry != nil {
		p.intercept(w, r, registry)
		return
	}
	dial, err := p.admit(r.Context(), target)
	switch {
	case errors.Is(err, errRefused):
		http.Error(w, err.Error(), http.StatusForbidden)
	case err != nil:
		http.Error(w, "the host cannot be found", http.StatusBadGateway)
	case r.Method == http.MethodConnect:
		tunnel(w, r, dial)
	default:
		forward(w, r, target, login, dial)
	}
}

// destination is where a request really goes. Credentials are only for reading, and only below their mirror's path.
// Of two mirrors above a path, the nearer one counts.
func (p *Proxy) destination(r *http.Request) (target *url.URL, login string) {
	target = new(*r.URL)
	if r.Method == http.MethodConnect {
		return &url.URL{Scheme: "https", Host: r.Host}, ""
	}
	mirrors := slices.Concat(p.rules.Registries, p.rules.Mirrors)
	slices.SortStableFunc(mirrors, func(a, b Mirror) int { return cmp.Compare(len(b.scope()), len(a.scope())) })
	for _, mirror := range mirrors {
		if !strings.EqualFold(cmp.Or(mirror.Alias, mirror.URL.Host), r.URL.Host) {
			continue
		}
		target.Scheme = mirror.URL.Scheme
		target.Host = mirror.URL.Host
		below := strings.HasPrefix(path.Clean("/"+target.Path)+"/", mirror.scope())
		if below && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
			return target, mirror.Login
		}
	}
	return target, ""
}

type dialer func(ctx context.Context) (net.Conn, error)

// admit applies the rules to a host, and notes the outcome.
func (p *Proxy) admit(ctx context.Context, target *url.URL) (dial dialer, err error) {
	host := strings.ToLower(target.Hostname())
	isRegistry := slices.ContainsFunc(p.rules.Registries, func(registry Mirror) bool {
		return strings.EqualFold(endpoint(registry.URL), endpoint(target))
	})
	if isRegistry { // it is not noted, since a later set-up could then reach it without the operator's word
		return p.connect(ctx, target, true)
	}
	err = errRefused
	if p.rules.Anywhere || listed(p.rules.Hosts, host) {
		mayBePrivate := listed(p.rules.Private, host) || listed(p.rules.Private, strings.ToLower(endpoint(target)))
		dial, err = p.connect(ctx, target, mayBePrivate)
	}
	if errors.Is(err, errRefused) {
		p.note(p.refused, host)
	} else if err == nil {
		p.note(p.used, host)
	}
	return dial, err
}

// connect resolves a name once, so that the address that was checked is the one that is dialled.
func (p *Proxy) connect(ctx context.Context, target *url.URL, mayBePrivate bool) (dialer, error) {
	host, port := strings.ToLower(target.Hostname()), portOf(target)
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	addresses, err := p.rules.Resolve(ctx, "ip", host)
	if !mayBePrivate && slices.ContainsFunc(addresses, isPrivate) {
		return nil, errRefused
	}
	// Behind a proxy of its own, a machine may be unable to resolve public names.
	upstream, _ := p.rules.Upstream(&http.Request{URL: target})
	if upstream != nil {
		return func(ctx context.Context) (net.Conn, error) {
			return through(ctx, upstream, net.JoinHostPort(host, port))
		}, nil
	}
	return func(ctx context.Context) (conn net.Conn, err error) {
		err = fmt.Errorf("%s has no address", host)
		for _, address := range addresses {
			conn, err = (&net.Dialer{Timeout: connectLimit}).DialContext(
				ctx,
				"tcp",
				net.JoinHostPort(address.Unmap().String(), port),
			)
			if err == nil {
				break
			}
		}
		return conn, err
	}, err
}

const connectLimit = 30 * time.Second

// specialRanges are not private by name, but lead inwards: this network, carrier NAT, benchmarks, and IPv4 within IPv6.
var specialRanges = []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "64:ff9b::/96", "2002::/16"}

func isPrivate(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return !address.IsGlobalUnicast() || address.IsPrivate() ||
		slices.ContainsFunc(
			specialRanges,
			func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) },
		)
}

func listed(hosts []string, host string) bool {
	return slices.ContainsFunc(hosts, func(entry string) bool {
		entry = strings.ToLower(entry)
		return entry == host || strings.HasPrefix(entry, "*.") && strings.HasSuffix(host, entry[1:])
	})
}

func tunnel(w http.ResponseWriter, r *http.Request, dial dialer) {
	outer, err := dial(r.Context())
	if err != nil {
		http.Error(w, "the host cannot be reached", http.StatusBadGateway)
		return
	}
	defer outer.Close()
	inner, err := accept(w)
	if err != nil {
		return
	}
	defer context.AfterFunc(r.Context(), func() { _ = outer.Close() })()
	sandbox.Splice(inner, outer)
}

// accept answers a request for a tunnel, and gives its connection.
func accept(w http.ResponseWriter) (net.Conn, error) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err == nil {
		_, _ = conn.Write([]byte("HTTP/1.1 200 Connected\r\n\r\n")) // if it is gone, the next read says so
	}
	return conn, err
}

func forward(w http.ResponseWriter, r *http.Request, target *url.URL, login string, dial dialer) {
	(&httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }},
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL = target
			request.Out.Host = target.Host
			if login != "" {
				request.Out.Header.Set("Authorization", login)
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "the host cannot be reached", http.StatusBadGateway)
		},
	}).ServeHTTP(w, r)
}
