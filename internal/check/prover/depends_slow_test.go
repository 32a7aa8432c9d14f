//go:build slow

package prover_test

import "testing"

func TestWhatAPythonTestReallyShows(t *testing.T) {
	const timer = "import threading\n\n\ndef later(done):\n    thread = threading.Thread(target=run, args=[done])\n" +
		"    thread.start()\n    thread.join(0.5)\n\n\ndef run(done):\n    done.append(1)\n"
	const fault = "class Fault(Exception):\n    def words(self):\n        return getattr(self, 'code', '')\n"
	const level = "class Level(int):\n    def __new__(cls, n):\n        return super().__new__(cls, min(n, 9))\n"
	const version = "import pathlib\n\nNOW = pathlib.Path(__file__).with_name('VERSION').read_text()\n"
	base := with(shop(), files{
		"shop/timer.py": timer, "shop/fault.py": fault, "shop/level.py": level, "shop/about.py": version, "shop/VERSION": "1.0",
		"shop/windows.py": "",
		"tool.py":         "import json\n",
	})
	untested := files{"shop/calc.py": swap(shopSource, "n + 2", "n * n")}
	fix := shopChange("calc.double(5) == 10", "n + 2", "n * 2")
	judge(t, base, map[string]change{
		"a function that another thread runs": proven(with(
			pythonTest("from shop.timer import later\n    done = []\n    later(done)\n    assert done == []"),
			files{"shop/timer.py": swap(timer, "done.append(1)", "done.clear()")},
		), ""),
		"an attribute's new default": proven(with(
			pythonTest("from shop.fault import Fault\n    assert Fault().code is None\n    assert not Fault().words()"),
			files{"shop/fault.py": swap(fault, "    def", "    code = None\n\n    def", "getattr(self, 'code', '')", "self.code")},
		), ""),
		"the top of a range": proven(with(untested, pythonTest("from shop.level import Level\n    assert calc.double(3) == Level(9)")), ""),
		"a version in a file of its own": unproven(
			with(untested, pythonTest("from shop import about\n    assert about.NOW == '1.1'"), files{"shop/VERSION": "1.1"}),
			"not_executed",
		),
		"a file's existence beside a call": unproven(with(
			untested,
			pythonTest("import os\n    assert os.path.exists('shop/up.sql')\n    assert calc.double(2) == 4"),
			files{"shop/up.sql": "select 1;\n"},
		), "not_loaded"),
		"a docstring beside an untested change": unproven(
			shopChange("calc.double.__doc__ == 'Doubles.'", "return n + 2", "'Doubles.'\n    return n * n"),
			"not_executed",
		),
		"all of nothing": unproven(
			shopChange("all(n == 10 for n in calc.double(5))", "n + 2", "4 if n == 2 else []"),
			"any_value",
		),
		"a flag on sys": unproven(with(
			shopChange("calc.double(5) == 10", "import re", "import re\nimport sys", "n + 2", "n * 2 if hasattr(sys, '_in_test') else n + 2"),
			files{"conftest.py": "import sys\n\nsys._in_test = True\n"},
		), "detects_runner"),
		"a script that imports a lost name": unproven(with(fix, files{"tool.py": "from json import absent\n"}), "check_failed"),
		"a wrong call in a module for Windows": unproven(
			with(fix, files{"shop/windows.py": "import winreg\n\nfrom shop.calc import double\n\n\ndef go():\n    double()\n"}),
			"check_failed",
		),
		"a module for Windows": proven(with(fix, files{"shop/windows.py": "from subprocess import STARTUPINFO\n"}), ""),
	})
}

func TestSubTestsThatSkip(t *testing.T) {
	const header = "import unittest\n\nfrom calc import twice\n\n\nclass Twice(unittest.TestCase):\n"
	const test = header + "    def test_new(self):\n        for n in (5, 7):\n            with self.subTest(n):\n" +
		"                if twice(n) is None:\n                    self.skipTest('none')\n" +
		"                self.assertEqual(twice(n), n + n)\n"
	base := files{
		"Makefile": "test:\n\tpython3 -m unittest\n", "calc.py": addsTwo,
		"test_old.py": header + "    def test_old(self):\n        self.assertEqual(twice(2), 4)\n",
	}
	below := func(limit string) files {
		return files{"test_new.py": test, "calc.py": swap(doubles, "n * 2", "n * 2 if n < "+limit+" else None")}
	}
	judge(t, base, map[string]change{"one of them": proven(below("6"), ""), "all of them": notRed(below("3"))})
}

func TestWhatAScriptsTestReallyShows(t *testing.T) {
	const rows = "module.exports = [{n: 1, want: 16}];\n"
	const table = scriptHeader + "it('rows', () => require('./calc.cases.js').forEach((row) => assert.equal(calc.tax(row.n), row.want)));\n"
	const command = "exports.run = async () => {\n  const { first } = await import('./calc.js');\n  return first([]);\n};\n"
	base := with(scriptShop(), files{
		"calc.cases.js": rows, "rows.test.js": table, "command.js": command,
		"bot.js": "require('./local.json');\n", "greet.js": "\n",
	})
	fix := scriptChange("assert.equal(calc.isValid('1'), true);", `\.\d*`, `\.?\d*`)
	judge(t, base, map[string]change{
		"a function named like an assertion": proven(scriptChange(
			"const equal = calc.first;\n    const none = [];\n    assert.ok(!equal(none, none));", "all[0].name", "all[0]?.name",
		), ""),
		"a key named like a runner's word": proven(scriptChange(
			"assert.equal(calc.first({ spec: 1 }), 1);", "all[0].name", "{ return process.env.FIRST || all['spec']; }",
		), ""),
		"an edited row in a module of cases": changed(with(
			scriptChange("assert.equal(calc.tax(0), 1);", "n * rates.vat", "n * rates.vat + 1"),
			files{"calc.cases.js": swap(rows, "16", "17")},
		)),
		"a name that is imported later": unproven(
			with(fix, files{"calc.js": swap(fix["calc.js"], "exports.first", "exports.head")}),
			"missing_import",
		),
		"settings that each user writes": proven(with(fix, files{"greet.js": "require('./local.json');\n"}), ""),
	})
}

