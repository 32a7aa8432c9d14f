//go:build slow

package prover_test

import "testing"

func TestTheProjectsOwnCommandDecides(t *testing.T) {
	const checker = "process.exit(require('../rates.json').note ? 1 : 0);\n"
	const script = "node scripts/check-rates.js && node --test && node scripts/write.js && git diff --exit-code"
	base := with(scriptShop(), files{
		"package.json":           `{"private": true, "scripts": {"test": "` + script + `"}}`,
		"scripts/check-rates.js": checker,
		"scripts/write.js":       "require('fs').writeFileSync('tax.txt', String(require('../calc.js').tax(1)));\n",
		"tax.txt":                "16",
	})
	fix := with(scriptChange("assert.equal(calc.tax(1), 19);"), files{"rates.json": `{"vat": 19}`})
	written := with(fix, files{"tax.txt": "19"})
	judge(t, base, map[string]change{
		"a generated file that is stale":      unproven(fix, "check_failed"),
		"a generated file that is up to date": proven(written, ""),
		"a check that no longer fails": unproven(
			with(written, files{"rates.json": `{"vat": 19, "note": 1}`, "scripts/check-rates.js": "\n"}),
			"check_failed",
		),
		"a check that is only tidied": proven(with(written, files{"scripts/check-rates.js": "// Rates.\n" + checker}), ""),
	})
}

func TestAFloorForCoverage(t *testing.T) {
	const settings = "[run]\ninclude = calc.py\n[report]\nfail_under = 100\n"
	const test = "from calc import twice\n\n\ndef test_it():\n    assert twice(2) == 4\n"
	base := files{
		"Makefile": "test:\n\tcoverage run -m pytest\n\tcoverage report\n", "requirements-dev.txt": "coverage\npytest\n",
		".coveragerc": settings, "calc.py": addsTwo, "test_old.py": test,
	}
	fix := files{"calc.py": doubles, "test_new.py": swap(test, "(2) == 4", "(5) == 10")}
	uncovered := with(fix, files{"calc.py": doubles + "\n\ndef thrice(n):\n    return n * 3\n"})
	judgeInstalled(t, base, map[string]change{
		"it is kept":    proven(fix, ""),
		"it is missed":  unproven(uncovered, "check_failed"),
		"it is lowered": unproven(with(uncovered, files{".coveragerc": swap(settings, "100", "10")}), "check_failed"),
	})
}

func TestCodeBehindTwoFeatures(t *testing.T) {
	const source = "pub fn twice(n: u8) -> u8 {\n    n + 2\n}\n\n" +
		"#[cfg(all(feature = \"a\", feature = \"b\"))]\npub fn four() -> u8 {\n    twice(2)\n}\n"
	const test = "#[test]\nfn it() {\n    assert_eq!(calc::twice(2), 4);\n}\n"
	base := files{
		"Cargo.toml": "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n\n[features]\na = []\nb = []\n",
		"src/lib.rs": source, "tests/old.rs": test, ".gitignore": "target\nCargo.lock\n",
	}
	judge(t, base, map[string]change{"it no longer compiles": unproven(files{
		"src/lib.rs":   swap(source, "n + 2", "n * 2", "twice(2)", "twice(2.0)"),
		"tests/new.rs": swap(test, "(2), 4", "(5), 10"),
	}, "check_failed")})
}

func TestAVariableThatTheCommandGains(t *testing.T) {
	base := scriptShop()
	withVariable := func(name string) files {
		return with(
			scriptChange("assert.equal(calc.isValid('1'), true);", `\.\d*`, `\.?\d*`, "  if (", "  if (!process.env.SHOP_KEY) throw 1;\n  if ("),
			files{"package.json": swap(base["package.json"], "node --test", name+"=1 node --test")},
		)
	}
	judge(t, base, map[string]change{
		"the source needs it":   changed(withVariable("SHOP_KEY")),
		"another comes with it": unproven(withVariable("TZ=1 SHOP_KEY"), "hidden"),
	})
}
