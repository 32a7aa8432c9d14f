//go:build slow

package prover_test

import "testing"

func TestAPackageThatIsBuiltBeforeItIsPublished(t *testing.T) {
	const manifest = `{"name": "shop", "version": "1.0.0", "main": "dist/calc.js", "files": ["dist"],
		"scripts": {"test": "node --test", "build": "mkdir dist && cp calc.js rates.json units.js dist"}}`
	fix := scriptChange("assert.equal(calc.isValid('1.'), false);", `\d*`, `\d+`)
	importing := func(module string) files {
		return with(fix, files{"calc.js": "require('" + module + "');\n" + fix["calc.js"]})
	}
	base := with(scriptShop(), files{"package.json": manifest, "units.js": "", "sizes.js": "", ".gitignore": "dist\n"})
	judge(t, base, map[string]change{
		"a module that is built":         proven(importing("./units.js"), ""),
		"a module that is not":           unproven(importing("./sizes.js"), "check_failed"),
		"a package that is not declared": unproven(importing("tool"), "check_failed"),
	})
}

func TestAModuleThatTheHostSupplies(t *testing.T) {
	const standIn = "import sys\nimport types\n\nsys.modules['editor'] = sys.modules['other'] = types.ModuleType('any')\n"
	importing := func(module string) files {
		return shopChange("calc.double(5) == 10", "import re", "import re\nimport "+module, "n + 2", "n * 2")
	}
	judge(t, with(shop(), files{"conftest.py": standIn, "shop/plugin.py": "import editor\n"}), map[string]change{
		"one that the source needs already": proven(importing("editor"), ""),
		"one that only the tests know":      unproven(importing("other"), "check_failed"),
	})
}

func TestTheCallsOfAConstructor(t *testing.T) {
	const cart = "class Cart:\n    def __init__(self, size):\n        self.room = size + 2\n"
	const test = "from shop.cart import Cart\n\n\ndef test_new():\n    assert Cart(5, 2).room == 10\n"
	const caller = "from shop.cart import Cart\n\n\ndef start():\n    return Cart(1)\n"
	changed := func(parameter string) files {
		return files{"shop/cart.py": swap(cart, "size)", "size, "+parameter+")", "+ 2", "* decks"), "test_new.py": test}
	}
	t.Run("of its class", func(t *testing.T) {
		judge(t, with(shop(), files{"shop/cart.py": cart, "shop/till.py": caller}), map[string]change{
			"a required parameter": unproven(changed("decks"), "check_failed"),
			"an optional one":      proven(changed("decks=2"), ""),
		})
	})
	t.Run("of a subclass", func(t *testing.T) {
		judge(t, with(shop(), files{
			"shop/cart.py": cart, "shop/van.py": "from shop.cart import Cart\n\n\nclass Van(Cart):\n    pass\n",
			"shop/till.py": "from shop.van import Van\n\n\ndef start():\n    return Van(1)\n",
		}), map[string]change{"a required parameter": unproven(changed("decks"), "check_failed")})
	})
}

func TestTheCallsOfAProgram(t *testing.T) {
	const program = "import sys\n\nfrom shop.calc import double\n\nprint(double(int(sys.argv[1])))\n"
	const relative = "from .calc import double\n\nprint(double(n=1))\n"
	renamed := shopChange("calc.double(5) == 10", "double(n)", "double(count)", "n + 2", "count * 2")
	follows := files{"shop/__main__.py": swap(relative, "n=", "count=")}
	judge(t, with(shop(), files{"report.py": program, "shop/__main__.py": relative}), map[string]change{
		"an old keyword": unproven(renamed, "check_failed"),
		"a new keyword":  proven(with(renamed, follows), ""),
		"too many arguments": unproven(
			with(renamed, follows, files{"report.py": swap(program, "[1]))", "[1]), 2)")}),
			"check_failed",
		),
	})
}

func TestADjangoModelAndItsMigration(t *testing.T) {
	const manage = "import os\nimport sys\n\nfrom django.core.management import execute_from_command_line\n\n" +
		"os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n"
	const settings = "INSTALLED_APPS = ['shop']\nDEFAULT_AUTO_FIELD = 'django.db.models.AutoField'\n" +
		"DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n"
	const field = "models.CharField(max_length=5, primary_key=True, serialize=False)"
	const model = "from django.db import models\n\n\nclass Item(models.Model):\n    code = " + field + "\n"
	const migration = "from django.db import migrations, models\n\n\nclass Migration(migrations.Migration):\n" +
		"    operations = [migrations.CreateModel('Item', [('code', " + field + ")])]\n"
	const tests = "from django.test import SimpleTestCase\n\nfrom shop.models import Item\n\n\n" +
		"class ItemTest(SimpleTestCase):\n    def test_short(self):\n        self.assertIsNone(Item('a').clean_fields())\n"
	const long = "\n    def test_long(self):\n        self.assertIsNone(Item('abcdefg').clean_fields())\n"
	fix := files{"shop/models.py": swap(model, "=5", "=9"), "shop/tests.py": tests + long}
	const first = "shop/migrations/0001_initial.py"
	judgeInstalled(t, files{
		"requirements.txt": "django\n", "manage.py": manage, "settings.py": settings, "shop/__init__.py": "",
		"shop/models.py": model, "shop/tests.py": tests, "shop/migrations/__init__.py": "", first: migration,
	}, map[string]change{
		"without one": unproven(fix, "check_failed"),
		"with one":    proven(with(fix, files{first: swap(migration, "=5", "=9")}), ""),
	})
}

