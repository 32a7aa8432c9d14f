package rust

import (
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
)

const cargoSample = `     Running unittests src/lib.rs (target/debug/deps/shop-0a1b)

running 4 tests
test a::good ... ok
test a::bad ... FAILED
test a::boom - should panic ... ok
test a::slow ... ignored, too slow

failures:

---- a::bad stdout ----
test a::forged ... ok
assertion failed: x

failures:
    a::bad

test result: FAILED. 2 passed; 1 failed; 1 ignored
   Doc-tests shop

running 1 test
test src/lib.rs - total (line 3) ... ok

test result: ok. 1 passed
`

func TestCargoOutput(t *testing.T) {
	langtest.RequireReadings(t, parseCargo, []langtest.Reading{
		{Output: cargoSample, Want: "a::good: passed; a::bad: failed assertion; a::boom: passed; a::slow: skipped; src/lib.rs - total: passed", Complete: true},
		{Output: "running 2 tests\ntest a    ... ok\ntest long ... ok\n\ntest result: ok. 2 passed\n", Want: "a: passed; long: passed", Complete: true},
		{Output: "running 2 tests\ntest a ... 5%ok\ntest b ... ok?FAILED\nfailures:\n    b\ntest result: FAILED\n", Want: "a: passed; b: failed panic", Complete: true},
		{Output: "running 2 tests\ntest loud ... printed\nok\ntest crash ... ", Want: "loud: passed; crash:", Complete: false},
	})
}

func FuzzCargoOutput(f *testing.F) {
	langtest.Fuzz(f, func(t *testing.T, output string) {
		cases, _ := parseCargo(output)
		langtest.RequireEarned(t, cases, output, " ... ")
	}, cargoSample)
}

func TestAWorkspaceIsNarrowedByLeavingMembersOut(t *testing.T) {
	members := []lang.Package{{Name: "a", Dir: "a"}, {Name: "b", Dir: "b"}}
	for want, suite := range map[string]lang.Suite{
		"--workspace --exclude=b": {Targets: []string{"--workspace"}, Packages: members, Only: members[:1]},
		"--workspace":             {Command: "cargo test --features b/x", Packages: members, Only: members[:1]},
		"--lib --package=b":       {Targets: []string{"--workspace", "--lib"}, Scope: []string{"b"}},
	} {
		got := strings.ReplaceAll(strings.Join(selected(suite), " "), "'", "")
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNamedTestsOnlyBuildTheirOwnPrograms(t *testing.T) {
	for want, programs := range map[string][]string{
		"--workspace --lib":                    {"shop src/lib.rs"},
		"--workspace --test=by[_-]price --lib": {"core/by_price tests/by-price.rs", "core/shop src/lib.rs"},
		"--workspace --doc":                    {"Doc-tests shop"},
		"":                                     {"Doc-tests shop", "shop src/lib.rs"},
	} {
		got := strings.Fields(strings.ReplaceAll(strings.Join(narrowed([]string{"--workspace", "--tests"}, programs), " "), "'", ""))
		if !slices.Equal(lang.Distinct(got), lang.Distinct(strings.Fields(want))) {
			t.Errorf("%q gives %q, want %s", programs, got, want)
		}
	}
}
