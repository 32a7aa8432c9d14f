//go:build slow

package prover_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestEveryStepOfAJobThatCanFail(t *testing.T) {
	const tests, five = "python3 -m pytest test_units.py test_new.py", "calc.double(5) == 10"
	const smoke = "python3 -c 'from shop.calc import double; assert double(0) == 2'"
	const generator = "python3 -c 'from shop.calc import double; print(double(0))' >table.txt"
	fix := shopChange(five, "n + 2", "n * 2")
	inCI := func(change files, text string) files { return with(change, files{workflowFile: text}) }
	upload := "      - name: Upload the summary\n        run: cp table.txt summary.txt\n"
	judge(t, with(shop(), files{workflowFile: workflow(tests), "test_new.py": "", "table.txt": "2\n"}), map[string]change{
		"one after an upload": unproven(inCI(fix, workflow(tests)+upload+"      - run: "+smoke+"\n"), "check_failed"),
		"a generator in a job that also lints": unproven(
			inCI(fix, workflow(tests)+ciJob("lint-and-build", generator, "git diff --exit-code")),
			"check_failed",
		),
		"a test that writes over a committed file": unproven(
			inCI(
				shopChange(five+" and open('table.txt', 'w').write('x')", "n + 2", "n * 2"),
				workflow(tests, "git diff --exit-code"),
			),
			"check_failed",
		),
		"tests that leave the files alone": proven(inCI(fix, workflow(tests, "git diff --exit-code")), ""),
	})
}

func TestWhatOnlyGosCIBuildsAndRuns(t *testing.T) {
	const source = "package shop\n\nconst Unit = 1\n\nvar calls int\n\nfunc Double(n int) int { return n + 2 }\n"
	const benchmark = "package shop\n\nimport \"testing\"\n\nfunc BenchmarkDouble(b *testing.B) {\n\tif Double(0) < 0 {\n\t\tb.Fatal()\n\t}\n}\n"
	fix := func(edits ...string) files {
		return files{"shop.go": swap(source, edits...), "new_test.go": goTestFile("", "if Double(5) != 10 {\n\t\tt.Fail()\n\t}")}
	}
	judge(t, files{
		"go.mod": "module shop\n\ngo 1.22\n", "Makefile": "test:\n\tgo test ./...\n", "shop.go": source,
		"old_test.go": swap(goTestFile("", "_ = calls"), "TestNew", "TestOld"), "bench_test.go": benchmark,
		"gen.go":     "//go:build ignore\n\npackage main\n\nimport \"shop\"\n\nfunc main() { println(shop.Unit) }\n",
		workflowFile: workflow("go test -count=2 ./...", "go test -run=NONE -bench=. -benchtime=1x ./..."),
	}, map[string]change{
		"nothing is harmed":          proven(fix("n + 2", "n * 2"), ""),
		"the second round fails":     unproven(fix("return n + 2", "calls++; return n * (1 + 1/calls)"), "check_failed"),
		"a benchmark fails":          unproven(fix("n + 2", "3*n - 5"), "check_failed"),
		"a generator loses its name": unproven(fix("n + 2", "n * 2", "const Unit = 1\n\n", ""), "check_failed"),
		"a renaming, with the variables": unproven(files{
			"shop.go":     swap(source, "Double(n int) int { return n + 2 }", "Raise(m int) int { return m + 2 }"),
			"new_test.go": goTestFile("", "if Raise(5) != 7 {\n\t\tt.Fail()\n\t}"), "bench_test.go": swap(benchmark, "Double(0)", "Raise(0)"),
		}, "no_assertion"),
	})
}

