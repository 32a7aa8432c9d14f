package testrun_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

type files = sandboxtest.Files

const pythonTests = `
class Cart(TestCase):
    def test_bad(self): self.assertEqual(1, 2)
    def test_good(self): pass
    @__import__("unittest").skip("slow")
    def test_later(self): pass
    def test_case(self): pass
`

const pythonOutcomes = "test_a.Cart.test_bad: failed assertion; test_a.Cart.test_case: passed; " +
	"test_a.Cart.test_good: passed; test_a.Cart.test_later: skipped"

// modulesOf is the folder in which a JavaScript program on PATH is installed.
func modulesOf(t *testing.T, program string) string {
	t.Helper()
	link, err := exec.LookPath(program)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(filepath.Dir(link), "../node_modules")
}

func TestEachRunnerReportsItsTestsAndThePlantedOne(t *testing.T) {
	for name, sample := range map[string]struct {
		runner, command string
		files           files
		// good names the test that passes, and file is where it is.
		want, good, file string
	}{
		"mocha": {
			"mocha", "mocha",
			files{"test/a.js": "describe('cart', () => {\nit('bad', () => require('assert').equal(1, 2));\nit('good', () => require('assert')(!process.argv.includes('--reporter')));\nit('later');\n});\n"},
			"test/a.js > cart > bad: failed assertion; test/a.js > cart > good: passed; test/a.js > cart > later: skipped",
			"cart > good", "test/a.js",
		},
		"Jest": {
			"jest", "jest",
			files{"package.json": "{}", "a.test.js": "test('bad', () => expect(1).toBe(2));\ntest('good', () => expect(process.argv).toHaveLength(2));\n"},
			"a.test.js > bad: failed assertion; a.test.js > good: passed", "a.test.js > good", "a.test.js",
		},
		"pytest": {
			"pytest", "python3 -m pytest",
			files{"test_a.py": "import sys\ndef test_bad(): assert 1 == 2\ndef test_good(): assert sys.argv[1:] == []\n"},
			"test_a.py::test_bad: failed assertion; test_a.py::test_good: passed", "test_a.py::test_good", "test_a.py",
		},
		"ava": {
			"ava", "NODE_PATH=" + modulesOf(t, "ava") + " ava --tap",
			files{"package.json": "{}", "test/a.js": "const test = require('ava');\n" +
				"test('bad', (t) => t.is(1, 2));\ntest('good', (t) => t.pass());\ntest.skip('later', (t) => t.pass());\n"},
			"test/a.js > bad: failed assertion; test/a.js > good: passed; test/a.js > later: skipped", "test/a.js > good", "test/a.js",
		},
		"unittest": {
			"unittest", "python3 -m unittest", files{"test_a.py": "from unittest import TestCase\n" + pythonTests},
			pythonOutcomes, "test_a.Cart.test_good", "test_a.py",
		},
		"Django": {
			"django", "django-admin test --pythonpath . --settings settings",
			files{
				"settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n",
				"test_a.py":   "from django.test import TestCase\n" + pythonTests,
			},
			pythonOutcomes, "test_a.Cart.test_good", "test_a.py",
		},
		"doctest": {
			"unittest", "python3 -m doctest a.py",
			files{"a.py": "def bad():\n    '''\n    >>> 1\n    2\n    '''\ndef good():\n    '''\n    >>> 1\n    1\n    '''\n"},
			"a.bad: failed assertion; a.good: passed", "a.good", "a.py",
		},
		"doctests under pytest": {
			"pytest", "PYTHONWARNDEFAULTENCODING=1 python3 -m pytest -W error --doctest-modules",
			files{"a.py": "def bad():\n    '''\n    >>> 1\n    2\n    '''\ndef good():\n    '''\n    >>> 1\n    1\n    '''\n"},
			"a.py::a.bad: failed assertion; a.py::a.good: passed", "a.py::a.good", "a.py",
		},
		"doctests under Cargo": {
			"cargo", "cargo test",
			files{
				"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n",
				"src/lib.rs": "/// ```\n/// assert_eq!(1, 2);\n/// ```\npub fn bad() {}\n/// ```\n/// a::good();\n/// ```\npub fn good() {}\n",
			},
			"src/lib.rs - bad: failed assertion; src/lib.rs - good: passed", "src/lib.rs - good", "src/lib.rs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, box := sandboxtest.Open(t, sample.files)
			run := func(request lang.Request) lang.Result {
				request.Timeout = 3 * time.Minute
				result, err := testrun.Run(t.Context(), box, lang.Suite{Runner: sample.runner, Dir: ".", Command: sample.command}, request)
				if err != nil || result.Problems != nil {
					t.Fatalf("%v, %+v", err, result)
				}
				slices.SortFunc(result.Cases, func(a, b lang.Case) int { return strings.Compare(a.Name, b.Name) })
				return result
			}
			got := langtest.Outcomes(run(lang.Request{}).Cases)
			if got != sample.want {
				t.Errorf("the whole suite gave %s", got)
			}
			one := run(lang.Request{Tests: []string{sample.good}, Hints: []string{sample.file}, Canary: true})
			named := one.Named(sample.good)
			if len(named) != 1 || named[0].Status != lang.Passed || one.Canary != lang.CanaryFailed {
				t.Errorf("one test gave %+v", one)
			}
		})
	}
}

func TestMochaLeavesAnotherRunnersFileAlone(t *testing.T) {
	t.Parallel()
	_, box := sandboxtest.Open(t, files{
		"test/other.js":     "require('node:test');\nthrow new Error('not for Mocha');\n",
		"test/fetch/own.js": "require('node:test');\nit('good', () => {});\n",
	})
	suite := lang.Suite{Runner: "mocha", Dir: ".", Command: "mocha", Targets: []string{"test/fetch"}}
	request := lang.Request{Files: []string{"test/other.js", "test/fetch/own.js"}, Timeout: 3 * time.Minute}
	result, err := testrun.Run(t.Context(), box, suite, request)
	if err != nil || langtest.Outcomes(result.Cases) != "test/fetch/own.js > good: passed" {
		t.Errorf("%v, %+v", err, result)
	}
}
