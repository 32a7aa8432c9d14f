// Package setup installs a repository's dependencies, and opens sandboxes in which they are ready.
//
// What the default branch needs is installed once and shared. Any other set-up goes to a folder that
// ends with its run, and may reach only the hosts that the default branch's did.
package setup

import (
	"cmp"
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
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/proxy"
)

// Machine is what all set-ups share.
type Machine struct {
	Sandbox  *sandbox.Sandbox
	Settings config.Sandbox
	// Libraries, if set, is a folder for the toolchains' own libraries, compiled once for all repositories.
	Libraries string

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
	// Caches, if set, takes the place of Shared for dependencies and build caches.
	Caches string
	Access Access
	// Focus, if set before the first use, lists the only tests that will run. Projects in other folders and other
	// languages are then not installed, and other packages are not built ahead.
	Focus []string
	// Progress, if set, is told each command that starts.
	Progress func(doing string)

	date    time.Time
	recipes map[string]recipe
	// opened is what each workspace was last given.
	opened map[string]installed
	// failures are not tried again within a run.
	failures map[string]error
	history  *history
}

// record is what a finished set-up leaves beside its dependencies.
type record struct {
	Hosts []string `json:"hosts"`
	// Products are the files that it added to the work tree, and that every checkout gets.
	Products []string `json:"products"`
	// Builds make, in each checkout, the files that it built from the project's source. Built lists those.
	Builds []lang.Step `json:"builds"`
	Built  []string    `json:"built"`
	// Env and Path lead to the toolchains that it installed.
	Env  []string `json:"env"`
	Path []string `json:"path"`
	// Partial is set if one of several projects, or some of its packages, could not be installed.
	Partial bool     `json:"partial"`
	Notes   []string `json:"notes"`
	// Failures are the installs without which it went on, and Replaced those for which it took a lesser one.
	Failures []sandbox.SetupError `json:"failures"`
	Replaced []sandbox.SetupError `json:"replaced"`
}

// recordFormat is part of each set-up's key, so that a record with fewer fields is not reused.
const recordFormat = 3

// installed is a set-up's result. Without a folder, there was nothing to install.
type installed struct {
	record
	recipe recipe
	dir    string
}

// CacheDir is the folder for whatever is installed or built.
func (i *Installer) CacheDir() string { return cmp.Or(i.Caches, i.Shared) }

// Dated gives an installer for the same run that takes the packages and the tools of an earlier time. What it installs
// is never shared. The zero time means the present.
func (i *Installer) Dated(when time.Time) *Installer {
	i.makeMaps()
	other := *i
	other.date = when
	return &other
}

func (i *Installer) makeMaps() {
	if i.recipes == nil {
		i.recipes = map[string]recipe{}
		i.opened = map[string]installed{}
		i.failures = map[string]error{}
		i.history = &history{}
	}
}

// Notes installs what a commit needs, and returns what a reader should know about it.
func (i *Installer) Notes(ctx context.Context, commit string) ([]string, error) {
	deps, err := i.ensure(ctx, commit)
	return deps.Notes, err
}

// Failures installs what a commit needs, and returns the installs without which the set-up went on.
func (i *Installer) Failures(ctx context.Context, commit string) ([]sandbox.SetupError, error) {
	deps, err := i.ensure(ctx, commit)
	return deps.Failures, err
}

// Replaced installs what a commit needs, and returns the installs that failed and gave way to a lesser one.
func (i *Installer) Replaced(ctx context.Context, commit string) ([]sandbox.SetupError, error) {
	deps, err := i.ensure(ctx, commit)
	return deps.Replaced, err
}

// Builds installs what a commit needs, and returns the steps that each of its checkouts has yet to run.
func (i *Installer) Builds(ctx context.Context, commit string) ([]lang.Step, error) {
	deps, err := i.ensure(ctx, commit)
	return deps.Builds, err
}

// Shares reports whether builds of a commit may fill the repository's cache. Only the default branch's own may.
func (i *Installer) Shares(ctx context.Context, commit string) bool {
	return commit == i.Trusted || i.Mirror.Descends(ctx, i.Trusted, commit)
}

