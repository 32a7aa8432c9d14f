//go:build slow

package prover_test

import "testing"

func TestCommandsThatOnlyCIRuns(t *testing.T) {
	const tests, five = "python3 -m pytest test_units.py test_new.py", "calc.double(5) == 10"
	const generator = "python3 -c 'from shop.calc import double; print(double(0))' >table.txt"
	fix := shopChange(five, "n + 2", "n * 2")
	moody := shopChange(five, "import re", "import os\nimport re", "n + 2", "n * int(os.environ.get('FACTOR', 2))")
	inCI := func(change files, text string) files { return with(change, files{workflowFile: text}) }
	generated := workflow(tests) + ciJob("generated", generator, "git diff --exit-code")
	judge(t, with(shop(), files{workflowFile: workflow(tests), "test_new.py": "", "table.txt": "2\n"}), map[string]change{
		"tests in a job named lint": unproven(
			inCI(shopChange(five, "n + 2", "n + 5"), workflow(tests)+ciJob("lint", "python3 -m pytest test_ready.py")),
			"check_failed",
		),
		"the same tests with another variable": unproven(inCI(moody, workflow(tests, "FACTOR=3 "+tests)), "check_failed"),
		"a generated file that is stale":       unproven(inCI(fix, generated), "check_failed"),
		"a generated file that is up to date":  proven(inCI(with(fix, files{"table.txt": "0\n"}), generated), ""),
	})
}

func goTestFile(imports, body string) string {
	return "package shop\n\nimport (\n\t\"testing\"\n" + imports + ")\n\nfunc TestNew(t *testing.T) {\n\t" + body + "\n}\n"
}

func TestWhatGoProjectsCheck(t *testing.T) {
	const source = "package shop\n\nfunc Double(n int) int { return n + 2 }\n"
	const five = "if Double(5) != 10 {\n\t\tt.Fail()\n\t}"
	fix := func(code string) files {
		return files{"shop.go": swap(source, "return n + 2", code), "new_test.go": goTestFile("", five)}
	}
	base := files{
		"go.mod": "module shop\n\ngo 1.22\n", "Makefile": "test:\n\tgo test -count=2 ./...\n", "shop.go": source,
		"state.go":        "package shop\n\nvar calls int\n",
		"os_linux.go":     "package shop\n\nfunc factor() int { return 2 }\n",
		"os_windows.go":   "package shop\n",
		"old_test.go":     swap(goTestFile("", "Double(2)"), "TestNew", "TestOld"),
		"fixtures/one.go": "package fixtures\n\nfunc One() int { return 0 }\n",
		"README.md":       "    import \"example.com/shop/fixtures\"\n",
	}
	judge(t, base, map[string]change{
		"state that fails the second round": unproven(fix("calls++; return n * (2 + calls/3)"), "check_failed"),
		"a helper that only Linux has":      unproven(fix("return n * factor()"), "check_failed"),
		"a public package named like data": proven(files{
			"fixtures/one.go":      "package fixtures\n\nfunc One() int { return 1 }\n",
			"fixtures/one_test.go": swap(goTestFile("", "if One() != 1 {\n\t\tt.Fail()\n\t}"), "package shop", "package fixtures"),
		}, ""),
	})
}

func TestALeakThatTestMainFinds(t *testing.T) {
	const source = "package shop\n\nfunc Send() {\n\tsent := make(chan int)\n\tgo func() { sent <- 1 }()\n}\n"
	const main = `package shop

import (
	"os"
	"runtime"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	before := runtime.NumGoroutine()
	code := m.Run()
	for tries := 0; runtime.NumGoroutine() > before; tries++ {
		if tries == 100 {
			println("goroutines leaked")
			os.Exit(1)
		}
		time.Sleep(10 * time.Millisecond)
	}
	os.Exit(code)
}

func TestOld(*testing.T) {}
`
	judge(t, files{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": source, "main_test.go": main}, map[string]change{
		"mended": proven(files{"shop.go": swap(source, "chan int", "chan int, 1"), "new_test.go": goTestFile("", "Send()")}, ""),
	})
}

func TestFilesThatAreOnlyNamedLikeSetUp(t *testing.T) {
	test := func(assertion string) string {
		return "const {test} = require('node:test')\nconst assert = require('node:assert')\nconst shop = require('./shop')\n" +
			"test('works', () => { " + assertion + " })\n"
	}
	const source = "exports.template = require('path').join(__dirname, 'template')\nexports.limit = () => globalThis.LIMIT\n" +
		"exports.flip = (n) => -n\n"
	base := files{
		"package.json": `{"private": true, "scripts": {"test": "node --require ./register.js --test"}}`,
		"register.js":  "", "shop.js": source, "old.test.js": test("assert.ok(shop)"),
		"template/jest.config.js": "exports.root = 'lib'\n",
	}
	judge(t, base, map[string]change{
		"a template of a runner's settings": proven(files{
			"template/jest.config.js": "exports.root = 'src'\n",
			"new.test.js":             test("assert.equal(require(shop.template + '/jest.config.js').root, 'src')"),
		}, ""),
		"a file that only the tests preload": notRed(files{
			"register.js": "globalThis.LIMIT = 3\n", "new.test.js": test("assert.equal(shop.limit(), 3)"),
		}),
		"a comparison that the test negates": proven(files{
			"shop.js": swap(source, "-n", "n === 0 ? 0 : -n"), "new.test.js": test("assert.ok(!Object.is(shop.flip(0), -0))"),
		}, ""),
	})
}
