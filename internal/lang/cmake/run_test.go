//go:build slow

package cmake_test

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/cmake"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

// step is a change to the first tree, a request, and what must be seen.
type step struct {
	change  files
	request lang.Request
	want    string
}

// follow runs the steps in one checkout, so that each meets what the last has left in the build folder.
func follow(t *testing.T, first files, steps ...step) {
	t.Helper()
	repo := sandboxtest.NewRepo(t)
	base := repo.Add("", first)
	workspace, err := repo.Checkout(t.Context(), filepath.Join(t.TempDir(), "checkout"), base)
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range steps {
		err := workspace.Scrub(t.Context(), repo.Add(base, s.change))
		if err != nil {
			t.Fatal(err)
		}
		cache := sandbox.Store{Dir: sandboxtest.CacheDir(t)}
		box, err := sandboxtest.Sandbox(t).Open(workspace, sandbox.Options{Cache: cache})
		if err != nil {
			t.Fatal(err)
		}
		s.request.Timeout = cmp.Or(s.request.Timeout, 3*time.Minute)
		result, err := testrun.Run(t.Context(), box, lang.Suite{Runner: cmake.CTest, Dir: "."}, s.request)
		if err != nil {
			t.Fatal(err)
		}
		got := summary(result)
		if got != s.want {
			t.Errorf("step %d: got %q, want %q\n%+v", i+1, got, s.want, result)
		}
	}
}

func summary(result lang.Result) string {
	var parts []string
	for _, c := range result.Cases {
		parts = append(parts, c.Name+" "+cmp.Or(string(c.Cause), string(c.Status)))
	}
	for _, p := range result.Problems {
		parts = append(parts, fmt.Sprint(p.Package, " ", p.Kind, " ", p.Missing))
	}
	if result.Canary != lang.NoCanary {
		parts = append(parts, "canary "+string(result.Canary))
	}
	return strings.Join(parts, ", ")
}

func named(tests ...string) lang.Request { return lang.Request{Tests: tests} }

func TestNothingOfAnEarlierTreeRuns(t *testing.T) {
	// Ninja cannot build a project that does not say what makes a library.
	const forMake = "add_custom_target(late COMMAND ar rc late.a)\nadd_dependencies(shop late)\n" +
		"target_link_libraries(shop ${CMAKE_BINARY_DIR}/late.a)\n"
	for name, extra := range map[string]string{"Ninja": "", "Make": forMake} {
		t.Run(name, func(t *testing.T) {
			first := maps.Clone(shop)
			first[lists] += extra
			const both = "mag_test passed, zero_test passed"
			follow(t, first,
				step{want: both},
				step{change: files{"tests/mag_test.c": asserting("twice(1)")},
					want: "zero_test passed, mag_test missing_name [twice]"},
				step{change: files{"shop.c": "int x"}, want: "mag_test syntax [], zero_test syntax []"},
				step{change: files{"tests/mag_test.c": negative}, request: named("mag_test"),
					want: "mag_test assertion"},
				step{request: lang.Request{Files: []string{"tests/zero_test.c"}}, want: "zero_test passed"},
				step{request: lang.Request{Tests: []string{"mag_test"}, Canary: true},
					want: "mag_test passed, canary failed"},
				step{want: both},
				step{change: files{lists: shopLists + "add_test(old ./mag_test)"}, want: "old skipped"},
				step{change: files{lists: "project(shop C)"}, want: ""},
				step{change: files{lists: "project(shop C)\nfind_package(NoSuch REQUIRED)"}, want: " environment []"},
			)
		})
	}
}

func TestLayouts(t *testing.T) {
	const (
		top       = "cmake_minimum_required(VERSION 3.19)\nproject(shop C)\n"
		readsData = "#include <stdio.h>\nint main(void) { return !fopen(\"../shop.c\", \"r\"); }\n"
	)
	follow(t, files{"shop.c": buggy, "tests/a.c": readsData, "tests/ok.c": "int main(void) { return 0; }\n"},
		step{change: files{lists: top + "add_executable(unit_tests tests/a.c)"}, want: "unit_tests passed"},
		step{
			change: files{
				lists:            top + "add_subdirectory(tests)",
				"tests/" + lists: "enable_testing()\nadd_executable(ok EXCLUDE_FROM_ALL ok.c)\nadd_test(\"a (b)+\" ok)",
			},
			request: named("a (b)+"), want: "a (b)+ passed",
		},
		step{
			change: files{lists: top + "enable_testing()\nadd_test(hangs sleep 600)\nadd_test(after true)\n" +
				"set_tests_properties(hangs PROPERTIES TIMEOUT 1)"},
			want: "hangs hang, after passed",
		},
	)
}
