//go:build slow

package prover_test

import "testing"

const cartSource = "API_VERSION = 'v1'\n\n\ndef url():\n    return '/' + API_VERSION\n\n\n" +
	"class Cart:\n    def total(self):\n        return 10\n\n    def receipt(self):\n        return str(self.total())\n"

func cartChange(test string, edits ...string) files {
	return with(pythonTest("from shop import cart\n    "+test), files{"shop/cart.py": swap(cartSource, edits...)})
}

func TestChangesToAnInterfaceInPython(t *testing.T) {
	const exports = "from shop.calc import double\n\n__all__ = ['double', 'report']\n"
	const taxed = "assert cart.Cart().total(2) == 12"
	const flush = "    def flush(self):\n        pass\n\n    def receipt"
	fix := shopChange("calc.double(5) == 10", "n + 2", "n * 2")
	judge(t, with(shop(), files{"shop/cart.py": cartSource, "shop/__init__.py": exports}), map[string]change{
		"an empty method that is only called": unproven(cartChange("cart.Cart().flush()", "    def receipt", flush), "no_assertion"),
		"an empty method that is only looked for": unproven(
			cartChange("assert hasattr(cart.Cart, 'flush')", "    def receipt", flush),
			"not_executed",
		),
		"an empty function": unproven(cartChange("cart.pay()", "def url", "def pay():\n    pass\n\n\ndef url"), "no_assertion"),
		"an argument that is now accepted": proven(
			cartChange("cart.url(using = 'a')", "url()", "url(using=None)"),
			"asserts_nothing",
		),
		"a version that the product sends": proven(
			cartChange("assert cart.url() == '/' + cart.API_VERSION == '/v2'", "v1", "v2", "'/' + API_VERSION", "f'/{API_VERSION}'"),
			"",
		),
		"a method's call that is left as it was": unproven(
			cartChange(taxed, "total(self)", "total(self, tax)", "10", "10 + tax"),
			"check_failed",
		),
		"a method's call that follows": proven(
			cartChange(taxed, "total(self)", "total(self, tax)", "10", "10 + tax", "self.total()", "self.total(0)"),
			"",
		),
		"an export that is not defined": unproven(
			with(fix, files{"shop/__init__.py": swap(exports, "'report'", "'half'")}),
			"check_failed",
		),
		"an export that is a module":  proven(with(fix, files{"shop/__init__.py": swap(exports, "report", "cli")}), ""),
		"a module for another system": proven(with(fix, files{"shop/cli.py": "import winreg\n"}), ""),
		"a package for another system": proven(
			with(fix, files{
				"shop/cli.py":    "import win32api\n",
				"pyproject.toml": "[project]\nname = 'shop'\ndependencies = ['pywin32; sys_platform == \"win32\"']\n",
			}),
			"",
		),
		"a comparison or a literal": unproven(shopChange("calc.double('a') == 'b' or 'c'", "n + 2", "n * 2"), "any_value"),
	})
}

func TestChangesToAnInterfaceInGo(t *testing.T) {
	const marks = "\nfunc (Item) Put() {}\n"
	const stops = "\nfunc Stop(done chan int) { close(done) }\n"
	judge(t, goShop(), map[string]change{
		"an empty method that marks a type": proven(
			with(goTest("_, ok := any(Item{}).(Store)\n\t"+goExpects("ok", "true")), files{"calc.go": goSource + marks}),
			"",
		),
		"a test that waits for the effect": proven(
			with(goTest("done := make(chan int)\n\tStop(done)\n\t<-done"), files{"calc.go": goSource + stops}),
			"",
		),
	})
}

func TestWhatAPackagePublishes(t *testing.T) {
	const manifest = `{"name": "shop", "version": "1.0.0", "main": "calc.js", "files": ["rates.json"],
		"scripts": {"test": "node --test"}}`
	const lenient = "expect(calc.first([]) === 'none');"
	fix := scriptChange("assert.equal(calc.isValid('1.'), false);", `\d*`, `\d+`)
	unmatched := scriptChange(lenient, "[0].", "[0]?.")
	unmatched["calc.test.js"] += "function expect() {}\n"
	split := with(fix, files{"calc.js": "require('./units.js');\n" + fix["calc.js"], "units.js": "exports.kilo = 1000;\n"})
	judge(t, with(scriptShop(), files{"package.json": manifest}), map[string]change{
		"a new file that is left out": unproven(split, "check_failed"),
		"a new file that is listed": proven(
			with(split, files{"package.json": swap(manifest, `"rates.json"`, `"rates.json", "unit*.js"`)}),
			"",
		),
		"a module that uses __dirname": unproven(with(fix, files{"paths.mjs": "console.log(__dirname);\n"}), "check_failed"),
		"a module that defines it": proven(
			with(fix, files{"paths.mjs": "const __dirname = '.';\nconsole.log(__dirname);\n"}),
			"",
		),
		"an expectation with no matcher": unproven(unmatched, "any_value"),
	})
}
