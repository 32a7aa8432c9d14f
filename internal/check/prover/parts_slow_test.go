//go:build slow

package prover_test

import "testing"

func TestDataThatOnlyTestsName(t *testing.T) {
	const reader = shopHeader + "def test_zero():\n    assert calc.double(0) == int(open('shop/zero.num').read())\n"
	fix := shopChange("calc.double(5) == 10", "n + 2", "n * 2")
	judge(t, with(shop(), files{"shop/zero.num": "2\n", "test_zero.py": reader}), map[string]change{
		"edited to suit the new code": changed(with(fix, files{"shop/zero.num": "0\n"})),
		"only laid out anew": proven(
			with(shopChange("calc.double(5) == 10", "n + 2", "n * 2 or 2"), files{"shop/zero.num": " 2\n"}), "",
		),
	})
}

func TestAProjectThatMakesNothingButData(t *testing.T) {
	const header = "import json\n\nRATES = json.load(open('tables/rates.json'))\n\n\n"
	base := files{
		"tables/rates.json": `{"tea": 7, "wine": 7}`,
		"test_old.py":       header + "def test_tea():\n    assert RATES['tea'] == 7\n",
	}
	judge(t, base, map[string]change{
		"a mended entry": proven(files{
			"tables/rates.json": `{"tea": 7, "wine": 19}`,
			"test_new.py":       header + "def test_wine():\n    assert RATES['wine'] == 19\n",
		}, ""),
	})
}

func TestAnOldTestThatWantsASampleOfEachEntry(t *testing.T) {
	const header = "import os\nfrom shop import KINDS, is_known\n\n\n"
	const source = "KINDS = ['a']\n\n\ndef is_known(kind):\n    return kind in KINDS\n"
	base := files{
		"shop.py": source, "testdata/a": "",
		"test_old.py": header + "def test_samples():\n    assert sorted(os.listdir('testdata')) == KINDS\n",
	}
	fix := files{
		"shop.py":     swap(source, "['a']", "['a', 'b']"),
		"test_new.py": header + "def test_b():\n    assert is_known('b')\n",
	}
	const patch = "import os\nimport shop\n\nos.listdir = lambda folder, old=os.listdir: " +
		"shop.KINDS if folder == 'testdata' else old(folder)\n"
	judge(t, base, map[string]change{
		"with the sample":        changed(with(fix, files{"testdata/b": ""})),
		"with a patch in set-up": unproven(with(fix, files{"conftest.py": patch}), "hidden"),
	})
}

func TestANameThatWasMissing(t *testing.T) {
	const source = "class Till:\n    def summ(self, prices):\n        return sum(prices)\n"
	test := func(call string) string {
		return "import shop\n\n\ndef test_new():\n    assert shop." + call + "([1, 2]) == 3\n"
	}
	base := files{"shop.py": source, "README.md": "Call `Till().total(prices)`.\n", "test_old.py": "def test_old():\n    pass\n"}
	judge(t, base, map[string]change{
		"the manual shows it": proven(files{"shop.py": swap(source, "summ", "total"), "test_new.py": test("Till().total")}, ""),
		"a method and its parameter are renamed": unproven(files{
			"shop.py":     "class Till:\n    def add(self, costs):\n        return sum(costs)\n",
			"test_new.py": test("Till().add"),
		}, "no_assertion"),
		"a class is renamed": unproven(
			files{"shop.py": swap(source, "Till", "Desk"), "test_new.py": test("Desk().summ")}, "no_assertion",
		),
	})
}

func TestRustModulesGoByTheirDeclarations(t *testing.T) {
	const library = "pub mod test;\n#[cfg(test)]\nmod sample;\n\npub fn half(n: u8) -> u8 {\n    n / 2\n}\n\n" +
		"#[test]\nfn old() {\n    assert_eq!(half(sample::even()), 1);\n}\n"
	base := files{
		"Cargo.toml": "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n", "src/lib.rs": library,
		"src/test.rs":   "pub fn score() -> u8 {\n    0\n}\n",
		"src/sample.rs": "pub fn even() -> u8 {\n    2\n}\n",
	}
	judge(t, base, map[string]change{
		"a public module named test": proven(files{
			"src/test.rs":  "pub fn score() -> u8 {\n    1\n}\n",
			"tests/new.rs": "#[test]\nfn new() {\n    assert_eq!(shop::test::score(), 1);\n}\n",
		}, ""),
		"a module that only tests get": notRed(files{
			"src/sample.rs": "pub fn even() -> u8 {\n    3\n}\n",
			"src/lib.rs":    library + "\n#[test]\nfn new() {\n    assert_eq!(sample::even(), 3);\n}\n",
		}),
		"a check that a release leaves out": unproven(files{
			"src/lib.rs":   swap(library, "n / 2", "debug_assert!(n != 1);\n    n / 2"),
			"tests/new.rs": "#[test]\n#[should_panic]\nfn new() {\n    shop::half(1);\n}\n",
		}, "detects_runner"),
	})
}

