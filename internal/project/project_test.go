package project_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
	"github.com/huginn-bot/huginn/internal/project"
)

type files = langtest.Files

const ci = ".github/workflows/ci.yml"

func read(t *testing.T, tree files, settings config.Repository) *project.Project {
	t.Helper()
	p, err := project.Read(tree, settings)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// commands lists all but the installs, one to a line.
func commands(p *project.Project) string {
	var lines []string
	for _, c := range p.Commands() {
		if c.Purpose != "install" {
			lines = append(lines, fmt.Sprintf("%s: %s (%s)", c.Purpose, c.Line, c.Source))
		}
	}
	return strings.Join(lines, "\n")
}

func installs(p *project.Project) (lines string) {
	for _, part := range p.Parts {
		for _, step := range part.Prepare {
			lines += step.Line + "\n"
		}
	}
	for _, step := range p.Installs() {
		lines += step.Line + "\n"
	}
	return lines
}

func with(base files, pairs ...string) files {
	all := maps.Clone(base)
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

var (
	goModule = files{"go.mod": "module m\n\ngo 1.22\n", "a.go": "package m\n", "a_test.go": "package m\n"}
	python   = files{"pyproject.toml": "[project]\nname = 'shop'\n", "shop.py": "", "tests/test_shop.py": ""}
	crate    = files{"Cargo.toml": "[package]\nname = 'shop'\n", "src/lib.rs": ""}
)

func npm(scripts string) files {
	return files{"package.json": `{"devDependencies": {"mocha": "10"}, "scripts": {` + scripts + `}}`, "test/a.js": ""}
}

type sample struct {
	tree files
	want string
}

// checkedOutAt is a workflow that puts the repository in a folder.
func checkedOutAt(folder, step string) string {
	return "on: push\njobs:\n  test:\n    steps:\n      - {uses: actions/checkout@v4, with: {path: " + folder + "}}\n      - " + step + "\n"
}

var samples = map[string]sample{
	"a checkout in a folder, as the working directory": {
		with(goModule, ci, checkedOutAt("src", "{run: 'chown -R 1 . && go test -tags a ./...', working-directory: src}")),
		"test: go test -tags a ./... (.github/workflows/ci.yml, job test)",
	},
	"a checkout in a folder that the script enters": {
		with(goModule, ci, checkedOutAt("go/src/m", "run: cd go/src/m && go test -tags a ./...")),
		"test: go test -tags a ./... (.github/workflows/ci.yml, job test)",
	},
	"a checkout in a folder that the command names": {
		with(python, ci, checkedOutAt("main", "run: pytest -c main/pyproject.toml")),
		"test: pytest -c ./pyproject.toml (.github/workflows/ci.yml, job test)",
	},
	"nothing declared": {goModule, "test: go test ./... (the ecosystem's default)"},
	"a script with a step before it, a variable and a check": {
		npm(`"pretest": "node gen.js", "test": "eslint . && cross-env TZ=UTC nyc mocha --bail -r ./setup.js test/"`),
		"build: node gen.js (package.json, script pretest)\ntest: TZ=UTC mocha -r ./setup.js test/ (package.json, script test)\n" +
			"check: eslint . (package.json, script test)",
	},
	"a watcher":              {npm(`"test": "jest --watchAll"`), "test: jest (package.json, script test)"},
	"a server beside tests":  {npm(`"test": "node server.js & mocha"`), "test: mocha (package.json, script test)"},
	"a release after tests":  {npm(`"test": "mocha", "posttest": "npm run ship", "ship": "npm publish"`), "test: mocha (package.json, script test)"},
	"scripts that never end": {npm(`"test": "npm run a", "a": "npm test && npm test"`), "test: mocha (the ecosystem's default)"},
	"scripts side by side, in colours": {
		npm(`"test": "concurrently -c green,blue -n a,b npm:unit", "unit": "mocha"`),
		"test: mocha (package.json, script unit)",
	},
	"a site that CI builds before the tests": {
		with(npm(`"test": "mocha"`), ci, "on: push\njobs:\n  test:\n    steps:\n      - run: node gen.js && cd site && next build\n      - run: npm test\n"),
		"build: node gen.js (.github/workflows/ci.yml, job test)\ntest: mocha (package.json, script test)",
	},
	"scripts by a pattern": {
		npm(`"test": "pnpm run '/^test:/'", "test:lint": "eslint .", "test:spec": "pnpm unit --dir src", "unit": "vitest"`),
		"test: vitest run --dir src (package.json, script unit)\ncheck: eslint . (package.json, script test:lint)",
	},
	"a job with a database, and files from another job": {
		with(python, ci, `on: push
jobs:
  test:
    services: {db: {image: postgres}}
    env: {DATABASE_URL: "postgres://localhost/db", TZ: UTC}
    steps:
      - uses: actions/download-artifact@v4
      - run: tar xf dist/*.tar.gz
      - run: pytest
`),
		"test: TZ=UTC pytest (.github/workflows/ci.yml, job test)",
	},
	"only a job for a special purpose": {
		with(crate, ci, "on: push\njobs:\n  loom:\n    steps:\n      - run: RUSTFLAGS='--cfg loom' cargo test --lib\n"),
		"test: cargo test --workspace (the ecosystem's default)",
	},
	"only what prepares for a browser": {files{"package.json": `{"scripts": {"test": "rimraf out && karma start"}}`}, ""},
	"a script that finds its own folder": {
		files{
			"Makefile": "test:\n\tweb/bin/t.sh\n", "web/bin/t.sh": "#!/bin/sh\ncd \"$(dirname \"$0\")\"/..\ngo test -tags a ./...\n",
			"web/go.mod": "module m\n",
		},
		"test: cd web && go test -tags a ./... (web/bin/t.sh)",
	},
	"a job that tests another repository": {
		with(goModule, ci, "on: push\njobs:\n  test:\n    steps:\n      - {uses: actions/checkout@v4, with: {repository: a/b}}\n"+
			"      - run: go test -tags b ./...\n"),
		"test: go test ./... (the ecosystem's default)",
	},
	"make's loop over modules": {
		with(goModule, "b/go.mod", "module b\n", "Makefile", "DIRS = . ./b\ntest:\n\t@$(foreach d,$(DIRS),(cd $(d) && go test -race ./...) &&) true\n"),
		"test: go test -race ./... (Makefile, target test)\ntest: cd b && go test -race ./... (Makefile, target test)",
	},
	"the shell's loop over zones": {
		npm(`"test": "for zone in UTC CET; do TZ=$zone mocha || exit 1; done"`),
		"test: TZ=UTC mocha (package.json, script test)\ntest: TZ=CET mocha (package.json, script test)",
	},
	"a script that cleans and builds again what CI has built": {
		with(npm(`"build": "tsc", "test": "rimraf lib && npm run build && mocha"`),
			ci, "on: push\njobs:\n  test:\n    steps:\n      - run: npm run build\n      - run: npx mocha\n"),
		"build: rimraf lib (package.json, script test)\nbuild: tsc (package.json, script build)\ntest: mocha (package.json, script test)",
	},
	"only an exit code": {files{"package.json": `{"scripts": {"test": "node check.js"}}`}, "test: node check.js (package.json, script test)"},
	"make": {
		with(goModule, "Makefile", "GO ?= go\nTAGS := a\nifeq ($(OS),Windows_NT)\nTAGS += win\nendif\n"+
			"gen:\n\tsh gen.sh\ntest: gen\n\t@$(GO) test -tags $(TAGS) \\\n\t\t./...\n"),
		"build: make gen (Makefile, target test)\ntest: go test -tags a ./... (Makefile, target test)",
	},
	"just": {
		with(crate, "justfile", "flags := '--all-features'\n\ntest *args:\n    cargo test {{flags}} {{args}}\n"),
		"test: cargo test --all-features --workspace (justfile, recipe test)",
	},
	"tox with a condition that lists every Python": {
		with(python, "tox.ini", "[tox]\nenvlist = {3.11,3.12}-unit\n[testenv]\nsetenv =\n  3.11,3.12: ALL=1\n  3.11: ONE=1\ncommands = pytest\n"),
		"test: ALL=1 pytest (tox.ini, environment 3.11-unit)",
	},
	"tox": {
		with(python, "tox.ini", "[tox]\nenvlist = lint, py311-mypy, py{27-311}\n[testenv]\nsetenv =\n  MODE=test\ncommands = pytest -W error {posargs:tests}\n"+
			"[testenv:lint]\ncommands = flake8\n"),
		"test: MODE=test pytest -W error tests (tox.ini, environment py311)",
	},
	"a module that runs the tests": {
		with(python, "tox.ini", "[testenv]\ncommands = python -m shop.test.runtests\n", "shop/test/runtests.py", "import unittest\n"),
		"test: python3 -m shop.test.runtests (tox.ini, environment py)",
	},
	"tox on the installed package": {
		with(python, "tox.ini", "[testenv]\ncommands = pytest --doctest-modules {envsitepackagesdir}/shop tests\n"),
		"test: pytest --doctest-modules ./shop tests (tox.ini, environment py)",
	},
	"nox": {
		with(python, "noxfile.py", "import nox\n\n@nox.session\ndef tests(session):\n    session.run('pytest', '--doctest-modules', *session.posargs)\n"),
		"test: pytest --doctest-modules (noxfile.py, session tests)",
	},
	"a Django site": {
		files{"manage.py": "import django\n", "requirements.txt": "django\n", "shop/tests.py": ""},
		"test: python3 manage.py test (the ecosystem's default)",
	},
	"a matrix with expressions": {
		with(goModule, ci, `on: [push]
jobs:
  test:
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        tags: [sqlite]
    runs-on: ${{ matrix.os }}
    env:
      TOKEN: ${{ secrets.TOKEN }}
    steps:
      - if: runner.os == 'Windows'
        run: choco install make
      - run: go test -tags ${{ matrix.tags }} ./... | tee out
`),
		"test: go test -tags sqlite ./... (.github/workflows/ci.yml, job test)",
	},
	"a reusable workflow": {
		with(crate, ci, "on: pull_request\njobs:\n  all:\n    uses: ./.github/workflows/tests.yml\n    with: {features: serde}\n",
			".github/workflows/tests.yml", "on: workflow_call\njobs:\n  test:\n    steps:\n      - run: cargo test --features ${{ inputs.features }}\n"),
		"test: cargo test --features serde --workspace (.github/workflows/tests.yml, job test)",
	},
	"a workflow for releases": {
		with(goModule, ci, "on:\n  push:\n    tags: ['v*']\njobs:\n  test:\n    steps:\n      - run: go test -tags release ./...\n"),
		"test: go test ./... (the ecosystem's default)",
	},
	"a deploy step before tests": {
		with(goModule, ci, "on: push\njobs:\n  test:\n    steps:\n      - run: ./deploy.sh\n      - run: go test ./...\n",
			"deploy.sh", "#!/bin/sh\nrsync -a . host:\n"),
		"test: go test ./... (.github/workflows/ci.yml, job test)",
	},
}

func TestCommandsComeFromWhatAProjectDeclares(t *testing.T) {
	forms := map[string]func(string) string{
		"plain":           func(text string) string { return text },
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"byte order mark": func(text string) string { return "\uFEFF" + text },
		"no last newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	}
	for name, s := range samples {
		for form, saved := range forms {
			tree := files{}
			for path, content := range s.tree {
				tree[path] = saved(content)
			}
			got := commands(read(t, tree, config.Repository{}))
			if got != s.want {
				t.Errorf("%s, %s: got\n%s\nwant\n%s", name, form, got, s.want)
			}
		}
	}
}

func TestSettingsComeFirst(t *testing.T) {
	settings := config.Repository{Build: []string{"make gen"}, Tests: []config.Suite{{Dir: ".", Command: "mocha spec"}}}
	const want = "build: make gen (the repository's settings)\ntest: mocha spec (the repository's settings)"
	got := commands(read(t, npm(`"test": "jest"`), settings))
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestTheRaceDetectorIsInReserveWhereAProjectUsesIt(t *testing.T) {
	suites := read(t, with(goModule, ".travis.yml", "script: go test -race ./...\n"), config.Repository{}).Suites
	if len(suites) != 2 || !suites[1].Reserve || suites[1].Line() != "go test -race ./..." {
		t.Errorf("got %+v", suites)
	}
}

func TestWarningsAreLetThroughOnlyAsALastResort(t *testing.T) {
	tree := with(python, "pytest.ini", "[pytest]\nfilterwarnings = error\n", "Makefile", "test:\n\tpython3 -m pytest\n")
	suite := read(t, tree, config.Repository{}).Suites[0]
	if suite.Line() != "python3 -m pytest" || suite.Else == nil || suite.Else.Line() != "python3 -m pytest -W default" {
		t.Errorf("got %+v", suite)
	}
}

func TestACommandIsKeptWithoutTheVariablesThatOnlyCISets(t *testing.T) {
	const workflow = "on: push\njobs:\n  test:\n    steps:\n      - {run: npm test, env: {PACKED: 1}}\n"
	suite := read(t, with(npm(`"test": "mocha"`), ci, workflow), config.Repository{}).Suites[0]
	if !slices.Equal(suite.Env, []string{"PACKED=1"}) || suite.Else == nil || suite.Else.Line() != "mocha" {
		t.Errorf("got %+v", suite)
	}
}

func TestInstalls(t *testing.T) {
	const poetry = "[tool.poetry]\nname = 'shop'\n[tool.poetry.group.test.dependencies]\nfreezegun = '^1.2'\n"
	for want, tree := range map[string]files{
		"pnpm@8":             with(npm(""), "pnpm-lock.yaml", "lockfileVersion: '6.0'\n"),
		"--legacy-peer-deps": with(npm(""), ci, "on: push\njobs:\n  test:\n    steps:\n      - run: npm i --legacy-peer-deps\n      - run: npx mocha\n"),
		"freezegun==1.2.2":   with(python, "pyproject.toml", poetry, "poetry.lock", "[[package]]\nname = 'freezegun'\nversion = '1.2.2'\n"),
		".[test,":            with(python, "pyproject.toml", "[project]\nname = 'shop'\ndynamic = ['optional-dependencies']\n"),
		"faker":              with(python, "Pipfile", "[dev-packages]\nfaker = '*'\n"),
		"sh tools.sh":        with(python, ".devcontainer/devcontainer.json", `{/* why */ "postCreateCommand": "sh tools.sh",}`),
		"sh prepare.sh": with(python, ".github/workflows/copilot-setup-steps.yml",
			"on: workflow_dispatch\njobs:\n  copilot-setup-steps:\n    steps:\n      - run: sh prepare.sh\n"),
	} {
		got := installs(read(t, tree, config.Repository{}))
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}

func TestAFileThatDoesNotParseIsNamed(t *testing.T) {
	for path, tree := range map[string]files{
		"package.json":   with(npm(""), "package.json", `{"scripts": {`),
		"pyproject.toml": with(python, "pyproject.toml", "[project\n"),
		"Cargo.toml":     with(crate, "Cargo.toml", "[package\n"),
		ci:               with(goModule, ci, "on: [push\n"),
	} {
		got := read(t, tree, config.Repository{}).Unreadable
		if len(got) != 1 || !strings.HasPrefix(got[0], path+" cannot be read") {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestAChangeInAMonorepoRunsThePackagesThatItCanAffect(t *testing.T) {
	tree := files{"package.json": `{"workspaces": ["p/*"]}`}
	for i := range 500 {
		const manifest = `{"name": "n%d", "dependencies": {"n%d": "*"}, "scripts": {"test": "jest"}}`
		tree[fmt.Sprintf("p/%d/package.json", i)] = fmt.Sprintf(manifest, i, i/2)
		tree[fmt.Sprintf("p/%d/a.test.js", i)] = ""
	}
	p := read(t, tree, config.Repository{})
	affected := p.Affected(map[string]project.Class{"p/100/index.js": project.Source, "README.md": project.Prose})
	var dirs []string
	for _, suite := range p.Active() {
		_, runs := project.Narrow(suite, affected)
		if runs {
			dirs = append(dirs, suite.Dir)
		}
	}
	got := strings.Join(dirs, " ")
	if got != "p/100 p/200 p/201 p/400 p/401 p/402 p/403" {
		t.Errorf("got %s", got)
	}
}

// Whatever a file holds, reading ends, and nothing that publishes is among the commands.
func FuzzDeclarations(f *testing.F) {
	paths := []string{"package.json", "Makefile", "justfile", "tox.ini", "noxfile.py", "pyproject.toml", "Cargo.toml", ci}
	var seeds []string
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		for _, path := range paths {
			content := samples[name].tree[path]
			if len(content) > 80 {
				seeds = append(seeds, content)
			}
		}
	}
	langtest.Fuzz(f, func(t *testing.T, content string) {
		tree := with(goModule, "tests/test_shop.py", "", "test/a.js", "")
		for _, path := range paths {
			tree[path] = content
		}
		for _, c := range read(t, tree, config.Repository{}).Commands() {
			releases, err := project.Releases(tree, c.Line)
			if releases || err != nil {
				t.Errorf("%+v would be run: %v", c, err)
			}
		}
	}, seeds...)
}

func TestAScriptThatRunsItsOwnTestsIsACheckAndNoBuild(t *testing.T) {
	for name, want := range map[string]string{"test:conformance": "check", "test:fixtures": "build"} {
		tree := npm(`"test": "npm run ` + name + ` && mocha", "` + name + `": "node test/more/start.js"`)
		got := commands(read(t, with(tree, "test/more/start.js", ""), config.Repository{}))
		if !strings.Contains(got, want+": node test/more/start.js") || strings.Count(got, "start.js") != 1 {
			t.Errorf("%s should be a %s:\n%s", name, want, got)
		}
	}
}

func TestTheTestsInAConditionAreThoseOfTheBranchThatWouldRun(t *testing.T) {
	const then, otherwise, undecided = "go test -tags then ./...", "go test -tags other ./...", "go test ./..."
	for condition, want := range map[string]string{
		`test "$BROWSERS" = "1"`:      otherwise,
		`[ -z "${COVERAGE:-}" ]`:      then,
		`[ "${MODE:-fast}" != slow ]`: then,
		`[ "$CI" ]`:                   then,
		`[[ -n $SET ]]`:               then,
		`[[ $SET == no ]]`:            otherwise,
		`[[ $SET == y* ]]`:            undecided,
		`[ "$FOUND" = 1 ]`:            undecided,
		`[ "$(uname)" = Darwin ]`:     undecided,
		`[ "$RUNNER_OS" = Linux ]`:    undecided,
		`[ -f go.sum ]`:               undecided,
		`command -v gotestsum`:        undecided,
	} {
		script := "#!/bin/bash\nSET=yes\nFOUND=$(date)\nif " + condition + "; then " + then + "; else " + otherwise + "; fi\n"
		tree := with(goModule, "Makefile", "test:\n\t./run.sh\n", "run.sh", script)
		got := commands(read(t, tree, config.Repository{}))
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", condition, got, want)
		}
	}
}

func TestAModuleAmongTheTestsIsASampleUnlessItHasTests(t *testing.T) {
	tree := with(goModule, "tests/sample/go.mod", "module s\n", "tests/e2e/go.mod", "module e\n", "tests/e2e/a_test.go", "")
	got := commands(read(t, tree, config.Repository{}))
	if strings.Contains(got, "tests/sample") || !strings.Contains(got, "tests/e2e") {
		t.Errorf("got:\n%s", got)
	}
}
