package proxy

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"path"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Mirror is a registry that wants credentials, or another name.
type Mirror struct {
	URL *url.URL
	// Login is the value of the Authorization header.
	Login string
	// Alias, if set, is the host that the sandbox asks for.
	Alias string
}

// scope is the path for which the credentials are meant. A Python index keeps its files beside its "simple" pages.
func (m Mirror) scope() string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Clean("/"+m.URL.Path), "/simple"), "/") + "/"
}

// Registries are where the machine's own package managers get their packages.
type Registries struct {
	Hosts []string
	// Endpoints are the same, with their ports: a mirror on this machine must not open its other servers.
	Endpoints []string
	Mirrors   []Mirror
	// Env points the sandbox's package managers at them, and holds no credential.
	Env []string
}

// Survey asks the package managers for their settings. Those that are not installed have none.
func Survey(ctx context.Context, surveys []func(context.Context, lang.Registries)) Registries {
	var r Registries
	for _, survey := range surveys {
		survey(ctx, &r)
	}
	return r
}

// Add notes a registry, and gives the address under which the sandbox reaches it.
func (r *Registries) Add(address, login string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return address
	}
	r.allow(parsed)
	if parsed.User != nil {
		login = basic(parsed.User)
		parsed.User = nil
	}
	if login == "" {
		return address
	}
	r.Mirrors = append(r.Mirrors, Mirror{URL: parsed, Login: login})
	plain := *parsed
	plain.Scheme = "http"
	return plain.String()
}

func (r *Registries) allow(address *url.URL) {
	r.Hosts = append(r.Hosts, address.Hostname())
	r.Endpoints = append(r.Endpoints, endpoint(address))
}

// AddAliased gives one on this machine another name, for a client that takes no HTTP proxy to a loopback address.
func (r *Registries) AddAliased(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback() {
		return r.Add(address, "")
	}
	mirror := Mirror{URL: parsed, Alias: fmt.Sprintf("mirror-%d.invalid", len(r.Mirrors))}
	r.allow(parsed)
	if parsed.User != nil {
		mirror.Login = basic(parsed.User)
	}
	r.Mirrors = append(r.Mirrors, mirror)
	return "http://" + mirror.Alias + parsed.EscapedPath()
}

// Set gives variables a value, unless that is empty.
func (r *Registries) Set(value string, names ...string) {
	for _, name := range names {
		if value != "" {
			r.Env = append(r.Env, name+"="+value)
		}
	}
}
