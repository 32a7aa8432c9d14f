package model

import (
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
)

const (
	firstRest, longestRest = 500 * time.Millisecond, time.Minute
	// rememberedRuns bounds the table of which run uses which host.
	rememberedRuns = 10_000
)

// host is one server, and how it has been doing.
type host struct {
	url, key string
	// label has no password in it. Model is set if the host serves another than the one asked for.
	label, model string

	mu       sync.Mutex
	failures int
	failedAt time.Time
	restEnds time.Time
	last     *outage
	// told holds what it has said of each model, and readWhole the longest prompt, in tokens, that it was seen not to cut.
	told      map[string]facts
	readWhole map[string]int
}

func newHost(address, key, model string) *host {
	h := &host{url: strings.TrimRight(address, "/"), key: key, model: model}
	h.told = map[string]facts{}
	h.readWhole = map[string]int{}
	parsed, err := url.Parse(address)
	if err == nil {
		h.label = parsed.Host
	}
	return h
}

// root is the URL without the /v1 of OpenAI's API. A server's own API starts there.
func (h *host) root() string { return strings.TrimSuffix(h.url, "/v1") }

func (h *host) failed(o *outage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failedAt = time.Now()
	h.last = o
	h.restEnds = h.failedAt.Add(max(o.retryAfter, min(firstRest<<min(h.failures, 10), longestRest)))
	h.failures++
}

func (h *host) answered() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failures = 0
}

func (h *host) rest() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return max(time.Until(h.restEnds), 0)
}

func (h *host) failedSince(when time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.failedAt.Before(when)
}

func (h *host) trouble() *outage {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}

// hosts deals runs out to peers in turn. A run stays with its host, whose cache holds its prompt.
type hosts struct {
	peers    []*host
	fallback *host

	mu   sync.Mutex
	runs map[string]int
	next int
}

func newHosts(settings config.Model) *hosts {
	all := &hosts{runs: map[string]int{}}
	for _, address := range append([]string{settings.URL}, settings.Peers...) {
		all.peers = append(all.peers, newHost(address, settings.APIKey, ""))
	}
	f := settings.Fallback
	if f.URL != "" {
		all.fallback = newHost(f.URL, f.APIKey, f.Name)
	}
	return all
}

// pick returns the host that can be asked soonest, and how long that takes.
func (all *hosts) pick(run string) (best *host, wait time.Duration) {
	all.mu.Lock()
	defer all.mu.Unlock()
	own, known := all.runs[run]
	if !known {
		own = all.next
		all.next++
		if len(all.runs) >= rememberedRuns {
			clear(all.runs)
		}
	}
	for i := range all.peers {
		peer := all.peers[(own+i)%len(all.peers)]
		rest := peer.rest()
		if best == nil || rest < wait {
			best = peer
			wait = rest
			all.runs[run] = own + i
		}
	}
	if all.fallback != nil && all.fallback.rest() < wait {
		return all.fallback, all.fallback.rest()
	}
	return best, wait
}
