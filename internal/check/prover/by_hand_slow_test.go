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
