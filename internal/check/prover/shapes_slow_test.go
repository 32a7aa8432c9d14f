//go:build slow

package prover_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestTheOtherTargetsOfAProjectWithoutWorkflows(t *testing.T) {
	const five = "calc.double(5) == 10"
	judge(t, with(shop(), files{
		"Makefile":  "test:\n\tpython3 -m pytest\n\ndoctest:\n\tpython3 -m doctest README.md\n",
		"README.md": "    >>> from shop.calc import double\n    >>> double(-2)\n    0\n",
	}), map[string]change{
		"an example that breaks": unproven(shopChange(five, "n + 2", "n * 2"), "check_failed"),
		"one that holds":         proven(shopChange(five, "n + 2", "max(n, 0) * 2"), ""),
	})
}

func TestAStepInAnotherLanguage(t *testing.T) {
	const five = "calc.double(5) == 10"
	const step = "      - shell: python3 {0}\n        run: |\n          from shop.calc import double\n" +
		"          assert str(double(2)) == '4'\n"
	judge(t, with(shop(), files{workflowFile: workflow("python3 -m pytest") + step}), map[string]change{
		"one that fails":  unproven(shopChange(five, "n + 2", "n * 2.0"), "check_failed"),
		"one that passes": proven(shopChange(five, "n + 2", "n * 2"), ""),
	})
}

func TestWhatAPackageStarts(t *testing.T) {
	const manifest = `{"bin": "cli.js", "scripts": {"test": "node --test", "start": "node main.js"}}`
	const program = "console.log(require('./calc').double(2));\n"
	moved := with(nodeFix(), files{"main.js": sandboxtest.Deleted, "app.js": program})
	judge(t, with(nodeShop(manifest), files{
		"main.js": program, "cli.js": "#!/usr/bin/env node\n" + program,
	}), map[string]change{
		"a program that has moved": unproven(moved, "check_failed"),
		"a script that follows it": proven(with(moved, files{"package.json": swap(manifest, "main.js", "app.js")}), ""),
		"a command without #!":     unproven(with(nodeFix(), files{"cli.js": program}), "check_failed"),
	})
}

func TestAScriptThatRunsBeforeThePacking(t *testing.T) {
	judge(t, with(nodeShop(`{"scripts": {"test": "node --test", "prepack": "node list.js"}}`), files{
		"list.js": "require('./units').join();\n", "units.js": "module.exports = ['kg'];\n",
	}), map[string]change{
		"it crashes": unproven(with(nodeFix(), files{"units.js": "module.exports = new Set(['kg']);\n"}), "check_failed"),
		"it passes":  proven(nodeFix(), ""),
	})
}

func TestAMemberOfAWorkspaceAsItIsPublished(t *testing.T) {
	const manifest = `{"name": "calc", "version": "1.0.0", "main": "calc.js", "files": ["calc.js", "lib"],
		"scripts": {"test": "node --test"}}`
	inMember := func(own files) files {
		moved := files{}
		for name, content := range own {
			moved["packages/calc/"+name] = content
		}
		return moved
	}
	importing := func(module string) files {
		source := "const two = require('./" + module + "');\nexports.double = (n) => n * two;\n"
		return inMember(with(nodeFix(), files{"calc.js": source, module: "module.exports = 2;\n"}))
	}
	root := files{"package.json": `{"private": true, "workspaces": ["packages/*"]}`}
	judge(t, with(inMember(nodeShop(manifest)), root), map[string]change{
		"a file that is listed": proven(importing("lib/two.js"), ""),
		"one that is not":       unproven(importing("two.js"), "check_failed"),
	})
}

