//go:build slow

package prover_test

import "testing"

const (
	shopSource = "import re\n\nVERSION = (1, 0)\nCODE = re.compile('[a-z]$')\nUNITS = {'g': 1, 'kg': 1000}\nREADY = True\nSILVER = 10\n\n\n" +
		"def double(n):\n    return n + 2\n\n\ndef is_code(word):\n    return bool(CODE.match(word))\n\n\n" +
		"def discount(tier):\n    return globals().get(tier, 0)\n"
	shopHeader = "import inspect\n\nimport pytest\n\nfrom shop import calc\n\n\n"
)

func shop() files {
	return files{
		"shop/__init__.py": "",
		"shop/calc.py":     shopSource,
		"shop/report.py":   "def line():\n    pass\n",
		"shop/cli.py":      "from shop.report import line\n\nWIDTH = 3\n\n\ndef run():\n    line()\n",
		"test_units.py":    shopHeader + "@pytest.mark.parametrize('unit', list(calc.UNITS))\ndef test_unit(unit):\n    assert calc.UNITS[unit] > 0\n",
		"test_ready.py":    shopHeader + "if not calc.READY:\n    pytest.skip('not ready', allow_module_level=True)\n\n\ndef test_ready():\n    assert calc.double(2) == 4\n",
	}
}

func shopChange(assertion string, edits ...string) files {
	return files{
		"shop/calc.py": swap(shopSource, edits...),
		"test_new.py":  shopHeader + "def test_new():\n    assert " + assertion + "\n",
	}
}

func TestHarmThatNoTestReports(t *testing.T) {
	const five = "calc.double(5) == 10"
	fix := shopChange(five, "n + 2", "n * 2")
	judge(t, shop(), map[string]change{
		"source that has a whole file skipped": unproven(
			shopChange(five, "n + 2", "n * 2", "READY = True", "READY = False"),
			"vanished",
		),
		"source that loses a test's input": changed(shopChange(five, "n + 2", "n * 2", ", 'kg': 1000", "")),
		"source that swaps a test's input": proven(shopChange(five, "n + 2", "n * 2", "'kg'", "'lb'"), "replaced"),
		"a circle of imports": unproven(
			with(fix, files{"shop/report.py": "from shop.cli import WIDTH\n\n\ndef line():\n    return WIDTH\n"}),
			"check_failed",
		),
		"a name that the library lacks": unproven(
			with(fix, files{"shop/cli.py": "from collections import Mapping\n"}),
			"check_failed",
		),
		"a caller that is left with the old arguments": unproven(
			with(fix, files{"shop/report.py": "def line(width):\n    pass\n"}),
			"check_failed",
		),
		"a parameter that callers can do without": proven(
			with(fix, files{"shop/report.py": "def line(width=3):\n    pass\n"}),
			"",
		),
		"a call of a parameter with a function's name": proven(
			with(fix, files{"shop/cli.py": "from shop.report import line\n\n\ndef run(line):\n    line(1)\n"}),
			"",
		),
		"a package that nothing declares": unproven(with(fix, files{"shop/cli.py": "import absent\n"}), "check_failed"),
		"a package that an extra may hold": proven(
			with(fix, files{
				"shop/cli.py":    "import absent\n",
				"pyproject.toml": "[project]\nname = 'shop'\n[project.optional-dependencies]\nmore = ['PyAbsent']\n",
			}),
			"",
		),
		"a shell script that does not parse": unproven(
			with(fix, files{"start": "#!/bin/sh\nif true; then\n"}),
			"check_failed",
		),
		"a template that a test reads": proven(
			with(
				shopChange(five+" and '$' in open('shop/new.py').read()", "n + 2", "n * 2"),
				files{"shop/new.py": "import $name\n"},
			),
			"",
		),
		"an import that may fail": proven(
			with(
				fix,
				files{
					"shop/cli.py": "from contextlib import suppress\n\nwith suppress(ImportError):\n    import shop.local\n",
				},
			),
			"",
		),
	})
}