// isEarlier reports whether a commit lies in the default branch's history, where only a few tests are run.
func (i *Installer) isEarlier(ctx context.Context, commit string) bool {
	return commit != i.Trusted && i.Mirror.Descends(ctx, i.Trusted, commit)
}

// Alike reports whether two commits have the same set-up.
func (i *Installer) Alike(a, b string) bool {
	_, first, firstErr := i.recipe(a)
	_, second, secondErr := i.recipe(b)
	return first == second && firstErr == nil && secondErr == nil
}

// Open puts a box with commit's dependencies round a workspace. With share, its builds fill the repository's cache.
func (i *Installer) Open(
	ctx context.Context,
	workspace *gitops.Workspace,
	commit string,
	share bool,
) (*sandbox.Box, error) {
	err := i.copyLibraries(ctx)
	if err != nil {
		return nil, err
	}
	deps, err := i.ensure(ctx, commit)
	if err != nil {
		return nil, err
	}
	return i.open(workspace, deps, share)
}

// OpenBuilt is Open for a workspace that is to be worked in. It also runs the Builds, and has git ignore what they
// make. One that fails is left for the work to find.
func (i *Installer) OpenBuilt(ctx context.Context, workspace *gitops.Workspace, commit string) (*sandbox.Box, error) {
	deps, err := i.ensure(ctx, commit)
	if err != nil {
		return nil, err
	}
	box, err := i.open(workspace, deps, false)
	if err != nil {
		return nil, err
	}
	for _, step := range deps.Builds {
		_, err := box.Run(ctx, sandbox.Command{Args: sandbox.Shell(step.Line), Dir: step.Dir, Timeout: timeLimit})
		if err != nil {
			return nil, err
		}
	}
	return box, nil
}

func (i *Installer) open(workspace *gitops.Workspace, deps installed, share bool) (*sandbox.Box, error) {
	options := i.options(deps)
	options.Cache.Write = share
	options.Layers = layers(workspace, options.Deps.Dir, deps.Products)
	box, err := i.Machine.Sandbox.Open(workspace, options)
	if err != nil {
		return nil, err
	}
	last := i.opened[workspace.Root()]
	if last.dir != deps.dir {
		discard(box, last.Products)
	}
	i.opened[workspace.Root()] = deps
	return box, errors.Join(workspace.Exclude(slices.Concat(deps.Products, deps.Built)), restore(box, deps.Products))
}

// Bare puts a box without dependencies round a workspace.
func (i *Installer) Bare(workspace *gitops.Workspace) (*sandbox.Box, error) {
	return i.Machine.Sandbox.Open(workspace, i.options(installed{}))
}

func (i *Installer) options(deps installed) sandbox.Options {
	options := sandbox.Options{
		Cache:    sandbox.Store{Dir: filepath.Join(i.CacheDir(), "cache")},
		Services: i.Repository.Services,
		Image:    i.Repository.Image,
	}
	if deps.dir != "" {
		env, path := deps.recipe.environment()
		options.Deps.Dir = filepath.Join(deps.dir, "deps")
		options.Env, options.Path = slices.Concat(deps.Env, env), slices.Concat(path, deps.Path)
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
		r, err = readRecipe(tree, i.Repository, i.Focus)
		if err != nil {
			return r, "", err
		}
		i.makeMaps()
		i.recipes[commit] = r
	}
	r.Date = i.date
	return r, r.key(
		i.Machine.Sandbox.Fingerprint() + i.Repository.Image + strings.Join(variables(i.Repository.Env), " "),
	), nil
}

