package proxy

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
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
	// Cargo is a config.toml that does the same for Cargo, or empty.
	Cargo string
}

// Survey asks the package managers for their settings. Those that are not installed have none.
func Survey(ctx context.Context) Registries {
	var r Registries
	r.surveyGo(ctx)
	r.surveyPip(ctx)
	r.surveyNpm(ctx)
	r.surveyCargo()
	return r
}

// add notes a registry, and gives the address under which the sandbox reaches it.
func (r *Registries) add(address, login string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return address
	}
	r.allow(parsed)
	if parsed.User != nil {
		login, parsed.User = basic(parsed.User), nil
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
	r.Hosts, r.Endpoints = append(r.Hosts, address.Hostname()), append(r.Endpoints, net.JoinHostPort(address.Hostname(), portOf(address)))
}

// addGoProxy gives one on this machine another name, since Go takes no HTTP proxy to a loopback address.
func (r *Registries) addGoProxy(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback() {
		return r.add(address, "")
	}
	mirror := Mirror{URL: parsed, Alias: fmt.Sprintf("mirror-%d.invalid", len(r.Mirrors))}
	if r.allow(parsed); parsed.User != nil {
		mirror.Login = basic(parsed.User)
	}
	r.Mirrors = append(r.Mirrors, mirror)
	return "http://" + mirror.Alias + parsed.EscapedPath()
}

func (r *Registries) set(value string, names ...string) {
	for _, name := range names {
		if value != "" {
			r.Env = append(r.Env, name+"="+value)
		}
	}
}

var listEntry = regexp.MustCompile(`[^,|\s]+`)

func (r *Registries) addAll(list string) string {
	return listEntry.ReplaceAllStringFunc(list, func(address string) string { return r.add(address, "") })
}

func (r *Registries) surveyGo(ctx context.Context) {
	names := []string{"GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY"}
	values := strings.Split(ask(ctx, "go", append([]string{"env"}, names...)...), "\n")
	if len(values) < len(names) {
		return
	}
	values[0] = listEntry.ReplaceAllStringFunc(values[0], r.addGoProxy)
	if database, _, _ := strings.Cut(values[1], "+"); database != "off" {
		r.allow(&url.URL{Scheme: "https", Host: database})
	}
	for i, name := range names {
		r.set(values[i], name)
	}
}

var pipSetting = regexp.MustCompile(`(?m)^[^.\n]+\.((?:extra-)?index-url)='(.*)'$`)

// askPip runs Python that imports pip. Debian's only has the wheel from which virtual environments get theirs.
func askPip(ctx context.Context, script string) string {
	const findPip = `import glob, runpy, sys, sysconfig
for folder in sysconfig.get_config_var("WHEEL_PKG_DIR"), sysconfig.get_path("stdlib") + "/ensurepip/_bundled":
    sys.path += glob.glob(f"{folder}/pip-*.whl") if folder else []
`
	return ask(ctx, "python3", "-c", findPip+script)
}

func (r *Registries) surveyPip(ctx context.Context) {
	settings := map[string]string{}
	for _, match := range pipSetting.FindAllStringSubmatch(askPip(ctx, `sys.argv = ["pip", "config", "list"]; runpy.run_module("pip", run_name="__main__")`), -1) {
		settings[match[1]] = cmp.Or(settings[match[1]], strings.ReplaceAll(match[2], `\n`, " "))
	}
	before := len(r.Mirrors)
	r.set(r.addAll(settings["index-url"]), "PIP_INDEX_URL", "UV_DEFAULT_INDEX")
	r.set(r.addAll(settings["extra-index-url"]), "PIP_EXTRA_INDEX_URL", "UV_INDEX")
	var plain []string
	for _, mirror := range r.Mirrors[before:] {
		plain = append(plain, mirror.URL.Host)
	}
	r.set(strings.Join(plain, " "), "PIP_TRUSTED_HOST", "UV_INSECURE_HOST")
	if settings["index-url"] == "" { // only pip itself knows its default, and where that keeps its files
		const script = "from pip._internal.models.index import PyPI; print(PyPI.netloc, PyPI.file_storage_domain)"
		for host := range strings.FieldsSeq(askPip(ctx, script)) {
			r.allow(&url.URL{Scheme: "https", Host: host})
		}
	}
}

// npmLogin matches a line such as //host/path/:_authToken=value.
var npmLogin = regexp.MustCompile(`(?m)^\s*(//\S+?)/?:(_authToken|_auth)\s*=\s*"?([^"\s]+)`)

func (r *Registries) surveyNpm(ctx context.Context) {
	registry, login := strings.TrimSpace(ask(ctx, "npm", "config", "get", "registry")), ""
	settings, _ := os.ReadFile(cmp.Or(os.Getenv("NPM_CONFIG_USERCONFIG"), inHome(".npmrc")))
	for _, match := range npmLogin.FindAllStringSubmatch(string(settings), -1) {
		if strings.Contains(registry+"/", match[1]+"/") {
			login = map[string]string{"_authToken": "Bearer ", "_auth": "Basic "}[match[2]] + os.ExpandEnv(match[3])
		}
	}
	r.set(r.add(registry, login), "npm_config_registry", "pnpm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY")
	if login != "" {
		r.set("always", "npm_config_replace_registry_host")
	}
}

func (r *Registries) surveyCargo() {
	var settings struct {
		Source map[string]struct {
			ReplaceWith string `toml:"replace-with"`
			Registry    string
		}
		Registries map[string]struct{ Index, Token string }
	}
	home := cmp.Or(os.Getenv("CARGO_HOME"), inHome(".cargo"))
	_, _ = toml.DecodeFile(filepath.Join(home, "credentials.toml"), &settings) // without them, Cargo has its defaults
	tokens := settings.Registries
	settings.Registries = nil
	_, _ = toml.DecodeFile(filepath.Join(home, "config.toml"), &settings)
	name := settings.Source["crates-io"].ReplaceWith
	index, sparse := strings.CutPrefix(cmp.Or(settings.Source[name].Registry, settings.Registries[name].Index), "sparse+")
	if index == "" {
		return
	}
	if index = r.add(index, tokens[name].Token); sparse {
		index = "sparse+" + index
	}
	r.Cargo = fmt.Sprintf("[source.crates-io]\nreplace-with = \"machine\"\n[source.machine]\nregistry = %q\n", index)
}

func inHome(name string) string { return filepath.Join(os.Getenv("HOME"), name) }

func ask(ctx context.Context, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = "/" // away from any project's own settings
	out, _ := command.Output()
	return string(out)
}