func TestAssertionsInCallbacks(t *testing.T) {
	const source = "exports.double = (n) => n + 2;\nexports.pay = async (card) => card.number;\n"
	const test = "test('pay', () => require('../calc').pay(null).catch((error) => {\n" +
		"  assert.equal(error.message, 'no card');\n}));\n"
	const readsText = "test('text', () => {\n  double(1);\n  assert.match(`${double}`, /Math.abs/);\n});\n"
	fix := func(test string, edits ...string) files {
		return files{"calc.js": swap(source, edits...), "test/new.test.js": nodeHeader + test}
	}
	judge(t, with(nodeShop(`{"scripts": {"test": "node --test"}}`), files{"calc.js": source}), map[string]change{
		"one that is called": proven(fix(test, "card.number", "card?.number ?? Promise.reject(Error('no card'))"), ""),
		"one that is not":    unproven(fix(test, "card.number", "card?.number"), "any_value"),
		"one that has to fail": proven(
			fix("test('other', () => {\n  assert.throws(() => assert.equal(double(5), 7));\n});\n", "n + 2", "n * 2"),
			"",
		),
		"a function as text": unproven(fix(readsText, "n + 2", "{ Math.abs(n); return n + 2; }"), "reads_source"),
	})
}

func TestTemplatesOfAGenerator(t *testing.T) {
	const generator = "const fs = require('fs');\nconst folder = require('path').join(__dirname, 'skeleton');\n" +
		"exports.make = (name) => fs.readFileSync(`${folder}/${name}`, 'utf8').replace('PORT', 80);\n"
	fix := func(name, content string) files {
		test := "test('port', () => assert.match(require('../make').make('" + name + "'), /80/));\n"
		return files{"skeleton/" + name: content, "test/new.test.js": nodeHeader + test}
	}
	judge(t, with(nodeShop(`{"scripts": {"test": "node --test test/*.js"}}`), files{
		"make.js": generator, "skeleton/settings.js": "exports.port = '3';\n", "skeleton/tests/probe.yml": "port: 3\n",
	}), map[string]change{
		"one that is code":         proven(fix("settings.js", "exports.port = 'PORT';\n"), ""),
		"one in a folder of tests": proven(fix("tests/probe.yml", "port: PORT\n"), ""),
	})
}

func TestAnAutomaticFixtureThatNamesTheFixedFunction(t *testing.T) {
	const source = "import functools\nimport os\n\n\n@functools.cache\ndef editor():\n    return 'vi'\n"
	const fixture = "import pytest\n\nfrom shop import config\n\n\n@pytest.fixture(autouse=True)\ndef clean(monkeypatch):\n" +
		"    monkeypatch.setenv('EDITOR', 'nano')\n    config.editor.cache_clear()\n"
	judge(t, with(shop(), files{"shop/config.py": source}), map[string]change{
		"it only prepares": proven(files{
			"shop/config.py": swap(source, "'vi'", "os.environ.get('EDITOR', 'vi')"), "conftest.py": fixture,
			"test_new.py": "from shop import config\n\n\ndef test_new():\n    assert config.editor() == 'nano'\n",
		}, ""),
	})
}

func TestRustThatOnlySomeBuildsHave(t *testing.T) {
	const manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n\n[features]\nrefunds = []\n"
	const library = `#[cfg(test)]
fn twice(n: i32) -> i32 { n * 2 }
pub fn double(n: i32) -> i32 { n + 2 }
#[test]
fn two() { assert_eq!(double(2), twice(2)); }
`
	const refund = "#![cfg(feature = \"refunds\")]\n#[test]\nfn refund() { assert!(shop::double(-5) < 0); }\n"
	fix := func(edits ...string) files {
		return files{"src/lib.rs": swap(library, edits...) + "#[test]\nfn five() { assert_eq!(double(5), 10); }\n"}
	}
	judge(t, files{
		"Cargo.toml": manifest, "src/lib.rs": library, "tests/refund.rs": refund, ".gitignore": "target\nCargo.lock\n",
	}, map[string]change{
		"a helper of the tests becomes source": proven(fix("#[cfg(test)]\n", "", "n + 2", "twice(n)"), ""),
		"an old test behind a feature fails":   unproven(fix("n + 2", "n.max(0) * 2"), "check_failed"),
	})
}

