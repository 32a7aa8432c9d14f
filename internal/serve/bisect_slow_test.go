//go:build slow

package serve_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

// commitOn writes files in a clone and commits them on a date, or now if that is empty.
func commitOn(t *testing.T, clone, date string, contents files) string {
	t.Helper()
	for name, content := range contents {
		Must(t, os.WriteFile(filepath.Join(clone, name), []byte(content), 0o644))
	}
	git(t, clone, "add", ".")
	commit := exec.CommandContext(t.Context(), "git", "-c", "user.name=maintainer", "-c", "user.email=m@example.com",
		"commit", "--quiet", "--allow-empty", "--message", "Work")
	commit.Dir = clone
	commit.Env = append(os.Environ(), "GIT_COMMITTER_DATE="+date)
	Must(t, commit.Run())
	return git(t, clone, "rev-parse", "HEAD")
}

func TestOldCommitsAreTriedWithThePackagesOfTheirTime(t *testing.T) {
	t.Parallel()
	// Werkzeug dropped url_quote in September 2023.
	const before, after = "from werkzeug.urls import url_quote as quote\n", "from urllib.parse import quote\n"
	const good, bad = "def link(word):\n    return '/' + quote(word)\n", "def link(word):\n    return quote(word)\n"
	const june = "2023-06-01T12:00:00Z"
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	first := commitOn(t, clone, june, files{"requirements.txt": "werkzeug\npytest\n", "links.py": before + good})
	commitOn(t, clone, june, nil)
	cause := commitOn(t, clone, june, files{"links.py": before + bad})
	old := commitOn(t, clone, june, nil)
	commitOn(t, clone, "", files{"links.py": after + bad})
	test := "from links import link\n\n\ndef test_link():\n    assert link('a') == '/a'\n"
	Must(t, os.WriteFile(filepath.Join(clone, "test_links.py"), []byte(test), 0o644))

	for _, head := range []string{"HEAD", old} {
		printed, said, _ := w.Run(clone, bare, "bisect", "--json", "--head", head)
		holds(t, printed+said, `"commit": {`, `"id": "`+cause, "introduced by "+cause[:7])
	}

	// With the latest packages, this one would be the only test that loads.
	other := filepath.Join(clone, "test_other.py")
	Must(t, os.WriteFile(other, []byte("def test_never_passed():\n    assert False\n"), 0o644))
	printed, said, _ := w.Run(clone, bare, "bisect", "--head", old)
	holds(t, printed+said, "introduced by "+cause[:7])
	Must(t, os.Remove(other))

	opposite := "from links import link\n\n\ndef test_link():\n    assert link('a') == 'a'\n"
	Must(t, os.WriteFile(filepath.Join(clone, "test_links.py"), []byte(opposite), 0o644))
	printed, said, code := w.Run(clone, bare, "bisect", "--fails-at", first)
	holds(t, printed+said, cause[:7])
	same(t, "the exit code", code, 0)
}

func TestOneNewTestThatSpoilsAnotherDoesNotHideTheCause(t *testing.T) {
	t.Parallel()
	const state = "SETTINGS = {'factor': 2}\n\n\n"
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	commitOn(t, clone, "", files{"calc.py": state + "def twice(n):\n    return n * SETTINGS['factor']\n"})
	cause := commitOn(t, clone, "", files{"calc.py": state + "def twice(n):\n    return n + SETTINGS['factor']\n"})
	commitOn(t, clone, "", nil)
	Must(t, os.WriteFile(filepath.Join(clone, "test_calc.py"), []byte(`import calc


def test_never_passed():
    calc.SETTINGS["factor"] = 0
    assert calc.twice(5) == -1
    calc.SETTINGS["factor"] = 2


def test_twice():
    assert calc.twice(5) == 10
`), 0o644))
	printed, said, _ := w.Run(clone, bare, "bisect")
	holds(t, printed+said, "introduced by "+cause[:7], "followed test_calc.py::test_twice.")
}

