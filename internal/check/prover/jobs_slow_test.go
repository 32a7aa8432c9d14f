//go:build slow

package prover_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

const workflowFile = ".github/workflows/ci.yml"

func workflow(commands ...string) string {
	return "on: push\njobs:\n" + ciJob("test", commands...)
}

func ciJob(name string, commands ...string) string {
	job := "  " + name + ":\n    runs-on: ubuntu-latest\n    steps:\n"
	for _, command := range commands {
		job += "      - run: " + command + "\n"
	}
	return job
}

func TestTheRestOfCI(t *testing.T) {
	const tests = "python3 -m pytest test_units.py test_new.py"
	const five, readyTests = "calc.double(5) == 10", "python3 -m pytest test_ready.py"
	const smoke = "python3 -c 'from shop.calc import double; assert double(0) == 2'"
	harmful, fix := shopChange(five, "n + 2", "n + 5"), shopChange(five, "n + 2", "n * 2")
	inCI := func(change files, text string) files { return with(change, files{workflowFile: text}) }
	judge(t, with(shop(), files{workflowFile: workflow(tests), "test_new.py": ""}), map[string]change{
		"a second command of the test job": unproven(inCI(harmful, workflow(tests, readyTests)), "check_failed"),
		"another job's tests": unproven(
			inCI(harmful, workflow(tests)+ciJob("integration", readyTests)),
			"check_failed",
		),
		"another job that still passes": proven(inCI(fix, workflow(tests)+ciJob("integration", readyTests)), ""),
		"a job that tests in release mode": unproven(
			inCI(harmful, workflow(tests)+ciJob("release", readyTests)),
			"check_failed",
		),
		"what a release does after its tests": proven(inCI(fix, workflow(tests)+ciJob("release", readyTests, smoke)), ""),
		"a step after the tests":              unproven(inCI(fix, workflow(tests, smoke)), "check_failed"),
		"a step that may fail":                proven(inCI(fix, workflow(tests, smoke)+"        continue-on-error: true\n"), ""),
		"a job that pull requests do not start": proven(
			inCI(fix, workflow(tests)+ciJob("smoke", smoke)+"    if: github.event_name == 'schedule'\n"),
			"",
		),
		"a step that cannot run here": proven(inCI(fix, workflow(tests, "absent-tool")), "older_check_failure"),
		"a step that never ends":      proven(inCI(fix, workflow(tests, "tail -f /dev/null")), "checks_left"),
	})
}

func TestTestsThatAChangeTakesOutOfCI(t *testing.T) {
	const tests, readyTests = "python3 -m pytest test_units.py test_new.py", "python3 -m pytest test_ready.py"
	const five = "calc.double(5) == 10"
	harmful, fix := shopChange(five, "n + 2", "n + 5"), shopChange(five, "n + 2", "n * 2")
	removed := files{workflowFile: workflow(tests)}
	optional := files{workflowFile: workflow(tests, readyTests) + "        continue-on-error: true\n"}
	deselected := files{workflowFile: workflow(tests, readyTests+" test_units.py --deselect test_ready.py::test_ready")}
	needsOption := files{
		workflowFile:    workflow(tests, readyTests+" -o xfail_strict=true"),
		"test_ready.py": shop()["test_ready.py"] + "\n\ndef test_strict(pytestconfig):\n    assert pytestconfig.getini('xfail_strict')\n",
	}
	base := with(shop(), files{workflowFile: workflow(tests, readyTests), "test_new.py": "", "notes.txt": "old"})
	judge(t, base, map[string]change{
		"failing ones are deselected":     unproven(with(harmful, deselected), "check_failed"),
		"an unrelated file goes too":      unproven(with(harmful, removed, files{"notes.txt": sandboxtest.Deleted}), "check_failed"),
		"a new test needs another option": proven(with(fix, needsOption), ""),
		"failing ones are removed":        unproven(with(harmful, removed), "check_failed"),
		"failing ones are made optional":  unproven(with(harmful, optional), "check_failed"),
		"passing ones are removed":        proven(with(fix, removed), ""),
	})
}

func TestATypeCheckThatAChangeTakesOutOfCI(t *testing.T) {
	const tests = "python3 -m pytest"
	base := with(shop(), files{
		workflowFile:           workflow("pip install mypy pytest", tests) + ciJob("types", "pip install mypy", "mypy shop"),
		"requirements-dev.txt": "mypy\npytest\n",
	})
	fix := with(shopChange("calc.double(5) == 10", "n + 2", "n * 2"), files{workflowFile: workflow("pip install mypy pytest", tests)})
	judgeInstalled(t, base, map[string]change{
		"it would pass": proven(fix, ""),
		"it would fail": unproven(with(fix, files{"shop/report.py": "def line() -> int:\n    return ''\n"}), "check_failed"),
	})
}

