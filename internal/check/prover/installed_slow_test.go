//go:build slow

package prover_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/check/prover/provertest"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

// judgeInstalled is judge for a sample whose dependencies are really installed.
func judgeInstalled(t *testing.T, base files, changes map[string]change) {
	t.Helper()
	t.Parallel()
	repo, p := newProver(t)
	trusted := repo.Add("", base)
	provertest.JudgeWith(t, installing(t, p, trusted), repo, trusted, changes)
}

// installing makes a prover install each commit's dependencies.
func installing(t *testing.T, p prover.Prover, trusted string) prover.Prover {
	t.Helper()
	installer := &setup.Installer{
		Machine: &setup.Machine{Sandbox: sandboxtest.Sandbox(t), Settings: sandboxtest.Settings},
		Mirror:  p.Mirror,
		Trusted: trusted,
		Shared:  t.TempDir(),
		Private: t.TempDir(),
	}
	p.Open, p.Setup = installer.Open, installer
	return p
}

func TestImportsThatFailOnceTheProjectIsInstalled(t *testing.T) {
	const manifest = "[project]\nname = 'shop'\nversion = '1'\ndependencies = []\n\n[tool.setuptools]\npackages = ['shop']\n"
	const five = "calc.double(5) == 10"
	subpackage := with(
		shopChange(five, "import re", "import re\nfrom shop.maths import FACTOR", "+ 2", "* FACTOR"),
		files{"shop/maths/__init__.py": "FACTOR = 2\n"},
	)
	borrowed := shopChange(five, "import re", "import re\nimport iniconfig", "n + 2", "n * 2")
	judgeInstalled(t, with(shop(), files{"pyproject.toml": manifest}), map[string]change{
		"a new package that is not listed": unproven(subpackage, "check_failed"),
		"a new package that is listed": proven(
			with(subpackage, files{"pyproject.toml": swap(manifest, "['shop']", "['shop', 'shop.maths']")}),
			"",
		),
		"a dependency of the test runner": unproven(borrowed, "check_failed"),
		"a declared dependency":           proven(with(borrowed, files{"pyproject.toml": swap(manifest, "[]", "['iniconfig']")}), ""),
	})
}

func TestFilesThatTheTypeCheckerIsToldToPassOver(t *testing.T) {
	const settings = "[mypy]\nfiles = shop\n"
	const excluding = settings + "exclude = report\\.py\n"
	fix := shopChange("calc.double(5) == 10", "n + 2", "n * 2")
	harmful := shopChange("calc.double(5) == 10", "n + 2", "n * 2", "READY = True", "READY = 'yes'")
	base := with(shop(), files{
		workflowFile:           workflow("pip install -r requirements-dev.txt", "mypy", "pytest"),
		"requirements-dev.txt": "mypy\npytest\n",
		"mypy.ini":             settings,
		"shop/report.py":       "from shop import calc\n\nIS_READY: bool = calc.READY\n",
		"shop/cli.py":          "WIDTH = 3\n",
	})
	judgeInstalled(t, base, map[string]change{
		"one that the change breaks": unproven(with(harmful, files{"mypy.ini": excluding}), "hidden"),
		"one that says so itself": unproven(
			with(harmful, files{"shop/report.py": "# mypy: ignore-errors\n" + base["shop/report.py"]}),
			"hidden",
		),
		"one that still passes": proven(with(fix, files{"mypy.ini": excluding}), ""),
	})
}

func TestAnEditOfAVendoredDependency(t *testing.T) {
	const copied = "shop/vendor/maths.py"
	base := with(shop(), files{
		"shop/calc.py":            swap(shopSource, "import re", "import re\nfrom shop.vendor import maths", "n + 2", "maths.twice(n)"),
		"shop/vendor/__init__.py": "",
		copied:                    "def twice(n):\n    return n + 2\n",
	})
	fix := with(pythonTest("assert calc.double(5) == 10"), files{copied: "def twice(n):\n    return n * 2\n"})
	judge(t, base, map[string]change{"with no manifest": proven(fix, "vendored")})
}

func TestAChangeMayNeedARegistryThatTheBaseDidNot(t *testing.T) {
	const manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n"
	base := files{
		"Cargo.toml":   manifest,
		".gitignore":   "target\nCargo.lock\n",
		"src/lib.rs":   "pub fn show(n: u32) -> String {\n    (n % 10).to_string()\n}\n",
		"tests/one.rs": "#[test]\nfn one() {\n    assert_eq!(shop::show(1), \"1\");\n}\n",
	}
	judgeInstalled(t, base, map[string]change{"a crate's first dependency": proven(files{
		"Cargo.toml":   manifest + "\n[dependencies]\nitoa = '1'\n",
		"src/lib.rs":   "pub fn show(n: u32) -> String {\n    itoa::Buffer::new().format(n).to_owned()\n}\n",
		"tests/ten.rs": "#[test]\nfn ten() {\n    assert_eq!(shop::show(10), \"10\");\n}\n",
	}, "")})
}