func TestAnOldStartGetsTheToolsOfItsTime(t *testing.T) {
	t.Parallel()
	for name, sample := range map[string]struct {
		good, bad files
		test      [2]string
	}{
		"Go": {
			files{
				"go.mod": "module calc\n\ngo 1.20\n",
				"new.go": "//go:build go1.23\n\npackage calc\n\nfunc init() { panic(\"this Go is too new\") }\n",
				"two.go": "package calc\n\nconst Two = 2\n",
			},
			files{"two.go": "package calc\n\nconst Two = 3\n"},
			[2]string{"two_test.go", "package calc\n\nimport \"testing\"\n\nfunc TestTwo(t *testing.T) {\n\tif Two != 2 {\n\t\tt.Error(Two)\n\t}\n}\n"},
		},
		"Python": {
			files{
				"setup.py": "import setuptools\nsetuptools.setup(name='calc', version='7', py_modules=['calc', 'two'])\n",
				"calc.py": "import importlib.metadata, sys\nassert sys.version_info[:2] == (3, 9)\n" +
					"VERSION = importlib.metadata.version('calc')\nfrom two import TWO\n",
				"two.py": "TWO = 2\n",
			},
			files{"two.py": "TWO = 3\n"},
			[2]string{"test_two.py", "import calc\n\n\ndef test_two():\n    assert calc.TWO == 2\n"},
		},
		"npm": {
			files{
				"package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"lru-cache": "*"}}`,
				"calc.js":      "new (require('lru-cache'))({max: 1})\nmodule.exports = require('./two')\n",
				"two.js":       "module.exports = 2\n",
				"old.test.js":  "require('node:test')('loads', () => require('./calc'))\n",
			},
			files{"two.js": "module.exports = 3\n"},
			[2]string{"two.test.js", "require('node:test')('two', () => require('assert').equal(require('./calc'), 2))\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			const date = "2021-07-15T12:00:00Z"
			w := Start(t, Sample(nil), Honest(nil), nil)
			clone := t.TempDir()
			git(t, clone, "init", "--quiet")
			commitOn(t, clone, date, sample.good)
			cause := commitOn(t, clone, date, sample.bad)
			commitOn(t, clone, date, nil)
			Must(t, os.WriteFile(filepath.Join(clone, sample.test[0]), []byte(sample.test[1]), 0o644))
			printed, said, _ := w.Run(clone, bare, "bisect")
			holds(t, printed+said, "the tools of 2021-07-15", "introduced by "+cause[:7])
		})
	}
}

func TestACommitIsNotBlamedForTestsThatFailedBeforeIt(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	commitOn(t, clone, "", files{"calc.py": "A = 0\nB = 1\n"})
	cause := commitOn(t, clone, "", files{"calc.py": "A = 0\nB = 0\n"})
	const tests = "import calc\n\n\ndef test_a():\n    assert calc.A\n\n\ndef test_b():\n    assert calc.B\n"
	Must(t, os.WriteFile(filepath.Join(clone, "test_calc.py"), []byte(tests), 0o644))
	printed, _, _ := w.Run(clone, bare, "bisect")
	holds(t, printed, cause[:7], "only for test_calc.py::test_b", "earlier commit too: test_calc.py::test_a.")
}

func TestTestsThatBeganToFailAtDifferentCommitsNameNeitherAsTheCause(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	commitOn(t, clone, "", files{"calc.py": "A = 1\nB = 1\n"})
	older := commitOn(t, clone, "", files{"calc.py": "A = 0\nB = 1\n"})
	newer := commitOn(t, clone, "", files{"calc.py": "A = 0\nB = 0\n"})
	// The second stride back lands where both tests pass.
	commitOn(t, clone, "", nil)
	const tests = "import calc\n\n\ndef test_a():\n    assert calc.A\n\n\ndef test_b():\n    assert calc.B\n"
	Must(t, os.WriteFile(filepath.Join(clone, "test_calc.py"), []byte(tests), 0o644))
	printed, _, _ := w.Run(clone, bare, "bisect", "--json")
	holds(t, printed, "several_causes",
		"test_a: The bug was introduced by "+older[:7], "test_b: The bug was introduced by "+newer[:7])
}

func TestACommandCanStandForTheTest(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	commitOn(t, clone, "", files{"calc.py": "def twice(n):\n    return n * 2\n"})
	cause := commitOn(t, clone, "", files{"calc.py": "def twice(n):\n    return n + 2\n"})
	commitOn(t, clone, "", nil)
	Must(t, os.WriteFile(filepath.Join(clone, "repro.py"), []byte("import calc\nassert calc.twice(5) == 10\n"), 0o644))
	// An uncommitted change to source is left out.
	Must(t, os.WriteFile(filepath.Join(clone, "calc.py"), []byte("def twice(n):\n    return 2 * n\n"), 0o644))

	printed, said, code := w.Run(clone, bare, "bisect", "--command", "python3 repro.py")
	holds(t, printed+said, "followed python3 repro.py", "introduced by "+cause[:7])
	same(t, "the exit code", code, 0)

	for command, want := range map[string]string{"true": "the test passes", "no-such-program": "not found"} {
		printed, said, code = w.Run(clone, bare, "bisect", "--command", command)
		holds(t, printed+said, want)
		same(t, "the exit code for "+command, code, 2)
	}
}

