package setup_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/project/setup"
)

func goModule(version string) files {
	return files{"go.mod": "module app\n\ngo 1.21\n\nrequire example.com/greet " + version + "\n"}
}

func TestASetUpIsSharedOnlyFromTheDefaultBranch(t *testing.T) {
	t.Parallel()
	p := newProject(t, goModule("v1.0.0"))
	installed := func(run *setup.Installer, commit, want string, installs int) {
		t.Helper()
		same(t, "the module", p.shell(run, commit, "cat $GOMODCACHE/example.com/greet@*/greet.go"), "package greet // "+want)
		same(t, "installs so far", len(p.ran), installs)
	}
	installed(p.run(), p.main, "v1.0.0", 1)
	installed(p.run(), p.Add(p.main, files{"app.go": "package app\n"}), "v1.0.0", 1)

	changed, run := p.Add(p.main, goModule("v1.1.0")), p.run()
	installed(run, changed, "v1.1.0", 2)
	installed(run, changed, "v1.1.0", 2)
	installed(p.run(), changed, "v1.1.0", 3) // the first run's was its own
	installed(p.run(), p.main, "v1.0.0", 3)

	p.main = changed
	installed(p.run(), changed, "v1.1.0", 4)
	installed(p.run(), changed, "v1.1.0", 4)

	failed := p.failure(run, p.Add(changed, goModule("v9.0.0+incompatible")))
	if failed.Command != "go mod download all" || !strings.Contains(failed.Output, "404") || strings.Contains(failed.Output, password) {
		t.Errorf("for a version that is not there: got %+v", failed)
	}
}

func TestOnlyEarlierCommitsStartWithEachOthersDownloads(t *testing.T) {
	t.Parallel()
	p := newProject(t, goModule("v1.0.0"))
	earlier := p.main
	p.main = p.Add(earlier, goModule("v1.1.0"))
	const list = "cd $GOMODCACHE/example.com && echo *"
	same(t, "an earlier commit", p.shell(p.run(), earlier, list), "greet@v1.0.0 greet@v1.1.0")
	same(t, "a change", p.shell(p.run(), p.Add(p.main, goModule("v1.0.0")), list), "greet@v1.0.0")
	same(t, "today", p.shell(p.run(), p.main, list), "greet@v1.1.0")
}

func TestTheSetUpsOfASearchShareACacheThatNoChangeWritesTo(t *testing.T) {
	t.Parallel()
	install := func(word string) files {
		return files{"install.sh": "touch $XDG_CACHE_HOME/" + word + "; echo $(ls $XDG_CACHE_HOME) > $HUGINN_DEPS/seen"}
	}
	p := newProject(t, install("first"))
	first := p.main
	second := p.Add(first, install("second"))
	p.main = p.Add(second, install("today"))
	run := p.run()
	run.Repository.Setup = []string{"sh install.sh"}
	run.Focus = []string{"test.sh"}
	const look = "cat $HUGINN_DEPS/seen"
	same(t, "an earlier commit", p.shell(run, second, look), "second today")
	p.shell(run, p.Add(p.main, install("poison")), look)
	same(t, "the next", p.shell(run, first, look), "first second today")
	same(t, "the repository's cache", p.shell(run, p.main, "echo in $(ls $XDG_CACHE_HOME)"), "in")
}

func TestNoChangeCanPoisonAnotherRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"install.sh": ". ./word.sh; echo $WORD | tee $HUGINN_DEPS/word > built", "word.sh": "WORD=reviewed"})
	run := func() *setup.Installer {
		run := p.run()
		run.Repository.Setup = []string{"sh install.sh"}
		return run
	}
	const look = "cat $HUGINN_DEPS/word built; ls $XDG_CACHE_HOME"
	// The change comes first and has the same manifests, so its run fills what is shared.
	sameManifests := p.Add(p.main, files{"word.sh": "WORD=poison"})
	p.shell(run(), sameManifests, "echo poison | tee $HUGINN_DEPS/word $HUGINN_DEPS/products/built built $XDG_CACHE_HOME/entry")
	ownInstall := p.Add(p.main, files{"install.sh": "echo poison | tee $HUGINN_DEPS/word built $XDG_CACHE_HOME/entry"})
	same(t, "the change's own set-up", p.shell(run(), ownInstall, look), "poison\npoison")
	same(t, "a later run", p.shell(run(), p.main, look), "reviewed\nreviewed")
	same(t, "installs", len(p.ran), 2)
}

// counted is a server under the name localhost, which no registry has.
func counted(t *testing.T) (fetch string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(server.Close)
	return fmt.Sprintf(`python3 -c "import urllib.request as r; r.urlopen('%s')"`, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)), requests
}