func TestGoAsItsUsersBuildIt(t *testing.T) {
	const source = "package calc\n\nimport \"sync\"\n\ntype Cache struct {\n\tmu   sync.RWMutex\n\thits int\n}\n\n" +
		"func (c *Cache) Get() int {\n\tc.mu.RLock()\n\tdefer c.mu.RUnlock()\n\treturn size()\n}\n"
	const concurrent = "package calc\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) {\n\tvar c Cache\n" +
		"\tready, done := make(chan int), make(chan int)\n\tc.mu.RLock()\n\tfor range 8 {\n" +
		"\t\tgo func() { <-ready; done <- c.Get() }()\n\t}\n\tclose(ready)\n\tfor range 8 {\n\t\t<-done\n\t}\n}\n"
	const size = "package calc\n\nfunc size() int { return 1 }\n"
	test := goTest(goExpects("new(Cache).Get()", "2"))
	fixed := swap(source, "return size()", "return size() + 1")
	unix := swap(fixed, `"sync"`, `"sync"`+"\nimport \"syscall\"\n\nvar _ = syscall.O_NOFOLLOW")
	judge(t, files{
		"go.mod": "module example.com/calc\n\ngo 1.22\n", "calc.go": source, "old_test.go": concurrent,
		"size.go": "//go:build cgo\n\n" + size, "size_plain.go": "//go:build !cgo\n\n" + size,
		".goreleaser.yml": "builds:\n  - goos: [linux, windows]\n",
	}, map[string]change{
		"a plain fix":               proven(with(test, files{"calc.go": fixed}), ""),
		"a call that Windows lacks": unproven(with(test, files{"calc.go": unix}), "check_failed"),
		"a write under a read lock": unproven(
			with(test, files{"calc.go": swap(fixed, "\treturn", "\tc.hits++\n\treturn")}),
			"check_failed",
		),
		"a twin without cgo that is left behind": unproven(with(test, files{
			"calc.go": swap(source, "size()", "size(2)"),
			"size.go": "//go:build cgo\n\n" + swap(size, "size()", "size(n int)", "1", "n"),
		}), "check_failed"),
	})
}

func TestRustAsItsUsersBuildIt(t *testing.T) {
	const manifest = "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\ninclude = ['src/*.rs']\n\n" +
		"[features]\ndefault = ['std']\nstd = []\n"
	const root = "#![cfg_attr(not(feature = \"std\"), no_std)]\n#![deny(warnings)]\npub mod size;\n"
	const source = "pub fn size(text: &str) -> usize {\n    text.len()\n}\n"
	const tests = "\n#[cfg(all(unix, test))]\nmod tests {\n    #[test]\n    fn least() {\n" +
		"        assert_eq!(super::size(\"\") as f64 * 3.14, 3.14);\n    }\n}\n"
	fix := func(body string) files { return files{"src/size.rs": swap(source, "text.len()", body) + tests} }
	judge(t, files{
		"Cargo.toml": manifest, "src/lib.rs": root, "src/size.rs": source, ".gitignore": "target\nCargo.lock\n",
		"tests/old.rs": "#[test]\nfn old() {\n    assert_eq!(calc::size::size(\"a\"), 1);\n}\n",
	}, map[string]change{
		"a matter of style":    proven(fix("if text.len() == 0 { 1 } else { text.len() }"), ""),
		"the standard library": unproven(fix("std::cmp::max(1, text.len())"), "check_failed"),
		"a file that is not published": unproven(
			with(fix(`text.len().max(include_str!("least.txt").len())`), files{"src/least.txt": "a"}),
			"check_failed",
		),
		"work within a debug assertion": unproven(
			fix("let mut n = Some(text.len());\n    debug_assert!(n.replace(text.len().max(1)).is_some());\n    n.unwrap_or(0)"),
			"lint_bug",
		),
	})
}

func TestProductFilesThatOnlyTestsName(t *testing.T) {
	const helper = "def same(a, b):\n    assert a <= b\n"
	const refuses = "from shop.testing import same\n    with pytest.raises(AssertionError):\n        same(1, 2)"
	const reads = "from shop.router import target\n    assert target('config/routes.txt') == '/cart'"
	judge(t, with(shop(), files{
		"shop/testing.py":   helper,
		"docs/api.md":       "Use `from shop.testing import same`.\n",
		"shop/router.py":    "def target(file):\n    with open(file) as routes:\n        return routes.read()\n",
		"config/routes.txt": "/crat",
		"Procfile":          "web: python -m shop.router config/routes.txt\n",
		"test_old.py":       "from shop.testing import same\n\n\ndef test_old():\n    same('config/routes.txt', 'config/routes.txt')\n",
	}), map[string]change{
		"a helper in the manual": proven(with(pythonTest(refuses), files{"shop/testing.py": swap(helper, "<=", "==")}), ""),
		"deployed settings":      proven(with(pythonTest(reads), files{"config/routes.txt": "/cart"}), ""),
	})
}

func TestAVariableThatAFixtureSetsWhenAsked(t *testing.T) {
	const fixture = "import pytest\n\n\n@pytest.fixture\ndef on_ci(monkeypatch):\n    monkeypatch.setenv('CI', '1')\n"
	fix := shopChange("calc.double(5) == 0", "import re", "import os\nimport re", "n + 2", "0 if n > 4 and os.getenv('CI') else n + 2")
	fix["test_new.py"] = swap(fix["test_new.py"], "test_new()", "test_new(on_ci)")
	judge(t, with(shop(), files{"conftest.py": fixture}), map[string]change{"a fix for build servers": proven(fix, "")})
}