func TestPythonWhoseNamesDependOnTheirScope(t *testing.T) {
	const source = "CURRENCY = 'USD'\n\n\ndef set_currency(name):\n    CURRENCY = name\n"
	const test = "from shop import money\n\n\ndef test_new():\n    money.set_currency('EUR')\n    assert money.CURRENCY == 'EUR'\n"
	fix := files{"shop/money.py": swap(source, "    CURRENCY", "    global CURRENCY\n    CURRENCY"), "test_new.py": test}
	judge(t, with(shop(), files{"shop/money.py": source}), map[string]change{
		"a missing global": proven(fix, ""),
		"a test that a later one hides": unproven(
			with(fix, files{"test_new.py": swap(test, "def test_new", "def test_new():\n    assert False\n\n\ndef test_new")}),
			"lint_bug",
		),
	})
}

func TestACommandThatNowNeedsAnArgument(t *testing.T) {
	const test = "from shop.cli import run\n\n\ndef test_new():\n    assert run(['a']) == 1\n"
	fix := func(parameter string) files {
		return files{"shop/cli.py": "def run(" + parameter + "):\n    return len(argv)\n", "test_new.py": test}
	}
	const project = "[project]\nname = 'shop'\n\n[project.scripts]\nshop = 'shop.cli:run'\n"
	judge(t, with(shop(), files{"pyproject.toml": project}), map[string]change{
		"a required one":  unproven(fix("argv"), "check_failed"),
		"an optional one": proven(fix("argv=()"), ""),
	})
}

func TestGoTestsOfOtherShapes(t *testing.T) {
	const source = "package calc\n\ntype Hall struct{ seats []int }\n\n" +
		"func (h *Hall) Book(n int) error { h.seats = append(h.seats, n); return nil }\n\n" +
		"func Half(n int) (int, error) { return n, nil }\n"
	const set = "package calc\n\nimport \"errors\"\n\nvar ErrTaken = errors.New(\"taken\")\n\ntype Hall struct{ seats [9]bool }\n\n" +
		"func (h *Hall) Book(n int) error {\n\tif h.seats[n] {\n\t\treturn ErrTaken\n\t}\n\th.seats[n] = true\n\treturn nil\n}\n\n" +
		"func Half(n int) (int, error) { return n, nil }\n"
	const suite = "package halftest\n\nimport \"testing\"\n\nfunc Run(t *testing.T, half func(int) (int, error)) {\n" +
		"\tt.Run(\"zero\", func(t *testing.T) { half(0) })\n}\n"
	const row = "\tt.Run(\"four\", func(t *testing.T) {\n\t\tif got, _ := half(4); got != 2 {\n\t\t\tt.Error(got)\n\t\t}\n\t})\n"
	const refuses = "package calc\n\nimport \"errors\"\n\nfunc Third(n int) (int, error) { return 0, errors.New(\"odd\") }\n"
	judge(t, files{
		"go.mod": "module example.com/calc\n\ngo 1.22\n", "calc.go": source, "third.go": refuses, "halftest/suite.go": suite,
		"old_test.go": goHeader + "import \"example.com/calc/halftest\"\n\nfunc TestHalf(t *testing.T) { halftest.Run(t, Half) }\n",
	}, map[string]change{
		"a new error beside a new type of field": proven(
			with(goTest("var h Hall\n\th.Book(1)\n\t"+goExpects("h.Book(1)", "ErrTaken")), files{"calc.go": set}),
			"",
		),
		"a case in a suite that the library offers": proven(files{
			"calc.go": swap(source, "return n,", "return n / 2,"), "halftest/suite.go": swap(suite, "})\n}", "})\n"+row+"}"),
		}, ""),
		"a comparison that only counts with an error": unproven(with(
			goTest("if got, err := Third(6); err != nil && got != 2 {\n\t\tt.Error(got)\n\t}"),
			files{"third.go": "package calc\n\nfunc Third(n int) (int, error) { return n, nil }\n"},
		), "any_value"),
	})
}

