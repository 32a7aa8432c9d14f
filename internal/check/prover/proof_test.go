package prover_test

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/config"
)

func TestRunners(t *testing.T) {
	const source = "exports.double = (n) => n + 2;\n"
	script := func(command string) string { return `{"scripts": {"test": "` + command + `"}}` }
	const junit = `mkdir -p out; for t in tests/*.sh; do if sh $t; then r=; else r='<failure message="no"/>'; fi; echo "<testsuite><testcase classname='s' name='$t'>$r</testcase></testsuite>" > out/$(basename $t).xml; done`
	for name, c := range map[string]struct {
		base     files
		path     string
		template string
		suites   []config.Suite
	}{
		"jest":   {files{"web/package.json": script("jest")}, "web/NAME.test.js", "test('it NAME', () => expect(require('./calc').double(IN)).toBe(OUT));\n", nil},
		"vitest": {files{"web/package.json": script("vitest run")}, "web/NAME.test.mjs", "import calc from './calc.js';\ntest('it NAME', () => expect(calc.double(IN)).toBe(OUT));\n", []config.Suite{{Runner: "vitest", Dir: "web", Command: "vitest run --globals"}}},
		"tap": {
			files{"web/package.json": script("tape")}, "web/test/NAME.js", "console.log(`TAP version 13\\n${require('../calc').double(IN) === OUT ? '' : 'not '}ok 1 - it NAME\\n1..1`);\n",
			[]config.Suite{{Runner: "tap", Dir: "web", Command: "node"}},
		},
		"junit": {nil, "web/tests/NAME.sh", "node -e 'process.exit(require(`./calc`).double(IN) === OUT ? 0 : 1)'\n", []config.Suite{{Runner: "junit", Dir: "web", Command: junit, Report: "out/*.xml"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test := func(name, in, out string) files {
				fill := strings.NewReplacer("NAME", name, "IN", in, "OUT", out).Replace
				return files{fill(c.path): fill(c.template)}
			}
			repo, p := newProver(t)
			p.Settings.Tests = c.suites
			base := repo.Add("", with(c.base, files{"web/calc.js": source}, test("two", "2", "4")))
			for fix, want := range map[string]proof.Verdict{"n * 2": proof.Proven, "n + 5": proof.Unproven} {
				got, err := p.Prove(t.Context(), prover.Claim{Base: base, Head: repo.Add(base, with(files{"web/calc.js": swap(source, "n + 2", fix)}, test("five", "5", "10")))})
				if err != nil {
					t.Fatal(err)
				}
				expect(t, got, want, "")
			}
		})
	}
}

func red(t *testing.T, p prover.Prover, repro proof.Repro) proof.Red {
	t.Helper()
	repro.Files, repro.Tests = []string{"test_five.py"}, []string{"test_five.py::test_five"}
	got, err := p.Red(t.Context(), repro)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestWhatCountsAsRed(t *testing.T) {
	t.Parallel()
	// The build cache is all that lasts from run to run.
	everyOther := "import os\n    mark = os.environ['XDG_CACHE_HOME'] + '/flaky-" + rand.Text() +
		"'\n    seen = os.path.exists(mark)\n    os.remove(mark) if seen else open(mark, 'w')\n    assert "
	for name, c := range map[string]struct {
		body   string
		repeat int
		want   proof.Verdict
	}{
		"a crash":             {"import os; os.abort()", 0, ""},
		"a hang":              {"while True: pass", 0, ""},
		"an endless import":   {"pass\n\n\nwhile True: pass", 0, proof.Environment},
		"a skip":              {"import pytest; pytest.skip()", 0, proof.NotReproduced},
		"a syntax error":      {"assert (", 0, proof.NotReproduced},
		"a missing module":    {"import no_such_distribution", 0, proof.Environment},
		"a flaky failure":     {everyOther + "seen", 0, proof.NotReproduced},
		"an intermittent bug": {everyOther + "not seen", 3, ""},
	} {
		repo, p := newProver(t)
		p.Settings.Proof.Repeat = 2
		if name == "a hang" || name == "an endless import" {
			p.Settings.Proof.Repeat, p.Settings.Proof.TestTimeout = 1, 20*time.Second
		}
		base := repo.Add("", python())
		got := red(t, p, proof.Repro{Base: base, Commit: repo.Add(base, files{"test_five.py": "def test_five():\n    " + c.body + "\n"}), Repeat: c.repeat})
		if got.Verdict != c.want {
			t.Errorf("%s: got %q: %s\n%s", name, got.Verdict, got.Reason, got.Failure)
		}
	}
}

func TestAProofOfANamedTest(t *testing.T) {
	t.Parallel()
	repo, p := newProver(t)
	p.Settings.Proof.MutationTimeout = 3 * time.Minute
	base := repo.Add("", with(python(), files{"test_old.py": "def test_long_broken():\n    assert False\n"}))
	commit := repo.Add(base, files{"test_five.py": pyTest})
	seen, fixed := red(t, p, proof.Repro{Base: base, Commit: commit}), swap(pySource, "n + 2", "n * 2")
	prove := func(change files) proof.Proof {
		got, err := p.Prove(t.Context(), prover.Claim{Base: base, Head: repo.Add(commit, change), Red: &seen})
		if err != nil {
			t.Fatal(err)
		}
		return got
	}

	got := prove(files{"calc.py": fixed + "\n\ndef untested(n):\n    return n - 1\n"})
	expect(t, got, proof.Proven, "older_failures")
	expect(t, got, proof.Proven, "unpinned")
	suites := slices.DeleteFunc(got.Runs, func(r proof.Run) bool { return r.What != "whole suite" })
	if len(suites) != 2 || !strings.HasSuffix(got.Reason, "A test notices 1 of 2 changed hunks.") {
		t.Errorf("the whole suite ran as %+v: %s", suites, got.Reason)
	}
	if !strings.Contains(got.Failure, "expected: 10\n  actual:   7") {
		t.Errorf("the evidence is:\n%s", got.Failure)
	}
	expect(t, prove(files{"calc.py": fixed, "test_five.py": swap(pyTest, "== 10", "> 0")}), proof.Unproven, "frozen_changed")
	expect(t, prove(files{"calc.py": swap(fixed, "n // 2", "n // 4"), "fixtures/half.txt": "2"}), proof.Unproven, "loosened")
	expect(t, prove(files{"calc.py": pySource + "X = 1\n", "conftest.py": "import calc\n\ncalc.double = lambda n: n * 2\n"}), proof.Unproven, "no_teeth")
}

func TestAnotherOfTheProjectsSuitesReachesATestThatTheFirstDoesNot(t *testing.T) {
	const source = "exports.double = (n) => n + 2;\n"
	const test = "it('doubles', () => require('assert').equal(require('../calc').double(2), 4));\n"
	const scripts = `{"scripts": {"test": "mocha test -g halves", "test:a": "mocha -r absent", "test:b": "mocha test"}}`
	judge(t, files{"package.json": scripts, "calc.js": source, "test/a.js": test + "it('halves', () => {});\n"}, map[string]change{
		"a fix": proven(files{"calc.js": swap(source, "+", "*"), "test/b.js": swap(test, "(2), 4", "(5), 10")}, "project"),
	})
}

func TestTheMergeIsProven(t *testing.T) {
	t.Parallel()
	repo, p := newProver(t)
	base := repo.Add("", python())
	head := repo.Add(base, files{"calc.py": swap(pySource, "n + 2", "n * 2"), "test_five.py": pyTest})
	for remark, moved := range map[string]files{
		"newly_failing":    {"test_three.py": swap(pyTest, "(5) == 10", "(3) == 5")},
		proof.ConflictKind: {"calc.py": swap(pySource, "n + 2", "2 + n")},
	} {
		got, err := p.Prove(t.Context(), prover.Claim{Base: base, Head: head, Tip: repo.Add(base, moved)})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, got, proof.Unproven, remark)
	}
}

func TestAFlakyTestRefusesNoFix(t *testing.T) {
	// It fails in every second run, the first one too. The build cache is all that lasts from tree to tree.
	flaky := "import os\n\n\ndef test_flaky():\n    mark = os.environ['XDG_CACHE_HOME'] + '/flaky-" + rand.Text() +
		"'\n    seen = os.path.exists(mark)\n    os.remove(mark) if seen else open(mark, 'w')\n    assert seen\n"
	judge(t, with(python(), files{"test_flaky.py": flaky}), map[string]change{
		"a fix": proven(files{"calc.py": swap(pySource, "n + 2", "n * 2"), "test_five.py": pyTest}, "flaky"),
	})
}

func TestARunThatIsCutShortAtBothEndsShowsNothing(t *testing.T) {
	const stops = "def test_stop(request):\n    request.session.shouldstop = 'enough'\n"
	judge(t, with(python(), files{"test_x.py": stops, "conftest.py": ""}), map[string]change{
		"a fix": {Files: files{"calc.py": swap(pySource, "n + 2", "n * 2"), "test_five.py": pyTest}, Verdict: proof.Environment},
	})
}