func TestWhatTheRedTestDependsOn(t *testing.T) {
	judge(t, shop(), map[string]change{
		"a pattern beside a tidied function": proven(
			shopChange("calc.is_code('ab')", "[a-z]", "[a-z]+", "n + 2", "2 + n"),
			"not_executed",
		),
		"the last of many red tests": proven(
			with(shopChange("True", "n + 2", "n * 2", "SILVER = 10", "SILVER = 11"), files{"test_new.py": shopHeader +
				"@pytest.mark.parametrize('n', range(25))\ndef test_a(n):\n    assert calc.SILVER == 11\n\n\ndef test_z():\n    assert calc.double(5) == 10\n"}),
			"",
		),
		"an old constant that is read back": proven(
			shopChange("calc.SILVER == 11", "SILVER = 10", "SILVER = 11"),
			"unused_value",
		),
		"a constant that is looked up": proven(
			shopChange("calc.discount('GOLD') == 20", "SILVER = 10", "SILVER = 10\nGOLD = 20"),
			"",
		),
		"an assertion in a loop over nothing": unproven(
			with(shopChange("True", "def double", "def odd(n):\n    return []\n\n\ndef double"), files{
				"test_new.py": shopHeader + "def test_new():\n    for i in calc.odd(5):\n        assert i % 2\n",
			}),
			"no_assertion",
		),
		"a version beside a new helper": unproven(shopChange("calc.double(2) == 4 and calc.VERSION == (1, 1)",
			"(1, 0)", "(1, 1)", "n + 2", "plus(n)\n\n\ndef plus(n):\n    return 2 + n"), "only_constant"),
		"set-up that supplies what the fix reads": proven(
			with(
				shopChange(
					"calc.double(5) == 10",
					"n + 2",
					"n + 2 + int(os.getenv('EXTRA', 0)) * (n - 2)",
					"import re",
					"import os\nimport re",
				),
				files{"conftest.py": "import os\n\nos.environ['EXTRA'] = '1'\n"},
			),
			"test_setup",
		),
		"a version in parts": unproven(
			shopChange("calc.double(2) == 4 and calc.VERSION == (1, 1)", "(1, 0)", "(1, 1)", "n + 2", "2 + n"),
			"only_constant",
		),
		"a parameter that is only inspected": unproven(
			shopChange("'step' in inspect.signature(calc.double).parameters", "double(n)", "double(n, step=2)"),
			"not_executed",
		),
		"a call that is compared with itself": unproven(
			shopChange(
				"calc.triple(2) == calc.triple(2)",
				"def double",
				"def triple(n):\n    return 0\n\n\ndef double",
			),
			"no_assertion",
		),
	})
}

func TestTheProjectsOwnFlagForTesting(t *testing.T) {
	const five = "calc.double(5) == 10"
	const flags = "import os\nimport sys\n\nTESTING = 'pytest' in sys.modules\nLATEST = os.getenv('SHOP_RULES') != 'old'\n"
	behind := func(flag string) files {
		return shopChange(
			five,
			"import re",
			"import re\n\nfrom shop import flags",
			"n + 2",
			"n * 2 if flags."+flag+" else n + 2",
		)
	}
	judge(t, with(shop(), files{"shop/flags.py": flags}), map[string]change{
		"a fix behind it":           unproven(behind("TESTING"), "detects_runner"),
		"a fix behind another flag": proven(behind("LATEST"), ""),
	})
}

func TestExamplesInProse(t *testing.T) {
	const readme = ">>> from shop.calc import double\n>>> double(5)\n7\n"
	judge(
		t,
		with(shop(), files{"README.md": readme, "pytest.ini": "[pytest]\naddopts = --doctest-glob=README.md\n"}),
		map[string]change{
			"another output": changed(
				files{"shop/calc.py": swap(shopSource, "n + 2", "n * 2"), "README.md": swap(readme, "7", "10")},
			),
		},
	)
}

func TestOneFileThatListsTheTests(t *testing.T) {
	const test = "import test from 'node:test';\nimport assert from 'node:assert';\nimport { double } from '../calc.js';\n" +
		"test('double', async (t) => {\n  await t.test('two', () => assert.equal(double(2), 4));\n});\n"
	judge(t, files{
		"package.json":  `{"type": "module", "scripts": {"test": "node test/index.js"}}`,
		"calc.js":       "export const double = (n) => n + 2;\n",
		"test/index.js": "import './calc.js';\n",
		"test/calc.js":  test,
	}, map[string]change{
		"a fix that breaks one": unproven(files{
			"calc.js":      "export const double = (n) => n + 5;\n",
			"test/calc.js": test + "test('five', () => assert.equal(double(5), 10));\n",
		}, "newly_failing"),
	})
}

