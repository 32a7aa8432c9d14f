// Package setup installs a repository's dependencies, and opens sandboxes in which they are ready.
//
// What the default branch needs is installed once and shared. Any other set-up goes to a folder that
// ends with its run, and may reach only the hosts that the default branch's did.
package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/proxy"
	"github.com/huginn-bot/huginn/internal/text"
)

// timeLimit bounds one command of a set-up.
const timeLimit = 20 * time.Minute

// Machine is what all set-ups share.
type Machine struct {
	Sandbox  *sandbox.Sandbox
	Settings config.Sandbox

	once       sync.Once
	registries proxy.Registries
}

// Installer serves one run in one repository.
type Installer struct {
	Machine    *Machine
	Mirror     *gitops.Mirror
	Repository config.Repository
	// Trusted is the default branch's commit.
	Trusted string
	// Shared is the repository's folder, and Private the run's.
	Shared, Private string
	// Progress, if set, is told each command that starts.
	Progress func(doing string)

	recipes map[string]recipe
	// opened is what each workspace was last given.
	opened map[string]installed
	// failures are not tried again within a run.
	failures map[string]error
}

// record is what a finished set-up leaves beside its dependencies.
type record struct {
	Hosts []string `json:"hosts"`
	// Products are the files that it added to the work tree.
	Products []string `json:"products"`
	Notes    []string `json:"notes"`
}

// installed is a set-up's result. Without a folder, there was nothing to install.
type installed struct {
	record
	recipe recipe
	dir    string
}

// Notes installs what a commit needs, and returns what a reader should know about it.
func (i *Installer) Notes(ctx context.Context, commit string) ([]string, error) {
	deps, err := i.ensure(ctx, commit)
	if err != nil || deps.dir != "" || !deps.recipe.pinsToolchain() {
		return deps.Notes, err
	}
	// No set-up has looked at the pins.
	workspace, err := i.Mirror.Checkout(ctx, filepath.Join(i.Private, "pins"), commit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = workspace.Remove() }()
	box, err := i.Bare(workspace)
	if err != nil {
		return nil, err
	}
	return mismatches(ctx, box), nil
}

// Open puts a box with commit's dependencies round a workspace. With share, its builds fill the repository's cache.
func (i *Installer) Open(ctx context.Context, workspace *gitops.Workspace, commit string, share bool) (*sandbox.Box, error) {
	deps, err := i.ensure(ctx, commit)
	if err != nil {
		return nil, err
	}
	options := i.options(deps)
	options.Cache.Write = share
	box, err := i.Machine.Sandbox.Open(workspace, options)
	if err != nil {
		return nil, err
	}
	if last := i.opened[workspace.Root()]; last.dir != deps.dir {
		discard(box, last.Products)
	}
	i.opened[workspace.Root()] = deps
	return box, errors.Join(workspace.Exclude(deps.Products), restore(box, deps.Products))
}

// Bare puts a box without dependencies round a workspace.
func (i *Installer) Bare(workspace *gitops.Workspace) (*sandbox.Box, error) {
	return i.Machine.Sandbox.Open(workspace, i.options(installed{}))
}

func (i *Installer) options(deps installed) sandbox.Options {
	options := sandbox.Options{Cache: sandbox.Store{Dir: filepath.Join(i.Shared, "cache")}, Services: i.Repository.Services, Image: i.Repository.Image}
	if deps.dir != "" {
		options.Deps.Dir, options.Env, options.Path = filepath.Join(deps.dir, "deps"), deps.recipe.Env, deps.recipe.Path
	}
	options.Env = slices.Concat(options.Env, variables(i.Repository.Env))
	return options
}

func (i *Installer) recipe(commit string) (r recipe, key string, err error) {
	r, known := i.recipes[commit]
	if !known {
		tree, err := i.Mirror.Tree(commit)
		if err != nil {
			return r, "", err
		}
		if r, err = detect(tree, i.Repository, i.Machine.Sandbox.Has); err != nil {
			return r, "", err
		}
		if i.recipes == nil {
			i.recipes, i.opened, i.failures = map[string]recipe{}, map[string]installed{}, map[string]error{}
		}
		i.recipes[commit] = r
	}
	return r, r.key(i.Machine.Sandbox.Fingerprint() + i.Repository.Image + strings.Join(variables(i.Repository.Env), " ")), nil
}

func (i *Installer) ensure(ctx context.Context, commit string) (installed, error) {
	r, key, err := i.recipe(commit)
	if err != nil || len(r.Install) == 0 {
		return installed{recipe: r}, err
	}
	_, trustedKey, err := i.recipe(i.Trusted)
	if err != nil {
		return installed{}, err
	}
	deps := installed{recipe: r, dir: filepath.Join(i.Shared, "setup", key)}
	if deps.load() {
		return deps, nil
	}
	rules := proxy.Rules{Anywhere: true}
	if key == trustedKey {
		commit = i.Trusted // a set-up runs the project's code, so only reviewed code may fill what is shared
	} else if deps.dir = filepath.Join(i.Private, "setup", key); deps.load() {
		return deps, nil
	} else {
		trusted, _ := i.ensure(ctx, i.Trusted) // a change may be what mends the default branch's set-up
		rules = proxy.Rules{Hosts: trusted.Hosts}
	}
	if i.failures[key] == nil {
		err = i.installOnce(ctx, &deps, commit, rules)
		if _, failed := errors.AsType[*sandbox.SetupError](err); !failed {
			return deps, err
		}
		i.failures[key] = err
	}
	return deps, i.failures[key]
}