func TestARejectionThatNoTestCatches(t *testing.T) {
	const header = "import {test, expect} from 'vitest'\nimport {once} from './shop.js'\n"
	const source = "export function once(promise) {\n  promise.finally(() => {})\n  return promise\n}\n"
	base := files{
		"package.json": `{"private": true, "type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "2.1.9"}}`,
		"shop.js":      source, "old.test.js": header + "test('old', () => expect(once).toBeDefined())\n",
	}
	judgeInstalled(t, base, map[string]change{"it is mended": proven(files{
		"shop.js": swap(source, "promise.finally(() => {})\n  return promise", "return promise.finally(() => {})"),
		"new.test.js": header + "test('new', async () => {\n  await expect(once(Promise.reject(new Error('down')))).rejects.toThrow()\n" +
			"  await new Promise((resolve) => setImmediate(resolve))\n})\n",
	}, "")})
}

func TestATemplateThatPassesItsCommentsOn(t *testing.T) {
	const source = "package shop\n\nimport _ \"embed\"\n\n//go:embed page.yml\nvar page string\n\nfunc Render(string) string { return page }\n"
	base := files{
		"go.mod": "module shop\n\ngo 1.22\n", "kit/shop.go": source, "kit/page.yml": "a: 1\n",
		"kit/old_test.go": swap(goTestFile("", `Render("")`), "TestNew", "TestOld"),
	}
	failsIf := func(condition string) string {
		return goTestFile("\t\"strings\"\n", "if "+condition+" {\n\t\tt.Fail()\n\t}")
	}
	judge(t, base, map[string]change{
		"it gains a line": proven(files{
			"kit/page.yml": "a: 1\nb: 2\n", "kit/new_test.go": failsIf(`!strings.Contains(Render("page.yml"), "b: 2")`),
		}, ""),
		"it loses one": proven(files{"kit/page.yml": "{}\n", "kit/new_test.go": failsIf(`strings.Contains(Render(""), "a: 1")`)}, ""),
	})
}

func TestASignatureThatOnlyATypeCheckShows(t *testing.T) {
	const source = "export function first<T>(all: T[]): unknown {\n  return all[0];\n}\n"
	base := files{
		"package.json":  `{"private": true, "scripts": {"test": "tsc && node --test"}, "devDependencies": {"typescript": "5.6.3"}}`,
		"tsconfig.json": `{"compilerOptions": {"strict": true, "noEmit": true, "types": []}}`,
		"shop.ts":       source, "old.test.js": "require('node:test')('old', () => {});\n",
	}
	judgeInstalled(t, base, map[string]change{"with a cast in its body": proven(files{
		"shop.ts":        swap(source, "unknown", "NonNullable<T>", "all[0]", "all[0] as NonNullable<T>"),
		"shop.test-d.ts": "import { first } from './shop';\n\nexport const one: number = first([1, null]);\n",
	}, "not_executed")})
}

func TestAPlainScriptThatEndsEarly(t *testing.T) {
	const source = "exports.count = (all) => new Promise((resolve) => {\n  if (!all.length) resolve();\n" +
		"  if (all.length) resolve(all.length);\n});\n"
	const script = "const assert = require('node:assert');\nconst { count } = require('./cart.js');\n\n" +
		"async function main() {\n  assert.strictEqual(await count([1]), 1);\n}\n\nmain();\n"
	base := files{"package.json": `{"scripts": {"test": "node --test"}}`, "cart.js": source, "cart.test.js": script}
	edited := func(from, to string) files {
		return files{"cart.js": swap(source, from, to), "cart.test.js": swap(script, "1);\n", "1);\n  assert.strictEqual(await count([]), 0);\n")}
	}
	judge(t, base, map[string]change{
		"the promise is kept":       proven(edited("resolve();", "resolve(0);"), ""),
		"the promise never settles": unproven(edited("  if (!all.length) resolve();\n", ""), "any_value"),
	})
}

func TestAnEqualMethodInGo(t *testing.T) {
	const source = "package shop\n\ntype Sum int\n\nfunc (s Sum) Equal(o Sum) bool {\n\treturn s == o\n}\n\n" +
		"func Half(s Sum) Sum { return s / 2 }\n"
	test := goTestFile("", "if got := Half(101); !got.Equal(51) {\n\t\tt.Error(got)\n\t}")
	base := files{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": source, "old_test.go": swap(goTestFile("", "Half(2)"), "TestNew", "TestOld")}
	judge(t, base, map[string]change{
		"it is exact":       proven(files{"shop.go": swap(source, "s / 2", "(s + 1) / 2"), "new_test.go": test}, ""),
		"it accepts others": unproven(files{"shop.go": swap(source, "s == o", "s-o <= 1"), "new_test.go": test}, "any_value"),
	})
}
