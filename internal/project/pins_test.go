package project_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

func TestExactVersionsGetAPythonThatCITested(t *testing.T) {
	workflow := func(versions string) string {
		return "on: push\njobs:\n  test:\n    strategy:\n      matrix:\n        python: [" + versions + "]\n    steps:\n" +
			"      - uses: actions/setup-python@v2\n        with:\n          python-version: ${{ matrix.python }}\n" +
			"      - run: pytest\n"
	}
	for _, sample := range []struct{ requirements, versions, want string }{
		{"greenlet==0.4.17\n", "'3.8', '3.9', pypy3", "<3.10"},
		{"greenlet==0.4.17\n", "'3.9', 3.x", ""},
		{"greenlet\n", "'3.8', '3.9'", ""},
	} {
		tree := with(python, "requirements/tests.txt", sample.requirements, ci, workflow(sample.versions))
		got := ""
		for _, need := range read(t, tree, config.Repository{}).Parts[0].Needs {
			got += need.Accepts
		}
		if got != sample.want {
			t.Errorf("%+v: got %q", sample, got)
		}
	}
}

// A change to a version that does not exist must fail the set-up, so no other version may take its place.
func TestARequirementsFileIsInstalledOnceAndAsItIs(t *testing.T) {
	const line = "pip install -r requirements/tests.txt"
	tree := with(python, "requirements/tests.txt", "greenlet==0.4.17\n    # via us\npytest==6.2.1  # old\n",
		ci, "on: push\njobs:\n  test:\n    steps:\n      - run: "+line+"\n      - run: pytest\n")
	p := read(t, tree, config.Repository{})
	at := slices.IndexFunc(p.Installs(), func(step lang.Step) bool { return step.Line == line })
	if strings.Count(installs(p), line) != 1 || p.Installs()[at].Else != nil {
		t.Errorf("got %+v", p.Installs())
	}
}

func TestAProjectThatToxTestsInPlaceIsNotInstalled(t *testing.T) {
	const inPlace = "[tox]\nskipsdist = True\n[testenv]\nsetenv = PYTHONPATH={toxinidir}/lib\ncommands = pytest\n"
	for settings, isInstalled := range map[string]bool{
		inPlace:                          false,
		inPlace + "usedevelop = true\n":  true,
		"[testenv]\ncommands = pytest\n": true,
	} {
		tree := with(python, "pyproject.toml", "[project]\nname = 'shop'\n", "tox.ini", settings)
		got := installs(read(t, tree, config.Repository{}))
		if strings.Contains(got, "pip install -e .") != isInstalled {
			t.Errorf("with %q, the installs are %s", settings, got)
		}
	}
}

func TestACondaEnvironmentOnlyCountsWhereNothingElseListsWhatTestsNeed(t *testing.T) {
	const small = "dependencies:\n  - python=3.8\n  - conda-forge::numpy>=1\n  - pytest\n  - pip:\n    - pytest-timeout==2\n"
	const line = "pip install numpy pytest pytest-timeout"
	tree := with(python, "pyproject.toml", "[project]\nname = 'shop'\n", "environment.yml", small+"  - sphinx\n", "ci/environment-min.yaml", small)
	got := installs(read(t, tree, config.Repository{}))
	if !strings.Contains(got, line) || strings.Contains(got, "sphinx") {
		t.Errorf("the installs are %s", got)
	}
	got = installs(read(t, with(tree, "requirements-dev.txt", "pytest\n"), config.Repository{}))
	if strings.Contains(got, "numpy") {
		t.Errorf("beside a requirements file, the installs are %s", got)
	}
}

func TestOnlyAPythonProjectThatCompilesGetsItsBuildTools(t *testing.T) {
	for settings, compiles := range map[string]bool{
		"dependencies = ['typing-extensions', 'cffi']\n":            false,
		"[tool.pixi.tasks]\nbuild = 'python -m build'\n":            false,
		"[build-system]\nrequires = ['setuptools', 'Cython']\n":     true,
		"[tool.poetry]\nbuild = 'build.py'\n":                       true,
		"[tool.hatch.build.targets.wheel.hooks.custom]\npath = 'a'": true,
	} {
		lines := installs(read(t, with(python, "pyproject.toml", python["pyproject.toml"]+settings), config.Repository{}))
		if strings.Contains(lines, "editables") != compiles {
			t.Errorf("with %s: got\n%s", settings, lines)
		}
	}
}

