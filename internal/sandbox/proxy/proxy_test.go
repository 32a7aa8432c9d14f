package proxy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

func direct(*http.Request) (*url.URL, error) { return nil, nil }

func newProxy(t *testing.T, rules Rules) *Proxy {
	proxy, err := New(rules)
	if err != nil {
		t.Fatal(err)
	}
	return proxy
}

func resolving(address string) func(context.Context, string, string) ([]netip.Addr, error) {
	return func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr(address)}, nil
	}
}

// Nothing is dialled here: admit only decides.
func TestPrivateAddressesAreRefused(t *testing.T) {
	for address, public := range map[string]bool{
		"203.0.113.9": true, "2001:db8::1": true, "127.0.0.1": false, "10.1.2.3": false, "192.168.0.1": false, "169.254.1.1": false, "100.64.0.1": false,
		"0.0.0.0": false, "::1": false, "fe80::1%eth0": false, "fd00::1": false, "::ffff:10.0.0.1": false, "64:ff9b::a00:1": false,
	} {
		_, err := newProxy(t, Rules{Anywhere: true, Upstream: direct, Resolve: resolving(address)}).admit(t.Context(), &url.URL{Host: "registry.test"})
		if (err == nil) != public {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func get(t *testing.T, proxy http.Handler, method, address string) string {
	t.Helper()
	front := httptest.NewServer(proxy)
	defer front.Close()
	via, _ := url.Parse(front.URL)
	request, _ := http.NewRequestWithContext(t.Context(), method, address, nil)
	response, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(via), DisableKeepAlives: true}}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

func TestHostsAreRecordedAndCredentialsStayWithTheirMirror(t *testing.T) {
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Authorization")) }))
	defer origin.Close()
	at := func(host string) string { return strings.Replace(origin.URL, "127.0.0.1", host, 1) }
	index, _ := url.Parse(at("mirror.test") + "/pypi/simple")
	local := Rules{Hosts: []string{"*.test"}, Private: []string{"*.test", "other.example"}, Upstream: direct, Resolve: resolving("127.0.0.1")}
	upstream := httptest.NewServer(newProxy(t, local))
	defer upstream.Close()
	rules := local
	rules.Mirrors, rules.Upstream = []Mirror{{URL: index, Login: "Bearer key"}}, func(*http.Request) (*url.URL, error) { return url.Parse(upstream.URL) }
	proxy := newProxy(t, rules)
	for _, c := range [][3]string{
		{"GET", at("mirror.test") + "/pypi/packages/a.whl", "200 Bearer key"}, {"PUT", at("mirror.test") + "/pypi/a", "200 "},
		{"GET", at("mirror.test") + "/pypi/../admin", "200 "}, {"GET", at("cdn.test") + "/pypi/a", "200 "}, {"GET", at("other.example"), "403 " + errRefused.Error()},
	} {
		got := get(t, proxy, c[0], c[1])
		if got != c[2] {
			t.Errorf("%v: got %q", c, got)
		}
	}
	used, refused := proxy.Hosts()
	if fmt.Sprint(used, refused) != "[cdn.test mirror.test] [other.example]" {
		t.Errorf("used %v, refused %v", used, refused)
	}
}

func TestTheMachinesMirrorsAreNamedWithoutTheirCredentials(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"npmrc":            "registry=https://npm.test/r/\n//npm.test/r/:_authToken=hush-npm\n",
		"config.toml":      "[source.crates-io]\nreplace-with = 'own'\n[registries.own]\nindex = 'sparse+https://cargo.test/'\n",
		"credentials.toml": "[registries.own]\ntoken = 'hush-cargo'\n",
	} {
		err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GOPROXY", "https://u:hush-go@go.test,direct")
	t.Setenv("PIP_INDEX_URL", "https://u:hush-pip@pip.test/simple")
	t.Setenv("NPM_CONFIG_USERCONFIG", filepath.Join(dir, "npmrc"))
	t.Setenv("npm_config_update_notifier", "false")
	t.Setenv("CARGO_HOME", dir)
	var surveys []func(context.Context, lang.Registries)
	for _, toolchain := range known.Toolchains() {
		if toolchain.Machine.Registries != nil {
			surveys = append(surveys, toolchain.Machine.Registries)
		}
	}
	got := Survey(t.Context(), surveys)
	for _, host := range []string{"go.test", "pip.test", "npm.test", "cargo.test"} {
		if !slices.Contains(got.Hosts, host) || !slices.ContainsFunc(got.Mirrors, func(m Mirror) bool { return m.URL.Host == host }) {
			t.Errorf("%s is not in %+v", host, got)
		}
	}
	shown := fmt.Sprint(got.Env)
	if strings.Contains(shown, "hush") || !strings.Contains(shown, "GOPROXY=http://go.test,direct") {
		t.Errorf("the sandbox is given %s", shown)
	}
}

func TestTheNearestRegistryGivesItsCredentials(t *testing.T) {
	at := func(path string) *url.URL { return &url.URL{Scheme: "https", Host: "registry.test", Path: path} }
	proxy := newProxy(t, Rules{Registries: []Mirror{{URL: at("/"), Login: "all"}, {URL: at("/team/"), Login: "team"}}})
	for path, want := range map[string]string{"/team/a": "team", "/teams/a": "all"} {
		_, login := proxy.destination(&http.Request{Method: http.MethodGet, URL: at(path)})
		if login != want {
			t.Errorf("%s gets the login %q, want %q", path, login, want)
		}
	}
}