func (i *Installer) ensure(ctx context.Context, commit string) (installed, error) {
	r, key, err := i.recipe(commit)
	if err != nil || r.empty(i.Machine.Sandbox.Has) {
		return installed{recipe: r}, err
	}
	present := i.Dated(time.Time{})
	_, trustedKey, err := present.recipe(i.Trusted)
	if err != nil {
		return installed{}, err
	}
	deps := installed{recipe: r, dir: filepath.Join(i.CacheDir(), "setup", key)}
	if deps.load() && deps.outdated() {
		// Runs may be using it, so the next try goes beside it.
		deps = installed{recipe: r, dir: deps.dir + time.Now().Format("-20060102")}
	}
	if deps.load() {
		return deps, nil
	}
	rules := proxy.Rules{Anywhere: true}
	if key == trustedKey {
		commit = i.Trusted // a set-up runs the project's code, so only reviewed code may fill what is shared
	} else {
		deps.dir = filepath.Join(i.Private, "setup", key)
		if deps.load() {
			return deps, nil
		}
		trusted, _ := present.ensure(ctx, i.Trusted) // a change may be what mends the default branch's set-up
		rules = proxy.Rules{Hosts: trusted.Hosts}
		i.history.latest = cmp.Or(i.history.latest, trusted.dir)
	}
	if i.failures[key] == nil {
		err = i.installOnce(ctx, &deps, commit, rules)
		_, failed := errors.AsType[*sandbox.SetupError](err)
		if !failed {
			return deps, err
		}
		i.failures[key] = err
	}
	return deps, i.failures[key]
}

func (d *installed) recordFile() string { return filepath.Join(d.dir, "record.json") }

// outdated reports whether a set-up of which a part failed is due for another try.
func (d *installed) outdated() bool {
	info, err := os.Stat(d.recordFile())
	return d.Partial && err == nil && time.Since(info.ModTime()) > 24*time.Hour
}

// load reads the record, which is written last, and marks the set-up as used.
func (d *installed) load() bool {
	data, err := os.ReadFile(d.recordFile())
	return err == nil && json.Unmarshal(data, &d.record) == nil && os.Chtimes(d.dir, time.Now(), time.Now()) == nil
}

func (i *Installer) installOnce(ctx context.Context, deps *installed, commit string, rules proxy.Rules) error {
	err := os.MkdirAll(filepath.Dir(deps.dir), 0o700)
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, time.Duration(deps.recipe.steps()+1)*timeLimit)
	defer cancel()
	lock := flock.New(deps.dir + ".lock")
	_, err = lock.TryLockContext(waiting, 100*time.Millisecond)
	if err != nil {
		return fmt.Errorf("wait for another run's set-up: %w", err)
	}
	defer func() { _ = lock.Close() }()
	if deps.load() {
		return nil
	}
	err = errors.Join(gitops.RemoveAll(deps.dir), os.MkdirAll(filepath.Join(deps.dir, "deps"), 0o700))
	if err != nil {
		return err
	}
	isEarlier := i.isEarlier(ctx, commit)
	if isEarlier {
		err = i.history.lendDownloads(ctx, deps.dir)
	}
	if err == nil {
		err = i.install(ctx, deps, commit, i.Machine.rules(ctx, rules))
	}
	if err != nil {
		return errors.Join(err, gitops.RemoveAll(deps.dir))
	}
	if isEarlier {
		i.history.latest = deps.dir
	}
	data, err := json.Marshal(deps.record)
	return errors.Join(err, os.WriteFile(deps.recordFile(), data, 0o600))
}

// surveys ask each package manager of the machine where it gets its packages.
func surveys() []func(context.Context, lang.Registries) {
	all := []func(context.Context, lang.Registries){toolRegistries}
	for _, toolchain := range known.Toolchains() {
		if toolchain.Machine.Registries != nil {
			all = append(all, toolchain.Machine.Registries)
		}
	}
	return all
}

// rules adds what the machine and its operator say.
func (m *Machine) rules(ctx context.Context, rules proxy.Rules) proxy.Rules {
	m.once.Do(func() { m.registries = proxy.Survey(context.WithoutCancel(ctx), surveys()) })
	rules.Hosts = slices.Concat(rules.Hosts, m.registries.Hosts)
	if len(m.Settings.Hosts) > 0 {
		rules = proxy.Rules{Hosts: m.Settings.Hosts}
	}
	rules.Private, rules.Mirrors = slices.Concat(m.Settings.PrivateHosts, m.registries.Endpoints), m.registries.Mirrors
	return rules
}