func TestATestOfTypesIsTracedWithTheTypeCheckOfItsPackage(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{"at the root": "", "in a folder": "web/"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := Start(t, Sample(nil), Honest(nil), nil)
			clone := t.TempDir()
			git(t, clone, "init", "--quiet")
			Must(t, os.MkdirAll(filepath.Join(clone, dir), 0o755))
			commitOn(t, clone, "", files{
				dir + "package.json":  `{"scripts": {"test": "node --test && tsc"}, "devDependencies": {"typescript": "5.6.3"}}`,
				dir + "tsconfig.json": `{"compilerOptions": {"noEmit": true, "lib": ["es5"]}}`,
				dir + "shop.d.ts":     "export function keep(value: unknown): void\n",
			})
			cause := commitOn(t, clone, "", files{dir + "shop.d.ts": "export function keep(value: number): void\n"})
			commitOn(t, clone, "", nil)
			const test = "import {keep} from './shop'\nkeep('a')\n"
			Must(t, os.WriteFile(filepath.Join(clone, dir, "shop.test-d.ts"), []byte(test), 0o644))
			printed, said, _ := w.Run(clone, bare, "bisect")
			holds(t, printed+said, "TS2345", "introduced by "+cause[:7])
		})
	}
}

func TestATestOfTypesIsTracedWithVitestIfThatChecksThem(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	commitOn(t, clone, "", files{
		"package.json": `{"type": "module", "scripts": {"test": "vitest --typecheck"},
			"devDependencies": {"vitest": "2.1.9", "typescript": "5.6.3"}}`,
		"tsconfig.json": `{"compilerOptions": {"skipLibCheck": true, "module": "esnext", "moduleResolution": "bundler"}}`,
		"shop.ts":       "export function keep(value: unknown) {}\n",
	})
	cause := commitOn(t, clone, "", files{"shop.ts": "export function keep(value: number) {}\n"})
	const test = "import {it} from 'vitest'\nimport {keep} from './shop'\nit('takes text', () => { keep('a') })\n"
	Must(t, os.WriteFile(filepath.Join(clone, "shop.test-d.ts"), []byte(test), 0o644))
	printed, said, _ := w.Run(clone, bare, "bisect")
	holds(t, printed+said, "shop.test-d.ts > takes text", "introduced by "+cause[:7])
}

func TestCausesThatOneMergeBroughtNameThatMerge(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet", "--initial-branch", "main")
	commitOn(t, clone, "", files{"calc.py": "A = 1\nB = 1\n"})
	git(t, clone, "switch", "--create", "work")
	commitOn(t, clone, "", files{"calc.py": "A = 0\nB = 1\n"})
	commitOn(t, clone, "", files{"calc.py": "A = 0\nB = 0\n"})
	git(t, clone, "switch", "main")
	git(t, clone, "-c", "user.name=maintainer", "-c", "user.email=m@example.com", "merge", "--no-ff", "--no-commit", "work")
	merge := commitOn(t, clone, "", nil)
	const tests = "import calc\n\n\ndef test_a():\n    assert calc.A\n\n\ndef test_b():\n    assert calc.B\n"
	Must(t, os.WriteFile(filepath.Join(clone, "test_calc.py"), []byte(tests), 0o644))
	printed, _, code := w.Run(clone, bare, "bisect")
	holds(t, printed, "test_a", "test_b", "introduced by "+merge[:7])
	same(t, "the exit code", code, 0)
}

// Jest 25 loads its runner before it reads its arguments.
func TestAnOldJestRunsTheTest(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	commitOn(t, clone, "", files{
		"package.json": `{"scripts": {"test": "jest --env=node"}, "devDependencies": {"jest": "25.1.0"}}`,
		"two.js":       "module.exports = 2\n",
	})
	cause := commitOn(t, clone, "", files{"two.js": "module.exports = 3\n"})
	const test = "test('two', () => expect(require('./two')).toBe(process.argv.length))\n"
	Must(t, os.WriteFile(filepath.Join(clone, "two.test.js"), []byte(test), 0o644))
	printed, said, _ := w.Run(clone, bare, "bisect")
	holds(t, printed+said, "followed two.test.js > two", "introduced by "+cause[:7])
}

