//go:build slow

package cmake_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof/prooftest"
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
	prooftest.Judge(t, base, table)
}