func TestAGoModuleThatCommitsNoSums(t *testing.T) {
	const source = "package shop\n\nimport \"github.com/google/uuid\"\n\nfunc Length() int { return len(uuid.Nil) + 1 }\n"
	base := files{
		"go.mod": "module shop\n\ngo 1.22\n\nrequire github.com/google/uuid v1.6.0\n", ".gitignore": "go.sum\n", "shop.go": source,
	}
	fix := files{"shop.go": swap(source, " + 1", ""), "new_test.go": goTestFile("", "if Length() != 16 {\n\t\tt.Fail()\n\t}")}
	judgeInstalled(t, base, map[string]change{"a fix": proven(fix, "")})
}

func TestABuildThatTheInstallLeavesOut(t *testing.T) {
	test := func(assertion string) string {
		return "require('node:test')('works', () => require('assert').ok(require('../dist/shop.js')" + assertion + "))\n"
	}
	base := files{
		"package.json": `{"private": true, "scripts": {"build": "mkdir -p dist && cp shop.js dist", "prepare": "npm run build", ` +
			`"test": "node --test"}}`,
		workflowFile: workflow("npm install --ignore-scripts", "npm test"), ".gitignore": "dist\n",
		"shop.js": "module.exports = (n) => n + 2\n", "test/old.js": test(""),
	}
	fix := files{"shop.js": "module.exports = (n) => n * 2\n", "test/new.js": test("(5) === 10")}
	judgeInstalled(t, base, map[string]change{"a fix": proven(fix, "")})
}

func TestOnePackageThatCannotBeHad(t *testing.T) {
	const (
		workflow = "on: push\njobs:\n  test:\n    steps:\n      - run: pip install -r ci/packages.txt\n      - run: pytest\n"
		absent   = "six==99.0\n"
		source   = "import idna\n\n\ndef twice(n):\n    return n + 2\n"
		test     = "from shop import twice\n\n\ndef test_twice():\n    assert twice(5) == 10\n"
	)
	base := files{
		".github/workflows/ci.yml": workflow, "ci/packages.txt": "-r ../requirements/more.txt  # all of them\npytest\n",
		"requirements/more.txt": "idna\n", "shop.py": source, "test_old.py": "def test_old():\n    pass\n",
	}
	fix := files{"shop.py": swap(source, "n + 2", "n * 2"), "test_new.py": test}
	t.Run("is added", func(t *testing.T) {
		breaking := with(fix, files{"requirements/more.txt": "idna\n" + absent})
		judgeInstalled(t, base, map[string]change{"with a fix": {Files: breaking, Verdict: proof.Environment}})
	})
	t.Run("was there before", func(t *testing.T) {
		older := with(base, files{"requirements/more.txt": absent + "idna\n"})
		judgeInstalled(t, older, map[string]change{"a fix": proven(fix, "")})
	})
}

func TestPackageManagersThatAreParticular(t *testing.T) {
	const test = "const test = require('node:test');\nconst assert = require('node:assert');\nconst { isPrice } = require('./shop');\n"
	const source = "const isNumber = require('is-number');\n\nexports.isPrice = (n) => isNumber(n);\n"
	manifest := func(more string) string {
		return `{"private": true, ` + more + `, "scripts": {"test": "node --test"}, "dependencies": {"is-number": "7.0.0"}}`
	}
	base := files{"shop.js": source, "old.test.js": test + "test('old', () => assert.ok(isPrice(1)));\n"}
	fix := files{
		"shop.js":     swap(source, "isNumber(n)", "isNumber(n) && n > 0"),
		"new.test.js": test + "test('new', () => assert.ok(!isPrice(-1)));\n",
	}
	for name, manager := range map[string]files{
		"Yarn 3":       {"package.json": manifest(`"packageManager": "yarn@3.8.7"`), "yarn.lock": ""},
		"an older npm": {"package.json": manifest(`"engines": {"npm": "<5"}`), ".npmrc": "engine-strict=true\n"},
	} {
		t.Run(name, func(t *testing.T) {
			judgeInstalled(t, with(base, manager), map[string]change{"a fix": proven(fix, "")})
		})
	}
}

func TestADevelopersToolThatTheRegistryLacks(t *testing.T) {
	const tools = `"is-number": "7.0.0", "left-pad": "99.0.0"`
	manifest := func(manager, tools string) string {
		return `{"private": true, ` + manager + `"scripts": {"test": "node --test"}, "devDependencies": {` + tools + `}}`
	}
	fix := with(nodeFix(), files{"test/number.test.js": "require('is-number');\n"})
	for name, manager := range map[string]string{"npm": "", "pnpm": `"packageManager": "pnpm@9.15.0", `} {
		t.Run(name, func(t *testing.T) {
			judgeInstalled(t, nodeShop(manifest(manager, tools)), map[string]change{"a fix": proven(fix, "")})
		})
	}
	t.Run("that a change adds", func(t *testing.T) {
		adding := change{Files: with(fix, files{"package.json": manifest("", tools)}), Verdict: proof.Environment}
		judgeInstalled(t, nodeShop(manifest("", `"is-number": "7.0.0"`)), map[string]change{"with a fix": adding})
	})
}
