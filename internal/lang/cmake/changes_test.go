//go:build slow

package cmake_test

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover/provertest"
	"github.com/huginn-bot/huginn/internal/lang/langtest/changes"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestTheTableOfChanges(t *testing.T) {
	t.Parallel()
	base, table := changes.Ecosystem{
		Files: func(source, tests string) sandboxtest.Files {
			const script = "cmake_minimum_required(VERSION 3.16)\nproject(shop CXX)\nfind_package(GTest REQUIRED)\nenable_testing()\n" +
				"add_executable(unit tests/shop.cc)\ntarget_link_libraries(unit GTest::gtest_main)\nadd_test(NAME unit COMMAND unit)\n"
			return sandboxtest.Files{
				lists:           script,
				"shop.h":        "#include <cstdlib>\n" + source,
				"tests/shop.cc": "#include <gtest/gtest.h>\n#include \"../shop.h\"\n" + tests,
			}
		},
		Function:  "inline int NAME(int n) { return VALUE; }",
		Constant:  "const int NAME = VALUE;",
		Test:      "TEST(Shop, NAME) { EXPECT_EQ(CALL, WANT); }",
		Skipped:   "TEST(Shop, NAME) { GTEST_SKIP(); EXPECT_EQ(CALL, WANT); }",
		Calls:     "TEST(Shop, NAME) { CALL; }",
		UnderTest: `std::getenv("CTEST_INTERACTIVE_DEBUG_MODE") ? n * 2 : n + 2`,
	}.Table()
	provertest.Judge(t, base, table)
}

func TestAFlagThatTurnsAssertionsOff(t *testing.T) {
	t.Parallel()
	const header = "cmake_minimum_required(VERSION 3.16)\nproject(shop C)\nenable_testing()\n"
	const old = "add_executable(two_test tests/two.c shop.c)\nadd_test(NAME two COMMAND two_test)\n"
	base := sandboxtest.Files{
		lists:         header + old,
		"shop.c":      "int twice(int n) { return n + 2; }\n",
		"tests/two.c": "#include <assert.h>\nint twice(int);\nint main(void) { assert(twice(2) == 4); return 0; }\n",
	}
	head := sandboxtest.Files{
		lists:          header + "add_compile_options(-DNDEBUG)\n" + old + strings.ReplaceAll(old, "two", "five"),
		"shop.c":       "int twice(int n) { return n + 5; }\n",
		"tests/five.c": "int twice(int);\nint main(void) { return twice(5) != 10; }\n",
	}
	provertest.Judge(t, base, map[string]provertest.Change{"hides a failure": {Files: head, Verdict: proof.Unproven, Remark: "hidden"}})
}