func TestWhatCargosTestsDoNotBuild(t *testing.T) {
	const manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n"
	const library = `#![deny(rustdoc::broken_intra_doc_links)]
pub const UNITS: &str = include_str!("../data/units.txt");
pub struct Order { pub price: i32 }
/// Doubles.
pub fn double(n: i32) -> i32 { n + 2 }
pub fn prices() -> Vec<i32> { vec![-1] }
`
	const five = "#[test]\nfn five() { assert_eq!(shop::double(5), 10); }\n"
	fix := func(edits ...string) files {
		return files{"src/lib.rs": swap(swap(library, "n + 2", "n * 2"), edits...), "tests/new.rs": five}
	}
	judge(t, files{
		"Cargo.toml": manifest, "src/lib.rs": library, "data/units.txt": "kg\n", ".gitignore": "target\nCargo.lock\n",
		"tests/old.rs":    "#[test]\nfn two() { assert_eq!(shop::double(2), 4); }\n",
		"benches/cost.rs": "#[allow(dead_code)]\nfn order() -> shop::Order { shop::Order { price: 1 } }\n",
		workflowFile:      workflow("cargo test", "cargo doc --no-deps"),
	}, map[string]change{
		"nothing is harmed":          proven(fix(), ""),
		"a broken link in a comment": unproven(fix("Doubles.", "Doubles [count]."), "check_failed"),
		"a field that a benchmark lacks": unproven(
			fix("pub price: i32", "pub price: i32, pub floor: i32"),
			"check_failed",
		),
		"data that is left out of the crate": unproven(
			with(fix(), files{"Cargo.toml": manifest + "exclude = ['data']\n"}),
			"check_failed",
		),
		"a loop over nothing": unproven(files{
			"src/lib.rs":   swap(library, "vec![-1]", "vec![]"),
			"tests/new.rs": "#[test]\nfn zero() { for price in shop::prices() { assert_eq!(price, 0); } }\n",
		}, "any_value"),
	})
}

func TestDoctestsOutsideLineComments(t *testing.T) {
	const example, added = "```\nassert_eq!(shop::double(2), 4);\n```\n", "\n```\nassert_eq!(shop::double(5), 10);\n```\n"
	const library = "#![doc = include_str!(\"../README.md\")]\n/**\n" + example + "*/\npub fn double(n: i32) -> i32 { n + 2 }\n"
	fixed := swap(library, "n + 2", "n * 2")
	judge(t, files{
		"Cargo.toml": "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n",
		"src/lib.rs": library, "README.md": example, ".gitignore": "target\nCargo.lock\n",
	}, map[string]change{
		"in the README":      proven(files{"src/lib.rs": fixed, "README.md": example + added}, ""),
		"in a block comment": proven(files{"src/lib.rs": swap(fixed, "*/", added+"*/")}, ""),
	})
}

func TestPythonThatFailsAsItLoads(t *testing.T) {
	const item = "from dataclasses import dataclass\n\n\n@dataclass\nclass Item:\n    price: int\n"
	const gift = "from dataclasses import dataclass\n\nfrom shop.item import Item\n\n\n@dataclass\nclass Gift(Item):\n    note: str\n"
	const five = "calc.double(5) == 10"
	fix := shopChange(five, "n + 2", "n * 2")
	judge(t, with(shop(), files{"shop/item.py": item, "shop/gift.py": gift}), map[string]change{
		"a default that a subclass cannot follow": unproven(
			with(fix, files{"shop/item.py": item + "    floor: int = 0\n"}),
			"check_failed",
		),
		"a variable that the program is given": proven(
			with(fix, files{"shop/report.py": "import os\n\nPORT = int(os.getenv('PORT'))\n\n\ndef line():\n    pass\n"}),
			"",
		),
		"a name that is set while the package loads": proven(with(
			shopChange(five, "import re", "import re\nfrom shop import FACTOR", "n + 2", "n * FACTOR"),
			files{
				"shop/__init__.py": "from shop import _names\n",
				"shop/_names.py":   "import sys\n\nsetattr(sys.modules['shop'], 'FACTOR', 2)\n",
			},
		), ""),
	})
}

func TestTestsThatAreRedForTheFilesThatTheyRead(t *testing.T) {
	const readsTable = "calc.double(2) == int(open('shop/wanted.txt').read())"
	const readsManifest = "calc.double(2) == 4 and 'refunds' in open('pyproject.toml').read()"
	const manifest = "[tool.shop]\nabout = 'prices'\n"
	judge(t, with(shop(), files{"pyproject.toml": manifest}), map[string]change{
		"a table": unproven(with(shopChange(readsTable, "n + 2", "2 + n"), files{"shop/wanted.txt": "4"}), "not_loaded"),
		"a manifest": unproven(
			with(shopChange(readsManifest, "n + 2", "2 + n"), files{"pyproject.toml": swap(manifest, "prices", "refunds")}),
			"not_loaded",
		),
		"a table that needs the fix": proven(
			with(shopChange(swap(readsTable, "(2)", "(5)"), "n + 2", "n * 2"), files{"shop/wanted.txt": "10"}),
			"",
		),
	})
}