func TestRefusedHostsAreReported(t *testing.T) {
	t.Parallel()
	fetch, requests := counted(t)
	p := newProject(t, files{"install.sh": "true"})
	run := func() *setup.Installer {
		run := p.run()
		run.Repository.Setup = []string{"sh install.sh"}
		return run
	}
	// The registry's address opens no other port of its machine.
	notes, err := run().Notes(t.Context(), p.Add(p.main, files{"install.sh": strings.Replace(fetch, "localhost", "127.0.0.1", 1) + " || true"}))
	must(t, err)
	same(t, "the notes", fmt.Sprint(notes), "[The set-up was not allowed to reach 127.0.0.1.]")

	p.machine = &setup.Machine{Sandbox: p.machine.Sandbox, Settings: config.Sandbox{PrivateHosts: []string{"localhost"}}}
	fetching := p.Add(p.main, files{"install.sh": fetch})
	failed := p.failure(run(), fetching)
	if !strings.Contains(failed.Output, "not allowed to reach localhost") {
		t.Errorf("for a host that the default branch does not use: got %+v", failed)
	}
	same(t, "requests that got through", requests.Load(), 0)

	p.main = fetching
	same(t, "a change's set-up", p.shell(run(), p.Add(p.main, files{"install.sh": fetch + " && touch done"}), "ls done"), "done")
	same(t, "requests of the default branch and the change", requests.Load(), 2)
}

// backend makes an editable install as setuptools does, with the path of the tree that it was run in.
const backend = `import os, zipfile
def build_editable(out, *_, **__):
    with zipfile.ZipFile(out + "/app-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("app.pth", os.getcwd() + "/src")
        wheel.writestr("app-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: app\nVersion: 1.0\nProvides-Extra: test\nRequires-Dist: greet; extra == 'test'\n")
        wheel.writestr("app-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("app-1.0.dist-info/RECORD", "")
    return "app-1.0-py3-none-any.whl"
`

func TestAPythonProjectImportsItselfFromTheCheckout(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n" +
			"[project]\nname = 'app'\nversion = '1.0'\noptional-dependencies = {test = ['greet']}\n",
		"backend.py": backend, "src/app/__init__.py": "WORD = 'base'\n",
	})
	const script = "cd / && python -c 'import app, greet, pytest; print(app.WORD, greet.WORD)'; grep -rl " + password + " $HUGINN_DEPS"
	same(t, "the change", p.shell(p.run(), p.Add(p.main, files{"src/app/__init__.py": "WORD = 'head'\n"}), script), "head hello")
	same(t, "the base", p.shell(p.run(), p.main, script), "base hello")
}

func TestAnNpmWorkspaceRequiresItselfFromTheCheckout(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"package.json":     `{"workspaces": ["lib"], "devDependencies": {"greet": "1"}}`,
		"lib/package.json": `{"name": "@app/lib", "version": "1.0.0"}`, "lib/index.js": "module.exports = 'base'",
	})
	const script = `node -p "require('@app/lib') + ' ' + require('greet')"; git status --short`
	same(t, "the change", p.shell(p.run(), p.Add(p.main, files{"lib/index.js": "module.exports = 'head'"}), script), "head hello")
	same(t, "the base", p.shell(p.run(), p.main, script), "base hello")
	same(t, "installs", len(p.ran), 1)
}

func TestWhatAnInstallBuildsIsBuiltFromEachTree(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"package.json": `{"scripts": {"prepare": "mkdir -p dist && cp word dist/"}, "devDependencies": {"greet": "1"}}`,
		".gitignore":   "dist\nnode_modules\n", "word": "base",
	})
	same(t, "the base", p.shell(p.run(), p.main, "cat dist/word"), "base")
	same(t, "the change", p.shell(p.run(), p.Add(p.main, files{"word": "head"}), "cat dist/word"), "head")
	same(t, "installs", len(p.ran), 1)
}

func TestAToolchainThatTheMachineLacksIsInstalled(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"package.json": "{}"})
	const major = `node -p "process.versions.node.split('.')[0]"`
	wanted := "22"
	if p.shell(p.run(), p.main, major) == wanted {
		wanted = "24"
	}
	earlier := p.Add(p.main, files{".nvmrc": "v" + wanted + "\r\n"})
	p.main = p.Add(earlier, files{"package.json": `{"dependencies": {"greet": "1"}}`})
	same(t, "the version", p.shell(p.run(), p.main, major), wanted)

	// An earlier commit shares the very file, if the sandbox shows it at the same path.
	const identity = `echo "$HUGINN_DEPS" $(stat -c %i "$(command -v node)")`
	today, then := strings.Fields(p.shell(p.run(), p.main, identity)), strings.Fields(p.shell(p.run(), earlier, identity))
	same(t, "the file is shared", today[1] == then[1], today[0] == then[0])

	p.main = p.Add(p.main, files{".nvmrc": "2"})
	notes, err := p.run().Notes(t.Context(), p.main)
	must(t, err)
	if len(notes) != 1 || !strings.HasPrefix(notes[0], ".nvmrc needs nodejs 2.x, but ") {
		t.Errorf("for a version that never was: got %q", notes)
	}
}