func (d *installed) recordFile() string { return filepath.Join(d.dir, "record.json") }

// load reads the record, which is written last, and marks the set-up as used.
func (d *installed) load() bool {
	data, err := os.ReadFile(d.recordFile())
	return err == nil && json.Unmarshal(data, &d.record) == nil && os.Chtimes(d.dir, time.Now(), time.Now()) == nil
}

func (i *Installer) installOnce(ctx context.Context, deps *installed, commit string, rules proxy.Rules) error {
	if err := os.MkdirAll(filepath.Dir(deps.dir), 0o700); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, time.Duration(len(deps.recipe.Install)+1)*timeLimit)
	defer cancel()
	lock := flock.New(deps.dir + ".lock")
	if _, err := lock.TryLockContext(waiting, 100*time.Millisecond); err != nil {
		return fmt.Errorf("wait for another run's set-up: %w", err)
	}
	defer func() { _ = lock.Close() }()
	if deps.load() {
		return nil
	}
	if err := errors.Join(gitops.RemoveAll(deps.dir), os.MkdirAll(filepath.Join(deps.dir, "deps", "cargo"), 0o700)); err != nil {
		return err
	}
	if err := i.install(ctx, deps, commit, i.Machine.rules(ctx, rules)); err != nil {
		return errors.Join(err, gitops.RemoveAll(deps.dir))
	}
	data, err := json.Marshal(deps.record)
	return errors.Join(err, os.WriteFile(deps.recordFile(), data, 0o600))
}

// rules adds what the machine and its operator say.
func (m *Machine) rules(ctx context.Context, rules proxy.Rules) proxy.Rules {
	m.once.Do(func() { m.registries = proxy.Survey(context.WithoutCancel(ctx)) })
	if rules.Hosts = slices.Concat(rules.Hosts, m.registries.Hosts); len(m.Settings.Hosts) > 0 {
		rules = proxy.Rules{Hosts: m.Settings.Hosts}
	}
	rules.Private, rules.Mirrors = slices.Concat(m.Settings.PrivateHosts, m.registries.Endpoints), m.registries.Mirrors
	return rules
}

// online undoes what keeps package managers from the network in every other command.
var online = []string{
	"GOPROXY=", "GOTOOLCHAIN=auto", "GOFLAGS=-buildvcs=false -mod=readonly", "PIP_NO_INDEX=0", "PIP_DISABLE_PIP_VERSION_CHECK=1", "UV_LINK_MODE=copy", "UV_NATIVE_TLS=1",
	"npm_config_offline=false", "npm_config_audit=false", "npm_config_fund=false", "CARGO_NET_OFFLINE=false",
}

func (i *Installer) install(ctx context.Context, deps *installed, commit string, rules proxy.Rules) error {
	workspace, err := i.Mirror.Checkout(ctx, filepath.Join(deps.dir, "checkout"), commit)
	if err != nil {
		return err
	}
	defer func() { _ = workspace.Remove() }()
	options := i.options(*deps)
	options.Deps.Write = true
	box, err := i.Machine.Sandbox.Open(workspace, options)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(box.Deps.Host, "cargo", "config.toml"), []byte(i.Machine.registries.Cargo), 0o600); err != nil {
		return err
	}
	gate := proxy.New(rules)
	for _, step := range slices.Concat(deps.recipe.Prepare, deps.recipe.Install) {
		if i.Progress != nil && slices.Contains(deps.recipe.Install, step) {
			i.Progress(step.Line)
		}
		var output strings.Builder
		result, err := box.Run(ctx, sandbox.Command{
			Args: sandbox.Shell(step.Line), Dir: step.Dir, Env: slices.Concat(online, i.Machine.registries.Env),
			Stdout: &output, Stderr: &output, Timeout: timeLimit, Proxy: gate,
		})
		if err != nil {
			return err
		}
		var refused []string
		deps.Notes = nil
		if deps.Hosts, refused = gate.Hosts(); len(refused) > 0 {
			deps.Notes = []string{"The set-up was not allowed to reach " + strings.Join(refused, ", ") + "."}
		}
		if result.TimedOut {
			fmt.Fprintf(&output, "\nIt was killed after %v.", timeLimit)
		}
		if result.ExitCode != 0 {
			said := append([]string{text.Cut(text.Terminal(output.String()), 4000)}, append(deps.Notes, mismatches(ctx, box)...)...)
			return &sandbox.SetupError{Command: step.Line, Output: strings.Join(said, "\n")}
		}
	}
	deps.Notes = append(deps.Notes, mismatches(ctx, box)...)
	deps.Products, err = keep(ctx, workspace, box)
	return err
}