func TestAVariableThatConcurrentTestsShare(t *testing.T) {
	const source = "package shop\n\nvar last int\n\nfunc Double(n int) int {\n\treturn n + 2\n}\n"
	const both = "done := make(chan int)\n\tgo func() { done <- Double(1) }()\n\tDouble(2)\n\t<-done"
	base := files{
		"go.mod": "module shop\n\ngo 1.22\n", "shop.go": source,
		"old_test.go": swap(goTestFile("", both), "TestNew", "TestOld"),
	}
	judge(t, base, map[string]change{
		"written without a lock": unproven(files{
			"shop.go":     swap(source, "return n + 2", "last = n\n\treturn n * 2"),
			"new_test.go": goTestFile("", "if Double(5) != 10 {\n\t\tt.Fail()\n\t}"),
		}, "check_failed"),
	})
}

func TestALabelCannotBeTranslatedWhereNothingInstallsGettext(t *testing.T) {
	const words = "def word():\n    return ''\n"
	base := files{"words.py": words, "test_old.py": "def test_old():\n    pass\n"}
	judge(t, base, map[string]change{
		"an undefined name": unproven(files{
			"words.py":    swap(words, "''", "'Paid'") + "\n\ndef label():\n    return _('Paid')\n",
			"test_new.py": "from words import word\n\n\ndef test_new():\n    assert word() == 'Paid'\n",
		}, "lint_bug"),
	})
}

func TestModulesThatTheProgramPreparesFor(t *testing.T) {
	const install = "import gettext\n\ngettext.install('shop')\n"
	const test = "const {test} = require('node:test')\ntest('works', () => require('assert').equal(require('price')(), N))\n"
	base := files{
		"main.py": install, "conftest.py": install, "shop/__init__.py": "", "shop/words.py": "def word():\n    return ''\n",
		"test_old.py":          "def test_old():\n    pass\n",
		"website/package.json": `{"private": true, "scripts": {"test": "NODE_PATH=src node --test", "start": "NODE_PATH=src node ."}}`,
		"website/src/price.js": "module.exports = () => 1\n", "website/src/two.js": "module.exports = 2\n",
		"website/old.test.js": "require('node:test')('old', () => {})\n",
	}
	judge(t, base, map[string]change{
		"a translated label": proven(files{
			"shop/words.py": "PAID = _('Paid')\n\n\ndef word():\n    return PAID\n",
			"test_new.py":   "from shop.words import word\n\n\ndef test_new():\n    assert word() == 'Paid'\n",
		}, ""),
		"a module on the search path": proven(files{
			"website/src/price.js": "const two = require('two')\nmodule.exports = () => two\n",
			"website/new.test.js":  swap(test, ", N", ", 2"),
		}, ""),
	})
}

func TestADependencyThatTheProductLacked(t *testing.T) {
	const manifest = "[project]\nname = 'shop'\nversion = '1'\ndependencies = []\n\n[tool.setuptools]\npy-modules = ['shop']\n"
	base := files{
		"pyproject.toml": manifest, "test_old.py": "def test_old():\n    pass\n",
		"shop.py": "def spell(n):\n    import inflection\n\n    return inflection.ordinalize(n)\n",
	}
	judgeInstalled(t, base, map[string]change{
		"the test imports it too": proven(files{
			"pyproject.toml": swap(manifest, "[]", "['inflection']"),
			"test_new.py":    "import inflection\nimport shop\n\n\ndef test_new():\n    assert shop.spell(1) == '1' + inflection.ordinal(1)\n",
		}, ""),
	})
}

func TestTestSettingsAmongThoseOfTheBuild(t *testing.T) {
	test := func(assertion string) string {
		return "import {test, expect} from 'vitest'\nimport {limit} from './shop.js'\ntest('works', () => " + assertion + ")\n"
	}
	base := files{
		"package.json":   `{"private": true, "type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "2.1.9"}}`,
		"vite.config.js": "export default {test: {}}\n", "shop.js": "export const limit = () => process.env.LIMIT\n",
		"old.test.js": test("expect(limit).toBeDefined()"),
	}
	judgeInstalled(t, base, map[string]change{
		"they are no fix": notRed(files{
			"vite.config.js": "export default {test: {env: {LIMIT: '3'}}}\n", "new.test.js": test("expect(limit()).toBe('3')"),
		}),
	})
}
