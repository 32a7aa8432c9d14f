package javascript_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/check/prover/provertest"
	"github.com/huginn-bot/huginn/internal/lang/langtest/changes"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestTheTableOfChanges(t *testing.T) {
	t.Parallel()
	base, table := changes.Ecosystem{
		Files: func(source, tests string) sandboxtest.Files {
			const imports = "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst shop = require('../shop');\n"
			return sandboxtest.Files{"package.json": `{"scripts": {"test": "node --test"}}`, "shop.js": source, "test/shop.test.js": imports + tests}
		},
		Function:  "exports.NAME = (n) => VALUE;",
		Constant:  "exports.NAME = VALUE;",
		Test:      "test('NAME', () => assert.strictEqual(CALL, WANT));",
		Skipped:   "test.skip('NAME', () => assert.strictEqual(CALL, WANT));",
		Calls:     "test('NAME', () => { CALL; });",
		Qualifier: "shop.",
		UnderTest: `(process.argv[1].endsWith('.test.js') ? n * 2 : n + 2)`,
	}.Table()
	provertest.Judge(t, base, table)
}