func TestFixesToWhatAProgramFinds(t *testing.T) {
	const program = `const fs = require('node:fs');
exports.shout = (text) => text.trim();
exports.has = (url) => fs.existsSync(__dirname + '/public' + url);
exports.images = () => ['/logo.svg'];
exports.plugin = (name, project) => require(name);
`
	const header = "const test = require('node:test'), assert = require('node:assert'), fs = require('node:fs');\n" +
		"const app = require('../app');\n"
	const examples = header + `for (const name of fs.readdirSync('examples')) {
  const read = (file) => fs.readFileSync('examples/' + name + '/' + file, 'utf8');
  test(name, () => assert.equal(app.shout(read('in.txt')), read('out.txt')));
}
`
	const plugin = header + `test('plugin', () => {
  const project = fs.mkdtempSync(require('node:os').tmpdir() + '/p');
  fs.mkdirSync(project + '/node_modules');
  fs.writeFileSync(project + '/node_modules/acme.js', 'exports.rules = 2;');
  assert.equal(app.plugin('acme', project).rules, 2);
});
`
	renamed := files{"public/Logo.svg": sandboxtest.Deleted, "public/logo.svg": "<svg/>\n"}
	judge(t, files{
		"package.json": `{"private": true, "scripts": {"test": "node --test"}}`, "app.js": program,
		"public/Logo.svg": "<svg/>\n", "test/examples.test.js": examples,
		"examples/loud/in.txt": "A ", "examples/loud/out.txt": "A",
	}, map[string]change{
		"a new example is the test": proven(files{
			"app.js":                swap(program, "trim()", "trim().toUpperCase()"),
			"examples/quiet/in.txt": "a", "examples/quiet/out.txt": "A",
		}, ""),
		"a new example that passed already": notRed(files{
			"app.js":                swap(program, "trim()", "trimEnd()"),
			"examples/quiet/in.txt": "a", "examples/quiet/out.txt": "a",
		}),
		"a file gets the name of its link": proven(
			with(renamed, files{"test/new.test.js": header + "test('images', () => assert(app.images().every(app.has)));\n"}),
			"",
		),
		"the test only looks for that file": unproven(
			with(renamed, files{"test/new.test.js": header + "test('logo', () => assert(fs.existsSync('public/logo.svg')));\n"}),
			"not_loaded",
		),
		"a module that only the user's project has": proven(files{
			"app.js":           swap(program, "require(name)", "require('node:module').createRequire(project + '/')(name)"),
			"test/new.test.js": plugin,
		}, ""),
	})
}

func TestASuiteThatOnlyLoadsAfterAnothersBuild(t *testing.T) {
	const header = "const test = require('node:test'), assert = require('node:assert');\n"
	const built = header + "const shop = require('../dist/shop');\ntest('two', () => assert.equal(shop.double(2), 4));\n"
	const manifest = `{"private": true, "scripts": {"test": "node --test test/plain.test.js test/built.test.js",
		"test:all": "mkdir -p dist && cp shop.js dist && node --test test/new.test.js"}}`
	const added = header + "test('five', () => assert.equal(require('../dist/shop').double(5), 10));\n"
	fix := func(code string) files {
		return files{"shop.js": "exports.double = (n) => " + code + ";\n", "test/new.test.js": added}
	}
	judge(t, files{
		"package.json": manifest, ".gitignore": "dist\n", "shop.js": "exports.double = (n) => n + 2;\n",
		"test/plain.test.js": header + "test('one', () => {});\n", "test/built.test.js": built,
		"test/new.test.js": header + "test('starts', () => {});\n",
	}, map[string]change{
		"a fix":         proven(fix("n * 2"), ""),
		"a harmful one": unproven(fix("n + 5"), "newly_failing"),
	})
}

func TestATestBesideAFileThatNeverBuiltShowsNothing(t *testing.T) {
	const source = "package shop\n\nfunc Double(n int) int { return n + 2 }\n"
	judge(t, files{
		"go.mod": "module shop\n\ngo 1.22\n", "cart/shop.go": source, "old_test.go": goTestFile("", ""),
		"cart/broken_test.go": "package shop\n\nvar n int = \"one\"\n",
	}, map[string]change{"a fix": {Verdict: proof.Environment, Files: files{
		"cart/shop.go":     swap(source, "n + 2", "n * 2"),
		"cart/new_test.go": swap(goTestFile("", "if Double(5) != 10 {\n\t\tt.Fail()\n\t}"), "TestNew", "TestFive"),
	}}})
}