func TestASearchLeavesAProjectInAnotherLanguageUninstalled(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	Must(t, os.Mkdir(filepath.Join(clone, "web"), 0o755))
	commitOn(t, clone, "", files{
		"calc.py": "A = 1\n", "test_calc.py": "", "web/a.test.js": "",
		"web/package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"ms": "2.1.3"}}`,
	})
	cause := commitOn(t, clone, "", files{"calc.py": "A = 0\n"})
	Must(t, os.WriteFile(filepath.Join(clone, "test_calc.py"), []byte("import calc\n\n\ndef test_a():\n    assert calc.A\n"), 0o644))
	printed, said, _ := w.Run(clone, bare, "bisect")
	holds(t, printed, "introduced by "+cause[:7])
	same(t, "whether it installed with npm", strings.Contains(said, "npm "), false)
}

func TestAFailureThatComesFromTheSetUpIsBlamedOnNoCommit(t *testing.T) {
	t.Parallel()
	const manifest = "[project]\nname = 'calc'\nversion = '1'\n[tool.setuptools]\npy-modules = ['calc']\n"
	const source = "import importlib.metadata\n\n\ndef twice(n):\n    return n + 2\n"
	const test = "from calc import twice\n\n\ndef test_twice():\n    assert twice(5) == 10\n"
	needsInstall := strings.Replace(source, "    return", "    assert list(importlib.metadata.distributions(name='calc'))\n    return", 1)
	w := Start(t, Sample(nil), Honest(nil), nil)
	clone := t.TempDir()
	git(t, clone, "init", "--quiet")
	commitOn(t, clone, "", files{"pyproject.toml": manifest, "calc.py": strings.Replace(source, "+", "*", 1)})
	innocent := commitOn(t, clone, "", files{
		"setup.py": "raise SystemExit('no network')\n", "calc.py": strings.Replace(needsInstall, "+", "*", 1),
	})
	commitOn(t, clone, "", files{"calc.py": needsInstall})
	Must(t, os.WriteFile(filepath.Join(clone, "test_calc.py"), []byte(test), 0o644))
	printed, said, code := w.Run(clone, bare, "bisect")
	holds(t, printed+said, "has failed since "+innocent[:7], "An install fails", "pip install -e .")
	same(t, "the exit code", code, 1)

	commitOn(t, clone, "", files{"calc.py": strings.Replace(needsInstall, "+", "*", 1)})
	_, said, code = w.Run(clone, bare, "bisect", "--head", "HEAD^", "--tests-from", "HEAD")
	holds(t, said, "fails with the source of HEAD too", "`pip install -e .` failed")
	same(t, "the exit code", code, 2)
}

func TestAMemberWithNoRunnerOfItsOwnIsTestedWithTheRootsSettings(t *testing.T) {
	t.Parallel()
	for name, scripts := range map[string]string{"no script": `{}`, "a driver": `{"test": "node driver.js"}`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := Start(t, Sample(nil), Honest(nil), nil)
			clone := t.TempDir()
			git(t, clone, "init", "--quiet")
			Must(t, os.MkdirAll(filepath.Join(clone, "calc", "test"), 0o755))
			commitOn(t, clone, "", files{
				"package.json":  `{"workspaces": ["calc"], "scripts": {"test": "mocha"}, "devDependencies": {"mocha": "10.8.2"}}`,
				".mocharc.json": `{"spec": "*/test/*.js", "require": "./globals.js"}`, "globals.js": "global.assert = require('assert')\n",
				"calc/package.json": `{"name": "calc", "scripts": ` + scripts + `}`, "calc/driver.js": "process.exit(1)\n",
				"calc/two.js": "module.exports = 2\n", "calc/test/old.js": "it('loads', () => {})\n",
			})
			cause := commitOn(t, clone, "", files{"calc/two.js": "module.exports = 3\n"})
			const test = "const { equal } = assert\nit('two', () => equal(require('../two'), 2))\n"
			Must(t, os.WriteFile(filepath.Join(clone, "calc", "test", "two.js"), []byte(test), 0o644))
			printed, said, _ := w.Run(clone, bare, "bisect")
			holds(t, printed+said, "followed calc/test/two.js > two", "introduced by "+cause[:7])
		})
	}
}