func TestAPartOfAPythonPackageIsNoProject(t *testing.T) {
	tree := with(python, "shop/__init__.py", "", "shop/more/__init__.py", "", "shop/more/requirements.txt", "six\n",
		"shop/more/json.py", "", "shop/more/json_test.py", "")
	part := read(t, tree, config.Repository{}).Parts[0]
	if len(part.Suites) != 1 || strings.Contains(strings.Join(part.Env, " "), "more") {
		t.Errorf("got %+v and %q", part.Suites, part.Env)
	}
}

func TestAPythonToolOfTheRepositoryIsOnlyInstalledIfItHasTests(t *testing.T) {
	const manifest = "[project]\nname = 'ship'\ndependencies = ['flask']\n"
	for folder, want := range map[string][2]bool{"scripts/ship": {false, true}, "libs/ship": {true, true}} {
		untested := with(python, folder+"/pyproject.toml", manifest, folder+"/ship.py", "")
		for i, tree := range []map[string]string{untested, with(untested, folder+"/test_ship.py", "")} {
			steps := read(t, tree, config.Repository{}).Parts[0].Install
			got := slices.ContainsFunc(steps, func(step lang.Step) bool { return step.Dir == folder })
			if got != want[i] {
				t.Errorf("%s, tree %d: got %+v", folder, i, steps)
			}
		}
	}
}

var crates = files{
	"Cargo.toml": "[workspace]\nmembers = ['a', 'b']\n", "a/Cargo.toml": "[package]\nname = 'a'\n", "a/src/lib.rs": "",
	"b/Cargo.toml": "[package]\nname = 'b'\n", "b/src/lib.rs": "",
}

func TestACommandWhoseArgumentOnlyCIKnowsIsNotTaken(t *testing.T) {
	const workflow = "on: push\njobs:\n  test:\n    strategy:\n      matrix:\n        crate: ${{ fromJSON(needs.list.outputs.all) }}\n" +
		"    env:\n      CRATE: ${{ matrix.crate }}\n    steps:\n      - run: cargo test --package \"$CRATE\"\n"
	got := commands(read(t, with(crates, ci, workflow), config.Repository{}))
	if strings.Contains(got, "--package") || !strings.Contains(got, "cargo test --workspace") {
		t.Errorf("got %s", got)
	}
}

func TestTheFallbackOfACommandForOneMemberIsNarrowedToo(t *testing.T) {
	const workflow = "on: push\njobs:\n  test:\n    steps:\n      - run: cargo test --package a --all-features\n"
	suite := read(t, with(crates, ci, workflow), config.Repository{}).Suites[0]
	narrowed, _ := project.Narrow(suite, map[string]bool{"b": true})
	for _, one := range []lang.Suite{narrowed, project.Focus(suite, []string{"b/tests/it.rs"})} {
		if one.Else == nil || len(one.Else.Only) != 1 || one.Else.Only[0].Dir != "b" {
			t.Errorf("got %+v", one.Else)
		}
	}
}

func TestAGoFlagMeansTheSameWithTwoDashes(t *testing.T) {
	const makefile = "test:\n\tgo test --ldflags \"-s -X m.Version=1\" --modfile go.mod --count 3 --race ./...\n"
	suite := read(t, with(goModule, "Makefile", makefile), config.Repository{}).Suites[0]
	if suite.Command != `go test -ldflags "-s -X m.Version=1" -modfile go.mod -race` || !slices.Equal(suite.Targets, []string{"./..."}) {
		t.Errorf("got %s for %q", suite.Command, suite.Targets)
	}
}

func TestOneOfManyPackagesThatAJobTestsInTurnIsNotTheSuite(t *testing.T) {
	workflow := "on: push\njobs:\n  test:\n    steps:\n"
	for _, name := range []string{"a", "b", "c", "d"} {
		workflow += "      - run: cargo test -p " + name + " --all-features\n"
	}
	got := read(t, with(crates, ci, workflow), config.Repository{}).Active()
	if len(got) != 1 || got[0].Line() != "cargo test --workspace" {
		t.Errorf("got %+v", got)
	}
}

func TestAnInstallCountsWhereverItsOutputGoes(t *testing.T) {
	for _, line := range []string{"python -m pip install -r needs.txt numpy>=1.24", "pip install -r needs.txt >/dev/null"} {
		tree := with(python, "needs.txt", "pytest\n",
			ci, "on: push\njobs:\n  test:\n    steps:\n      - run: "+line+"\n      - run: pytest\n")
		got := installs(read(t, tree, config.Repository{}))
		if !strings.Contains(got, "pip install -r needs.txt") {
			t.Errorf("%s: got %s", line, got)
		}
	}
}