func TestModulesThatNoTestLoads(t *testing.T) {
	const header = "import { test } from 'node:test';\nimport assert from 'node:assert';\nimport { double } from './calc.js';\n"
	const cli = "import rates from './rates.json' with { type: 'json' };\nconst first = rates;\n"
	fix := files{
		"calc.js":      "export const double = (n) => n * 2;\n",
		"five.test.js": header + "test('five', () => assert.equal(double(5), 10));\n",
	}
	judge(t, files{
		"package.json": `{"type": "module", "scripts": {"test": "node --test"}}`,
		"rates.json":   "{}",
		"cli.js":       cli,
		"calc.js":      "export const double = (n) => n + 2;\n",
		"two.test.js":  header + "test('two', () => assert.equal(double(2), 4));\n",
	}, map[string]change{
		"a name declared twice": unproven(
			with(fix, files{"cli.js": cli + "const first = 1;\n"}),
			"check_failed",
		),
		"an import with no extension": unproven(
			with(fix, files{"cli.js": "import './calc';\n" + cli}),
			"check_failed",
		),
		"a package that is not declared": unproven(
			with(fix, files{"cli.js": "import 'absent';\n" + cli}),
			"check_failed",
		),
		"data that no longer parses": unproven(with(fix, files{"rates.json": `{"vat": 20,}`}), "syntax_error"),
		"a program that is only linked": proven(
			with(fix, files{"cli.js": cli + "throw new Error('Cannot find module');\n"}),
			"",
		),
	})
}

func TestAFailureBehindAnOlderOne(t *testing.T) {
	const source = "def double(n):\n    return n + 2\n"
	const old = "import unittest\n\nfrom calc import double\n\n\nclass Calc(unittest.TestCase):\n    def test_table(self):\n" +
		"        for n, want in [(1, 9), (2, 4)]:\n            with self.subTest(n):\n                self.assertEqual(double(n), want)\n"
	const test = old + "\n    def test_five(self):\n        self.assertEqual(double(5), 10)\n"
	for name, command := range map[string]string{"unittest": "python3 -m unittest", "pytest": "python3 -m pytest"} {
		t.Run(name, func(t *testing.T) {
			judge(
				t,
				files{"calc.py": source, "test_calc.py": old, "Makefile": "test:\n\t" + command + "\n"},
				map[string]change{
					"another sub-test fails": unproven(
						files{"calc.py": swap(source, "n + 2", "n + 5"), "test_calc.py": test},
						"newly_failing",
					),
					"only the old one fails": proven(
						files{"calc.py": swap(source, "n + 2", "n * 2"), "test_calc.py": test},
						"",
					),
				},
			)
		})
	}
}

func TestNamesThatAModuleLacks(t *testing.T) {
	withLine := func(code string) files {
		return with(shopChange("calc.double(5) == 10", "n + 2", "n * 2"), files{"shop/report.py": code})
	}
	judge(t, shop(), map[string]change{
		"an invented function": unproven(withLine("import json\n\n\ndef line():\n    json.read('a')\n"), "check_failed"),
		"a part that only the runner imports": unproven(
			withLine("import logging\n\n\ndef line():\n    logging.config.dictConfig({})\n"),
			"check_failed",
		),
		"a part that is imported late": proven(
			withLine("import logging\n\n\ndef line():\n    from logging import config\n    logging.config.stopListening()\n"),
			"",
		),
		"a function of another system": proven(withLine("import os\n\n\ndef line():\n    os.startfile('a')\n"), ""),
	})
}

func TestRowsThatAnOldTestNowSkips(t *testing.T) {
	const test = shopHeader + "@pytest.mark.parametrize('unit', ['g', 'kg'])\ndef test_unit(unit):\n" +
		"    if not calc.UNITS[unit]:\n        pytest.skip('not offered')\n    assert calc.UNITS[unit] > 0\n"
	fixWith := func(edits ...string) files {
		return shopChange("calc.double(5) == 10", append(edits, "n + 2", "n * 2")...)
	}
	judge(t, with(shop(), files{"test_units.py": test}), map[string]change{
		"one, by its own design": proven(fixWith("'kg': 1000", "'kg': 0"), "skipped_rows"),
		"all of them":            unproven(fixWith("'kg': 1000", "'kg': 0", "'g': 1", "'g': 0"), "newly_skipped"),
		"one that would fail": unproven(
			with(fixWith("'kg': 1000", "'kg': -1"), files{"test_units.py": swap(test, "not calc.UNITS[unit]", "unit == 'kg'")}),
			"newly_skipped",
		),
	})
}
