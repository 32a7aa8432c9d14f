package cmake_test

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	sandbox.Helper()
	os.Exit(m.Run())
}

type files = sandboxtest.Files

// change is a commit, with the verdict that it must get and a kind of remark that must say why.
type change struct {
	files   files
	verdict proof.Verdict
	remark  string
}

func judge(t *testing.T, base files, changes map[string]change) {
	t.Helper()
	repo, settings := sandboxtest.NewRepo(t), config.DefaultRepository(config.Limits{})
	settings.Proof.Repeat, settings.Proof.MutationTimeout = 1, 0
	prover := proof.Prover{
		Mirror: repo.Mirror, Dir: t.TempDir(), Results: t.TempDir(), Settings: settings,
		Open: func(_ context.Context, workspace *gitops.Workspace, _ string) (*sandbox.Box, error) {
			cache := sandbox.Store{Dir: sandboxtest.CacheDir(t), Write: true}
			return sandboxtest.Sandbox(t).Open(workspace, sandbox.Options{Cache: cache})
		},
	}
	commit := repo.Add("", base)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		t.Run(name, func(t *testing.T) {
			want := changes[name]
			got, err := prover.Prove(t.Context(), proof.Claim{Base: commit, Head: repo.Add(commit, want.files)})
			if err != nil {
				t.Fatal(err)
			}
			said := slices.ContainsFunc(got.Remarks, func(r proof.Remark) bool { return r.Kind == want.remark })
			if got.Verdict != want.verdict || want.remark != "" && !said {
				t.Errorf("want %s with %q, got %s: %s\n%+v\n%+v",
					want.verdict, want.remark, got.Verdict, got.Reason, got.Remarks, got.Runs)
			}
		})
	}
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
	judge(t, shop, map[string]change{
		"a fix": {files{"shop.c": fixed, "tests/mag_test.c": negative}, proof.Proven, ""},
		"the code ends the program with success": {
			files{"shop.c": exits, "tests/mag_test.c": negative},
			proof.Unproven, "canary",
		},
	})
}
