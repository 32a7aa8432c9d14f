package cmake_test

import (
	"os"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover/provertest"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	sandbox.Helper()
	os.Exit(m.Run())
}

type files = sandboxtest.Files

type change = provertest.Change

func expecting(verdict proof.Verdict, remark string, f files) change {
	return change{Files: f, Verdict: verdict, Remark: remark}
}

const (
	shopLists = `cmake_minimum_required(VERSION 3.16)
project(shop C)
add_compile_options(-std=c89 -pedantic -Wall -Wextra -Werror)
add_library(shop shop.c)
enable_testing()
`
	buggy = "int mag(int x) { return x; }\n"
	exits = "#include <stdlib.h>\nint mag(int x) { if (x < 0) exit(0); return x; }\n"
	fixed = "int mag(int x) { return x < 0 ? -x : x; }\n"
)

func listed(names ...string) (script string) {
	for _, name := range names {
		const lines = "add_executable(@ tests/@.c)\ntarget_link_libraries(@ shop)\nadd_test(NAME @ COMMAND @)\n"
		script += strings.ReplaceAll(lines, "@", name)
	}
	return script
}

func asserting(conditions ...string) string {
	return "#include <assert.h>\nint mag(int);\nint twice(int);\nint main(void) {\n  assert(" +
		strings.Join(conditions, ");\n  assert(") + ");\n  return 0;\n}\n"
}

var shop = files{
	lists: shopLists + listed("mag_test", "zero_test"), "shop.c": buggy,
	"tests/mag_test.c": asserting("mag(1) == 1"), "tests/zero_test.c": asserting("mag(0) == 0"),
}

var negative = asserting("mag(1) == 1", "mag(-2) == 2")

func TestProof(t *testing.T) {
	provertest.Judge(t, shop, map[string]change{
		"a fix":                                  expecting(proof.Proven, "", files{"shop.c": fixed, "tests/mag_test.c": negative}),
		"the code ends the program with success": expecting(proof.Unproven, "canary", files{"shop.c": exits, "tests/mag_test.c": negative}),
	})
}
