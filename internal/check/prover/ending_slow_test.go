//go:build slow

package prover_test

import "testing"

func TestBugsThatShowAfterTheirTest(t *testing.T) {
	const source = "exports.double = (n) => n + 2;\n" +
		"exports.once = (task) => { const run = task(); run.finally(() => {}); return run; };\n" +
		"exports.keep = () => { setTimeout(() => {}, 600000); return 1; };\n"
	const rejects = "test('once', () => assert.rejects(require('../calc').once(async () => { throw Error('down'); })));\n"
	const keeps = "test('keep', () => assert.equal(require('../calc').keep(), 1));\n"
	fix := func(test string, edits ...string) files {
		return files{"calc.js": swap(source, edits...), "test/calc.test.js": nodeHeader + nodeTest("2", "4") + test}
	}
	judge(t, with(nodeShop(`{"scripts": {"test": "node --test"}}`), files{"calc.js": source}), map[string]change{
		"a rejection that nobody handles": proven(fix(rejects, "run.finally(() => {}); return run;", "return run.finally(() => {});"), ""),
		"one that is still there":         notRed(fix(rejects, "() => {}); return run", "() => 1); return run")),
		"a timer that keeps the process":  proven(fix(keeps, "600000)", "600000).unref()"), ""),
	})
}

func TestAFixThatNeedsAnEarlierTest(t *testing.T) {
	const source = "RATES = {}\n\n\ndef rate(country):\n    RATES.update(DE=19)\n    return RATES.get(country)\n"
	const tests = "from shop.vat import rate\n\n\ndef test_upper():\n    assert rate('DE') == 19\n"
	const lower = "\n\ndef test_lower():\n    assert rate('de') == 19\n"
	fix := func(edits ...string) files {
		return files{"shop/vat.py": swap(source, edits...), "test_vat.py": tests + lower}
	}
	const early = "    if country.upper() in RATES:\n        return RATES[country.upper()]\n    RATES.update"
	judge(t, with(shop(), files{"shop/vat.py": source, "test_vat.py": tests}), map[string]change{
		"a lookup before the table is filled": unproven(fix("    RATES.update", early), "not_green"),
		"one after it":                        proven(fix("get(country)", "get(country.upper())"), ""),
	})
}