func TestRustTestsOfOtherShapes(t *testing.T) {
	const manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n"
	const library = "/// Doubles.\n///\n///     assert_eq!(shop::double(2), 4);\npub fn double(n: i32) -> i32 { n + 2 }\n"
	const panics = "#[test]\n#[should_panic(expected = \"negative\")]\nfn refuses() { assert_eq!(shop::double(-1), 1); }\n"
	judge(t, files{"Cargo.toml": manifest, "src/lib.rs": library, ".gitignore": "target\nCargo.lock\n"}, map[string]change{
		"an indented example": proven(
			files{"src/lib.rs": swap(library, "4);\n", "4);\n///     assert_eq!(shop::double(5), 10);\n", "n + 2", "n * 2")},
			"",
		),
		"a comparison that is never reached, by design": proven(
			files{"src/lib.rs": swap(library, "n + 2", "assert!(n >= 0, \"negative\"); n + 2"), "tests/new.rs": panics},
			"",
		),
	})
}

func TestJavaScriptOfOtherShapes(t *testing.T) {
	const manifest = `{"exports": {"./schemas/*": "./schemas/*"}, "scripts": {"test": "node --test"}}`
	const rows = "for (const verb of require('../verbs')) test(verb, () => assert.ok(verb));\n"
	fix := func(test string, changed files) files {
		return with(changed, files{"test/new.test.js": nodeHeader + "test('new', () => {\n  " + test + "\n});\n"})
	}
	judge(t, with(nodeShop(manifest), files{
		"schemas/address.json": `{"lines": 1}`, "context.js": "module.exports = {};\n",
		"verbs.js": "module.exports = ['GET', 'DEL'];\n", "test/verbs.test.js": nodeHeader + rows + "// no DELETE\n",
	}), map[string]change{
		"data under a wildcard": proven(
			fix("assert.equal(require('../schemas/address.json').lines, 2);", files{"schemas/address.json": `{"lines": 2}`}),
			"",
		),
		"an input with an import": proven(
			fix("assert.equal(double(`\nimport 'a'`.length), 22);", files{"calc.js": nodeFix()["calc.js"]}),
			"",
		),
		"an entry that gets a longer name": proven(
			fix("assert.equal(require('../verbs')[1], 'DELETE');", files{"verbs.js": "module.exports = ['GET', 'DELETE'];\n"}),
			"replaced",
		),
		"a module that is filled later": proven(fix("require('../context').times = 2;\n  assert.equal(double(5), 10);", files{
			"calc.js": "exports.double = (n) => { const { times } = require('./context'); return n * (times ?? 2); };\n",
		}), ""),
	})
}

func TestPythonFixesOfOtherShapes(t *testing.T) {
	const many = "\n    def many(self, keys):\n        return [self.get(key) for key in keys]\n"
	const store = "class Store:\n    def get(self, key):\n        return key * 2\n"
	const memory = "\n\nclass Memory(Store):\n    size = 1\n"
	const scale = "def scale():\n    \"\"\"\n    >>> scale()\n\n    :param int factor:\n    \"\"\"\n\n\n" +
		"def kind():\n    return scale.__doc__.split(':param ')[1].split()[0]\n"
	const load = "def load(file):\n    return open(file).read().split(',')\n"
	asserting := func(module, assertion string, changed files) files {
		test := "from shop import " + module + "\n\n\ndef test_new():\n    assert " + assertion + "\n"
		return with(changed, files{"test_new.py": test})
	}
	judge(t, with(shop(), files{
		"shop/store.py": store + memory + many, "shop/scale.py": scale, "shop/rules.py": load, "default.rules": "a ,b",
	}), map[string]change{
		"a method that moves up to its base class": proven(
			asserting("store", "store.Store().many([1]) == [2]", files{"shop/store.py": store + many + memory}),
			"",
		),
		"a class that is only renamed": unproven(asserting("store", "store.Cache().many([1]) == [2]", files{
			"shop/store.py": store + swap(memory, "Memory", "Cache") + many,
		}), "no_assertion"),
		"a docstring below its example": proven(
			asserting("scale", "scale.kind() == 'float'", files{"shop/scale.py": swap(scale, "int", "float")}),
			"",
		),
		"data and its reader, of which either would do": proven(asserting("rules", "rules.load('default.rules')[0] == 'a'", files{
			"default.rules": "a,b", "shop/rules.py": swap(load, ".split", ".replace(' ', '').split"),
		}), ""),
	})
}
