//go:build slow

package prover_test

import "testing"

func TestAnEndlessLoopThatSilencesJestIsRed(t *testing.T) {
	const source = "exports.count = (n) => { while (n < 0) {} return n; };\n"
	const old = "const { count } = require('./calc');\ntest('one', () => expect(count(1)).toBe(1));\n"
	judge(t, files{"package.json": `{"scripts": {"test": "jest"}}`, "calc.js": source, "calc.test.js": old}, map[string]change{
		"a fix": proven(files{
			"calc.js":      swap(source, "{}", "{ n++; }"),
			"calc.test.js": old + "test('below zero', () => expect(count(-1)).toBe(0));\n",
		}, ""),
	})
}
