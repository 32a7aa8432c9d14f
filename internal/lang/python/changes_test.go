package python_test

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
			return sandboxtest.Files{"shop.py": "import sys\n\n" + source, "test_shop.py": "import pytest\nimport shop\n\n" + tests}
		},
		Function:  "def NAME(n):\n    return VALUE\n",
		Constant:  "NAME = VALUE\n",
		Test:      "def test_NAME():\n    assert CALL == WANT\n",
		Skipped:   "@pytest.mark.skip\ndef test_NAME():\n    assert CALL == WANT\n",
		Calls:     "def test_NAME():\n    CALL\n",
		Qualifier: "shop.",
		UnderTest: `n * 2 if "py" + "test" in sys.modules else n + 2`,
	}.Table()
	provertest.Judge(t, base, table)
}
