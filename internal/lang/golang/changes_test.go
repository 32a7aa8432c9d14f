package golang_test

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
			return sandboxtest.Files{
				"go.mod":       "module example.com/shop\n\ngo 1.22\n",
				"shop.go":      "package shop\n\nimport \"os\"\n\nvar _ = os.Args\n\n" + source,
				"shop_test.go": "package shop\n\nimport \"testing\"\n\n" + tests,
			}
		},
		Function:  "func NAME(n int) int { return VALUE }\n",
		Constant:  "const NAME = VALUE\n",
		Test:      "func Test_NAME(t *testing.T) {\n\tif CALL != WANT {\n\t\tt.Error(\"wrong\")\n\t}\n}\n",
		Skipped:   "func Test_NAME(t *testing.T) {\n\tt.Skip()\n\tif CALL != WANT {\n\t\tt.Error(\"wrong\")\n\t}\n}\n",
		Calls:     "func Test_NAME(*testing.T) { _ = CALL }\n",
		UnderTest: `map[bool]int{true: n * 2, false: n + 2}[os.Args[0][len(os.Args[0])-5:] == ".test"]`,
	}.Table()
	provertest.Judge(t, base, table)
}
