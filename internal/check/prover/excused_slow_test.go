//go:build slow

package prover_test

import "testing"

// These honest changes look like the faults that the checks of a release are for.

func TestScriptsThatOnlyABrowserLoads(t *testing.T) {
	fix := scriptChange("assert.equal(calc.isValid('1'), true);", `\.\d*`, `\.?\d*`)
	t.Run("through an import map", func(t *testing.T) {
		view := with(fix, files{"view.mjs": "import 'shop/calc.js';\n"})
		judge(t, with(scriptShop(), files{"view.mjs": "\n"}), map[string]change{
			"with the map": proven(with(view, files{"index.html": `<script type="importmap">{}</script>`}), ""),
			"without it":   unproven(view, "check_failed"),
		})
	})
	t.Run("in a bundle", func(t *testing.T) {
		const manifest = `{"name": "shop", "version": "1.0.0", "main": "calc.js", "devDependencies": {"is-number": "7.0.0"},
			"scripts": {"test": "node --test"}}`
		bundled := swap(manifest, `"test"`, `"build": "esbuild calc.js --bundle --outfile=public/shop.js", "test"`)
		borrowed := with(nodeFix(), files{"calc.js": "require('is-number');\n" + nodeFix()["calc.js"]})
		judgeInstalled(t, nodeShop(manifest), map[string]change{
			"of a site":        proven(with(borrowed, files{"package.json": swap(bundled, `"main": "calc.js", `, "")}), ""),
			"that is not made": unproven(borrowed, "check_failed"),
		})
	})
}

func TestGoThatOnlyLooksWrong(t *testing.T) {
	const source = "package shop\n\nfunc Twice(n int) int { return n + 2 }\n"
	fixed := swap(source, "n + 2", "n * 2")
	const check = "if Twice(5) != 10 {\n\t\tt.Fail()\n\t}"
	test := files{"server/new_test.go": goTestFile("", check)}
	racyTest := goTestFile("\t\"time\"\n", "done := false\n\tLater(func() { done = true })\n\ttime.Sleep(time.Second)\n\tt.Log(done)\n\t"+check)
	judge(t, files{
		"go.mod": "module shop\n\ngo 1.22\n", "server/shop.go": source, "client/main.go": "package main\n\nfunc main() {}\n",
		"server/old_test.go": swap(goTestFile("", "Twice(2)"), "TestNew", "TestOld"),
		".goreleaser.yml":    "builds:\n  - main: ./client\n    goos: [linux, windows]\n  - main: ./server\n    goos: [linux]\n",
	}, map[string]change{
		"a system call in a program for Linux": proven(with(test, files{
			"server/shop.go": swap(fixed, "func", "import \"syscall\"\n\nvar _ = syscall.O_NOFOLLOW\n\nfunc"),
		}), ""),
		"a grammar in a tag": proven(with(test, files{"server/shop.go": fixed + "\ntype Rule struct {\n\tKey string `@Ident \"=\"`\n}\n"}), ""),
		"a race that lies in the test": proven(files{
			"server/shop.go": fixed + "\nfunc Later(run func()) { go run() }\n", "server/new_test.go": racyTest,
		}, ""),
	})
}

func TestANumberThatLooksLikeAKnownConstant(t *testing.T) {
	const source = "pub fn mix(level: f32) -> f32 {\n    0.5 * level\n}\n"
	judge(t, files{
		"Cargo.toml": "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n", ".gitignore": "target\nCargo.lock\n",
		"src/lib.rs": source, "tests/old.rs": "#[test]\nfn old() {\n    assert_eq!(calc::mix(0.0), 0.0);\n}\n",
	}, map[string]change{"a fix": proven(files{
		"src/lib.rs":   swap(source, "0.5", "0.7071"),
		"tests/new.rs": "#[test]\nfn new() {\n    assert!(calc::mix(1.0) > 0.7);\n}\n",
	}, "")})
}

func TestAnExtraThatStartsLikeADevelopers(t *testing.T) {
	const manifest = "[project]\nname = 'shop'\nversion = '1'\n\n[project.optional-dependencies]\ndocker = ['idna']\n" +
		"docs = ['six']\ntest = ['pytest', 'idna', 'six']\n\n[tool.setuptools]\npackages = ['shop']\n"
	importing := func(name string) files {
		return shopChange("calc.double(5) == 10", "import re", "import re\nimport "+name, "n + 2", "n * 2")
	}
	judgeInstalled(t, with(shop(), files{"pyproject.toml": manifest}), map[string]change{
		"one for users":      proven(importing("idna"), ""),
		"one for the manual": unproven(importing("six"), "check_failed"),
	})
}

func TestAPlugInThatIsNamedLikeATest(t *testing.T) {
	const index = "const fs = require('fs');\n\nconst folder = require('path').join(__dirname, 'rules');\n" +
		"module.exports = fs.readdirSync(folder).map((file) => require(`${folder}/${file}`));\n"
	const rule = "module.exports = (line) => /it[.]only/.test(line);\n"
	const test = "require('node:test')('one', () => require('assert').ok(require('../index.js')[0]('it.only')));\n"
	judge(t, files{
		"package.json": `{"private": true, "scripts": {"test": "node --test test/"}}`, "index.js": index,
		"rules/no-only-test.js": rule, "test/old.js": test,
	}, map[string]change{"a fix": proven(files{
		"rules/no-only-test.js": swap(rule, "/it", "/(it|suite)"), "test/new.js": swap(test, "it.only", "suite.only"),
	}, "")})
}