func TestALockfileThatIsLeftBehind(t *testing.T) {
	const manifest = `{"name": "shop", "scripts": {"test": "node --test"}}`
	const lockfile = `{"name": "shop", "lockfileVersion": 3, "packages": {"": {"name": "shop"}}}`
	const locked = `{"name": "shop", "lockfileVersion": 3, "packages": {"": {"dependencies": {"kit": "file:kit"}},
		"kit": {"version": "1.0.0"}, "node_modules/kit": {"resolved": "kit", "link": true}}}`
	fix := with(nodeFix(), files{
		"package.json":     swap(manifest, `"scripts"`, `"dependencies": {"kit": "file:kit"}, "scripts"`),
		"kit/package.json": `{"name": "kit", "version": "1.0.0"}`,
	})
	base := with(nodeShop(manifest), files{"package-lock.json": lockfile, workflowFile: workflow("npm ci", "npm test")})
	judge(t, base, map[string]change{
		"where CI insists on it": unproven(fix, "check_failed"),
		"where CI does not":      proven(with(fix, files{workflowFile: workflow("npm install", "npm test")}), ""),
		"one that follows":       proven(with(fix, files{"package-lock.json": locked}), ""),
	})
}

func TestNewTestsThatTheCommandLeavesOut(t *testing.T) {
	const manifest = `{"scripts": {"test": "node --test test/calc.test.js"}}`
	failing := nodeHeader + nodeTest("3", "7")
	judge(t, nodeShop(manifest), map[string]change{
		"one that fails":      unproven(with(nodeFix(), files{"test/more.test.js": failing}), "newly_failing"),
		"one that passes":     proven(with(nodeFix(), files{"test/more.test.js": nodeHeader + nodeTest("3", "6")}), "not_run"),
		"one that lies apart": proven(with(nodeFix(), files{"e2e/more.test.js": failing}), ""),
	})
}

const nodeHeader = "const { test } = require('node:test');\nconst assert = require('node:assert');\n" +
	"const { double } = require('../calc');\n"

func nodeTest(n, want string) string {
	return "test('double " + n + "', () => assert.equal(double(" + n + "), " + want + "));\n"
}

func nodeShop(manifest string) files {
	return files{
		"package.json":      manifest,
		"calc.js":           "exports.double = (n) => n + 2;\n",
		"test/calc.test.js": nodeHeader + nodeTest("2", "4"),
	}
}

func nodeFix() files {
	return files{
		"calc.js":           "exports.double = (n) => n * 2;\n",
		"test/calc.test.js": nodeHeader + nodeTest("2", "4") + nodeTest("5", "10"),
	}
}

func TestStepsThatAreNoTests(t *testing.T) {
	const tests, five = "python3 -m pytest test_units.py test_new.py", "calc.double(5) == 10"
	const smoke = "python3 -c 'from shop.calc import double; assert double(0) == 2'"
	const refuses = `"! python3 -c 'from shop.calc import double; assert double(0) == 0'"`
	const generator = "python3 -c 'from shop.calc import double; print(double(0))' >table.txt"
	const loops = "python3 -c 'from shop.calc import double; any(iter(lambda:double(0), 2))'"
	const counts = `grep -q 'tests="2"' report.xml`
	fix := shopChange(five, "n + 2", "n * 2")
	inCI := func(text string) files { return with(fix, files{workflowFile: text}) }
	base := with(shop(), files{workflowFile: workflow(tests), "test_new.py": "", "table.txt": "2\n"})
	t.Run("that the head has", func(t *testing.T) {
		judge(t, base, map[string]change{
			"one that has to fail":      unproven(inCI(workflow(tests, refuses)), "check_failed"),
			"one that writes a summary": unproven(inCI(workflow(tests, smoke+` >>"$GITHUB_STEP_SUMMARY"`)), "check_failed"),
			"one that no longer ends":   unproven(inCI(workflow(tests, loops)), "check_failed"),
			"one that compares the index": unproven(
				inCI(workflow(tests, generator, "git add -A", "git diff --cached --exit-code")),
				"check_failed",
			),
			"one that reads what the tests wrote": unproven(
				inCI(workflow(tests+" --junitxml report.xml", counts)),
				"check_failed",
			),
			"tests in an environment": unproven(
				with(inCI(workflow(tests)+ciJob("more", "python3 -m pytest test_ready.py")+"    environment: ci\n"),
					shopChange(five, "n + 2", "n + 5")),
				"check_failed",
			),
		})
	})
	t.Run("that the change removes", func(t *testing.T) {
		judge(t, with(base, files{workflowFile: workflow(tests, smoke)}), map[string]change{
			"one that would fail": changed(inCI(workflow(tests))),
			"one that would pass": proven(with(inCI(workflow(tests)), shopChange(five, "n + 2", "n * 2 or 2")), ""),
		})
	})
}