func TestAGitDependencyThatIsGoneStopsOnlyItsUsers(t *testing.T) {
	t.Parallel()
	const gone = "file:///no/such/repository"
	p := newProject(t, files{
		"Cargo.toml":      "[workspace]\nmembers = ['core', 'fuzz']\ndefault-members = ['core']\nresolver = '2'\n",
		"core/Cargo.toml": "[package]\nname = 'own'\nversion = '0.1.0'\n", "core/src/lib.rs": "", "fuzz/src/lib.rs": "",
		"fuzz/Cargo.toml": "[package]\nname = 'fuzz'\nversion = '0.1.0'\n[dependencies]\nx = {git = '" + gone + "', features = ['a']}\n",
		"Cargo.lock": "version = 3\n[[package]]\nname = 'own'\nversion = '0.1.0'\n" +
			"[[package]]\nname = 'fuzz'\nversion = '0.1.0'\ndependencies = ['x']\n" +
			"[[package]]\nname = 'x'\nversion = '1.0.0'\nsource = 'git+" + gone + "#" + strings.Repeat("a", 40) + "'\n",
	})
	const script = "cargo build -q 2>/dev/null && echo built; cargo build -p fuzz 2>&1 | grep '^error: x'"
	same(t, "the builds", p.shell(p.run(), p.main, script), "built\nerror: x could not be fetched")
}

func TestOnlyTodaysSetUpBuildsAheadOfTheTests(t *testing.T) {
	t.Parallel()
	crate := func(version string) files {
		return files{"Cargo.toml": "[package]\nname = 'own'\nversion = '" + version + "'\n[dependencies]\n", "src/lib.rs": ""}
	}
	p := newProject(t, crate("0.1.0"))
	earlier := p.main
	p.main = p.Add(earlier, crate("0.2.0"))
	// Today's comes first, since any other set-up starts by making it.
	for _, commit := range []string{p.main, earlier} {
		p.ran = nil
		_, err := p.run().Notes(t.Context(), commit)
		must(t, err)
		installs := strings.Join(p.ran, "\n")
		same(t, "fetched", strings.Contains(installs, "cargo fetch"), true)
		same(t, "built", strings.Contains(installs, "--no-run"), commit == p.main)
	}
}

func TestVariablesAndServices(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"README.md": ""})
	run := p.run()
	run.Repository = config.Repository{
		Env: map[string]string{"PGHOST": "127.0.0.1", "PGDATABASE": "postgres"}, Setup: []string{"echo $PGDATABASE > seen"},
		Services: []config.Service{{
			Name: "postgres", Ready: "pg_isready",
			Command: `PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -1):$PATH; data=$(mktemp -d); initdb --no-sync -A trust $data && exec postgres -D $data -k $data`,
		}},
	}
	same(t, "the query", p.shell(run, p.main, "cat seen; psql -Atc 'select 6 * 7'"), "postgres\n42")

	run.Repository.Services = []config.Service{{Name: "broken", Command: "echo no such port; exit 1", Ready: "false"}}
	same(t, "a service that fails", p.shell(run, p.main, "echo ran"), "The service broken did not get ready:\nno such port")
}

func TestWithoutAManifestNothingIsInstalled(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app.py": "", "examples/requirements.txt": "absent\n"})
	same(t, "the machine's pytest", p.shell(p.run(), p.main, "python3 -c 'import pytest' && echo found"), "found")
	_, err := os.Stat(filepath.Join(p.shared, "setup"))
	if err == nil || p.ran != nil {
		t.Errorf("the set-up ran %q", p.ran)
	}
}

// Most machines have no NASM.
func TestABuildProgramThatAnInstallLacksIsAdded(t *testing.T) {
	t.Parallel()
	const noisy = "seq 3000; nasm -v > $HUGINN_DEPS/version || { seq 3000; exit 1; }"
	p := newProject(t, files{"install.sh": noisy})
	run := p.run()
	run.Repository.Setup = []string{"sh install.sh"}
	same(t, "the program", p.shell(run, p.main, "cut -c1-4 $HUGINN_DEPS/version"), "NASM")
}

func TestASetUpThatIsInterruptedAtAnyPointOnlyFails(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"install.sh": "echo made > built"})
	for checks := int32(0); ; checks++ {
		run := p.run()
		run.Repository.Setup = []string{"sh install.sh"}
		ctx := newEndsAfter(t, checks)
		_, err := run.Notes(ctx, p.main)
		if err == nil {
			return
		}
		if ctx.Err() == nil {
			t.Fatalf("after %d checks: %v", checks, err)
		}
	}
}

// endsAfter is a context that is cancelled once it has been consulted a number of times.
type endsAfter struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int32
}

func newEndsAfter(t *testing.T, checks int32) *endsAfter {
	ctx, cancel := context.WithCancel(t.Context())
	c := &endsAfter{Context: ctx, cancel: cancel}
	c.left.Store(checks)
	return c
}

func (c *endsAfter) Done() <-chan struct{} {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Done()
}
