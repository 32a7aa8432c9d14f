//go:build slow

package prover_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
)

// traced searches commits, oldest first, as `huginn bisect` does with a change of tests that it is not told the name of.
// It gives the position of the commit that it names, or -1.
func traced(t *testing.T, commits []files, tests files) (at int, followed []string, found proof.History) {
	t.Helper()
	t.Parallel()
	repo, p := newProver(t)
	var ids []string
	today := ""
	for _, commit := range commits {
		today = repo.Add(today, commit)
		ids = append(ids, today)
	}
	repro := proof.Repro{Base: today}
	var err error
	repro.Commit, repro.Files, err = p.TestsOnto(t.Context(), today, today, repo.Add(today, tests))
	if err != nil {
		t.Fatal(err)
	}
	subject, err := p.FindTests(t.Context(), repro)
	if err != nil {
		t.Fatal(err)
	}
	tester, err := p.Backport(t.Context(), subject.Repro)
	if err != nil {
		t.Fatal(err)
	}
	defer tester.Close()
	tester.FollowAny()
	found, err = (&bisect.Search{Mirror: repo.Mirror, Tester: tester, Today: today}).Introduced(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if found.Commit == nil {
		return -1, tester.Tests(), found
	}
	return slices.Index(ids, found.Commit.ID), tester.Tests(), found
}

// tracedByName searches with the tests that a repro names.
func tracedByName(t *testing.T, p prover.Prover, repro proof.Repro) (proof.History, error) {
	t.Helper()
	tester, err := p.Backport(t.Context(), repro)
	if err != nil {
		t.Fatal(err)
	}
	defer tester.Close()
	return (&bisect.Search{Mirror: p.Mirror, Tester: tester, Today: repro.Base}).Introduced(t.Context())
}

const (
	doubles = "def twice(n):\n    return n * 2\n"
	addsTwo = "def twice(n):\n    return n + 2\n"
)

func TestChangedDataIsTracedThroughTheTestThatReadsIt(t *testing.T) {
	const reader = `package shop

import (
	"os"
	"strings"
	"testing"
)

func TestNeedsAServer(t *testing.T) { t.Error("no server") }

func TestWords(t *testing.T) {
	words, _ := os.ReadFile("testdata/words.txt")
	for _, word := range strings.Fields(string(words)) {
		if Shout(word) != strings.ToUpper(word) {
			t.Error(word)
		}
	}
}
`
	const shout = "package shop\n\nimport \"strings\"\n\nfunc Shout(s string) string { return strings.ToUpper(s) }\n"
	at, followed, found := traced(t, []files{
		{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": shout, "shop_test.go": reader, "testdata/words.txt": "a\n"},
		{"shop.go": swap(shout, "ToUpper(s)", "ToUpper(s[:1])")},
		{"README.md": "A shop.\n"},
	}, files{"testdata/words.txt": "a\nbc\n"})
	if at != 1 || !slices.Equal(followed, []string{"TestWords"}) {
		t.Errorf("got commit %d for %v: %+v", at, followed, found)
	}
}

func TestOfSeveralNewTestsTheOneThatOncePassedIsFollowed(t *testing.T) {
	const tests = "from shop import twice\n\n\ndef test_never():\n    assert twice(1) == 9\n\n\n" +
		"def test_once():\n    assert twice(5) == 10\n"
	at, followed, found := traced(t,
		[]files{{"shop.py": doubles, "test_shop.py": ""}, {"shop.py": addsTwo}, {"README.md": "A shop.\n"}},
		files{"test_shop.py": tests})
	if at != 1 || !slices.Equal(followed, []string{"test_shop.py::test_once"}) {
		t.Errorf("got commit %d for %v: %+v", at, followed, found)
	}
}

func TestTheTestThatOncePassedMayFailInAnotherWayThanTheFirst(t *testing.T) {
	const tests = "from shop import twice\n\n\ndef test_never():\n    assert twice(1) == 9\n\n\n" +
		"def test_once():\n    assert twice('a') == 'aa'\n"
	at, followed, found := traced(t,
		[]files{{"shop.py": doubles, "test_shop.py": ""}, {"shop.py": addsTwo}, {"README.md": "A shop.\n"}},
		files{"test_shop.py": tests})
	if at != 1 || !slices.Equal(followed, []string{"test_shop.py::test_once"}) {
		t.Errorf("got commit %d for %v: %+v", at, followed, found)
	}
}

// The line before the new one is younger than the bug, and fails wherever the new one would pass.
func TestANewAssertionIsCarriedBackWithoutItsYoungerNeighbour(t *testing.T) {
	const (
		oldest   = "from shop import twice\n\n\ndef test_twice():\n    assert twice(2) == 4\n"
		younger  = oldest + "    assert twice(0) is None\n"
		zeroless = "def twice(n):\n    return n + 2 if n else None\n"
	)
	at, _, found := traced(t, []files{
		{"shop.py": doubles, "test_shop.py": oldest},
		{"shop.py": addsTwo},
		{"shop.py": zeroless, "test_shop.py": younger},
	}, files{"test_shop.py": younger + "    assert twice(5) == 10\n"})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

// Without the name that today's file imports, only the new row is carried back, and it gets another number.
func TestANumberedRowIsNotTakenForAnother(t *testing.T) {
	table := func(imports, rows string) string {
		return "import pytest\nfrom shop import " + imports + "\n\nROWS = [\n" + rows + "]\n\n\n" +
			"@pytest.mark.parametrize('row', ROWS)\ndef test_twice(row):\n    assert twice(row[0]) == row[1]\n"
	}
	const same, fresh = "    (2, 4),\n", "    (5, 10),\n"
	const dropped = "    (2, 2 + 2),\n    (2, 2 * 2),\n"
	at, _, found := traced(t, []files{
		{"shop.py": doubles, "test_shop.py": table("twice", dropped+same)},
		{"shop.py": addsTwo},
		{"shop.py": addsTwo + "half = 1\n", "test_shop.py": table("twice, half", same)},
	}, files{"test_shop.py": table("twice, half", same+fresh)})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

// The test reads a committed copy of the source, which the build writes, and which was brought up to date late.
func TestAStaleBuiltFileDoesNotMoveTheBlame(t *testing.T) {
	const makefile = "test:\n\tcp source.py shop.py\n\tpython3 -m pytest\n"
	at, _, found := traced(t, []files{
		{"Makefile": makefile, "source.py": doubles, "shop.py": doubles, "test_shop.py": ""},
		{"source.py": addsTwo},
		{"shop.py": addsTwo},
	}, files{"test_shop.py": "from shop import twice\n\n\ndef test_five():\n    assert twice(5) == 10\n"})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestWhereAFailureBeginsIsToldButNotBlamed(t *testing.T) {
	at, _, found := traced(t,
		[]files{{"shop.py": addsTwo, "test_shop.py": ""}, {"shop.py": swap(addsTwo, "+ 2", "// 0")}},
		files{"test_shop.py": "from shop import twice\n\n\ndef test_five():\n    assert twice(5) == 10\n"})
	if at != -1 || !strings.Contains(found.Words(strings.TrimSpace), "since "+proof.Short(found.Suspect.ID)) {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

// The samples are code that does not load, and the project's other test never ends.
func TestATestThatIsNamedAfterChangedDataIsFoundAlone(t *testing.T) {
	t.Parallel()
	for _, layout := range []struct{ name, sample, id string }{
		{"a file", "samples/*.py", "file.stem"},
		{"a new folder", "samples/*/main.py", "file.parent.name"},
	} {
		reader := "import pathlib\nimport time\n\nimport pytest\nfrom shop import twice\n\n" +
			"SAMPLES = pathlib.Path(__file__).parent.glob('" + layout.sample + "')\n\n\n" +
			"@pytest.mark.parametrize('sample', SAMPLES, ids=lambda file: " + layout.id + ")\n" +
			"def test_sample(sample):\n    exec(sample.read_text())\n\n\n" +
			"def test_main_is_endless():\n    time.sleep(3600)\n"
		small, large := "tests/"+swap(layout.sample, "*", "small"), "tests/"+swap(layout.sample, "*", "large")
		t.Run(layout.name, func(t *testing.T) {
			at, followed, found := traced(t, []files{
				{"shop.py": doubles, "conftest.py": "", "tests/test_all.py": reader, small: "assert twice(2) == 4\n"},
				{"shop.py": addsTwo},
				{"README.md": "A shop.\n"},
			}, files{large: "def test_large():\n    pass\n\n\nassert twice(5) == 10\n"})
			if at != 1 || !slices.Equal(followed, []string{"tests/test_all.py::test_sample[large]"}) {
				t.Errorf("got commit %d for %v: %+v", at, followed, found)
			}
		})
	}
}

// A helper loads the data, and a run of the whole suite would not end.
func TestChangedDataIsTracedThroughTestsInAnotherFolder(t *testing.T) {
	const helper = "import pathlib\n\n\ndef numbers():\n" +
		"    return pathlib.Path('tests/fixtures/numbers.txt').read_text().split()\n"
	const reader = "from helper import numbers\nfrom shop import twice\n\n\ndef test_all():\n" +
		"    assert all(twice(int(n)) == int(n) * 2 for n in numbers())\n"
	at, followed, found := traced(t, []files{
		{
			"shop.py": doubles, "conftest.py": "", "tests/fixtures/numbers.txt": "2\n",
			"tests/math/helper.py": helper, "tests/math/test_twice.py": reader,
			"tests/slow/test_endless.py": "import time\n\n\ndef test_endless():\n    time.sleep(3600)\n",
		},
		{"shop.py": addsTwo},
	}, files{"tests/fixtures/numbers.txt": "2\n5\n"})
	if at != 1 || !slices.Equal(followed, []string{"tests/math/test_twice.py::test_all"}) {
		t.Errorf("got commit %d for %v: %+v", at, followed, found)
	}
}

// The first row always panics, so the second only ever runs if it is run alone.
func TestASubtestIsRunAloneIfASiblingPanics(t *testing.T) {
	const source = "package shop\n\nfunc Twice(n int) int { return n * 2 }\n"
	const tests = `package shop

import "testing"

func TestTwice(t *testing.T) {
	t.Run("broken", func(t *testing.T) { panic("always") })
	t.Run("five", func(t *testing.T) {
		if Twice(5) != 10 {
			t.Error("wrong")
		}
	})
}
`
	t.Parallel()
	repo, p := newProver(t)
	sound := repo.Add("", files{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": source, "shop_test.go": tests})
	today := repo.Add(sound, files{"shop.go": swap(source, "*", "+")})
	found, err := tracedByName(t, p, proof.Repro{Base: today, Commit: today, Tests: []string{"TestTwice/five"}})
	if err != nil || found.Commit == nil || found.Commit.ID != today {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestALargeTableDoesNotCrowdOutTheTestThatOncePassed(t *testing.T) {
	const tests = "import pytest\nfrom shop import twice\n\n\n@pytest.mark.parametrize('n', range(30))\n" +
		"def test_never(n):\n    assert twice(n) == -1\n\n\ndef test_once():\n    assert twice(5) == 10\n"
	at, followed, found := traced(t,
		[]files{{"shop.py": doubles, "test_shop.py": ""}, {"shop.py": addsTwo}},
		files{"test_shop.py": tests})
	if at != 1 {
		t.Errorf("got commit %d for %v: %+v", at, followed, found)
	}
}

func TestASubTestIsTracedAloneUnlessItReliesOnItsSiblings(t *testing.T) {
	t.Parallel()
	const source = "package shop\n\nvar Factor int\n\nfunc Scale(n int) int { return n * max(Factor, 2) }\n"
	commits := []files{
		{"go.mod": "module shop\n\ngo 1.21\n", "shop.go": source},
		{"shop.go": swap(source, "n *", "n +")},
		{"README.md": "Shop\n"},
	}
	test := func(sibling, check string) files {
		return files{"shop_test.go": `package shop

import "testing"

func TestScale(t *testing.T) {
	t.Run("first", func(t *testing.T) { ` + sibling + ` })
	t.Run("second", func(t *testing.T) { if ` + check + ` { t.Error(Scale(5)) } })
}
`}
	}
	for name, tests := range map[string]files{
		"a sibling that hangs at the older commit": test("for Scale(1) == 2 {}", "Scale(5) != 10"),
		"a sibling that prepares it":               test("Factor = 3", "Scale(5) != 15"),
	} {
		t.Run(name, func(t *testing.T) {
			at, _, found := traced(t, commits, tests)
			if at != 1 {
				t.Errorf("got commit %d: %+v", at, found)
			}
		})
	}
}

func TestAChangedTestThatDoesNotCompileLeavesTheOthersToBeTraced(t *testing.T) {
	test := func(name, condition string) string {
		return "package shop\n\nimport \"testing\"\n\nfunc " + name + "(t *testing.T) {\n\tif " + condition + " {\n\t\tt.Fail()\n\t}\n}\n"
	}
	at, followed, _ := traced(t, []files{
		{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n\nfunc Twice(n int) int { return n * 2 }\n"},
		{"shop.go": "package shop\n\nfunc Twice(n int) int { return n + 2 }\n"},
		{"README": "later"},
	}, files{"twice_test.go": test("TestTwice", "Twice(5) != 10"), "half_test.go": test("TestHalf", "Half(4) != 2")})
	if at != 1 || !slices.Equal(followed, []string{"TestTwice"}) {
		t.Errorf("got the commit at %d for %v", at, followed)
	}
}

func TestATypeThatBecameTooStrictIsTraced(t *testing.T) {
	at, _, _ := traced(t, []files{
		{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n\nfunc Keep(any) {}\n"},
		{"shop.go": "package shop\n\nfunc Keep(int) {}\n"},
		{"README": "later"},
	}, files{"shop_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestText(*testing.T) { Keep(\"a\") }\n"})
	if at != 1 {
		t.Errorf("got the commit at %d", at)
	}
}

func TestAFailureThatIsNoPartOfTheChangeIsNotTraced(t *testing.T) {
	t.Parallel()
	repo, p := newProver(t)
	today := repo.Add("", files{"shop.py": addsTwo})
	written := repo.Add(today, files{"test_shop.py": "def test_new():\n    assert False\n"})
	repro := proof.Repro{Base: today, Commit: written, Files: []string{"test_shop.py"}}
	subject, err := p.ForCommand("false").FindTests(t.Context(), repro)
	if err == nil {
		t.Errorf("got %+v", subject)
	}
}

func TestAFileOfTestsIsCarriedBackWithItsLineInTheIndex(t *testing.T) {
	const manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\nautotests = false\n\n" +
		"[[test]]\nname = 'all'\npath = 'tests/all.rs'\n"
	at, _, found := traced(t, []files{
		{"Cargo.toml": manifest, "src/lib.rs": "pub fn twice(n: i32) -> i32 { n * 2 }\n", "tests/all.rs": "\n"},
		{"src/lib.rs": "pub fn twice(n: i32) -> i32 { n + 2 }\n", "tests/all.rs": "mod twice;\n", "tests/twice.rs": "\n"},
		{"tests/all.rs": "mod twice;\nmod younger;\n", "tests/younger.rs": "\n"},
	}, files{"tests/twice.rs": "#[test]\nfn five() { assert_eq!(shop::twice(5), 10) }\n"})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestASingleTestIsTracedBesideAScriptThatNeverEnds(t *testing.T) {
	at, followed, found := traced(t, []files{
		{"Makefile": "test:\n\tsh drive.sh\n", "drive.sh": "#!/bin/sh\nsleep 3600\n", "shop.py": doubles, "test_shop.py": ""},
		{"shop.py": addsTwo},
	}, files{"test_shop.py": "from shop import twice\n\n\ndef test_five():\n    assert twice(5) == 10\n"})
	if at != 1 || !slices.Equal(followed, []string{"test_shop.py::test_five"}) {
		t.Errorf("got commit %d for %v: %+v", at, followed, found)
	}
}

// The commit at fault wrote the test's helper, and beside it a test of a name that it also brought.
func TestATestIsCarriedBackWithItsHelperAndWithoutItsNeighbours(t *testing.T) {
	const header = "package shop\n\nimport \"testing\"\n\nfunc TestOld(*testing.T) {}\n"
	const younger = header + "\nfunc check(t *testing.T, n int) {\n\tif Twice(n) != n*2 {\n\t\tt.Fail()\n\t}\n}\n\n" +
		"func TestStep(t *testing.T) { check(t, Step) }\n"
	at, _, found := traced(t, []files{
		{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n\nfunc Twice(n int) int { return n * 2 }\n", "shop_test.go": header},
		{"shop.go": "package shop\n\nconst Step = 2\n\nfunc Twice(n int) int { return n + Step }\n", "shop_test.go": younger},
		{"README": "later"},
	}, files{"shop_test.go": younger + "\nfunc TestFive(t *testing.T) { check(t, 5) }\n"})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestAFileThatOnlyHasToCompileIsTraced(t *testing.T) {
	at, _, found := traced(t, []files{
		{"Cargo.toml": "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n", "src/lib.rs": "pub const N: u8 = 1;\n"},
		{"src/lib.rs": "pub const N: u16 = 1;\n"},
		{"README": "later"},
	}, files{"tests/fits.rs": "const _: u8 = shop::N;\n"})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestANameThatWasLostIsTraced(t *testing.T) {
	at, _, found := traced(t,
		[]files{{"shop.py": doubles, "test_shop.py": ""}, {"shop.py": swap(doubles, "twice", "_twice")}, {"README": "later"}},
		files{"test_shop.py": "from shop import twice\n\n\ndef test_five():\n    assert twice(5) == 10\n"})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestAYoungerHelperInAnotherFileIsCarriedBack(t *testing.T) {
	t.Parallel()
	const goHeader = "package shop\n\nimport \"testing\"\n\n"
	for name, sample := range map[string]struct{ sound, broken, helper, test files }{
		"a fixture": {
			files{"shop.py": doubles, "conftest.py": "", "test_shop.py": ""},
			files{"shop.py": addsTwo},
			files{"conftest.py": "import pytest\n\n\n@pytest.fixture\ndef five():\n    return 5\n"},
			files{"test_shop.py": "from shop import twice\n\n\ndef test_five(five):\n    assert twice(five) == 10\n"},
		},
		"a function beside a test of a younger name": {
			files{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n\nfunc Twice(n int) int { return n * 2 }\n"},
			files{"shop.go": "package shop\n\nconst Step = 2\n\nfunc Twice(n int) int { return n + Step }\n"},
			files{"step_test.go": goHeader + "func five() int { return 5 }\n\nfunc TestStep(*testing.T) { Twice(Step) }\n"},
			files{"shop_test.go": goHeader + "func TestFive(t *testing.T) {\n\tif Twice(five()) != 10 {\n\t\tt.Fail()\n\t}\n}\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			at, _, found := traced(t, []files{sample.sound, sample.broken, sample.helper}, sample.test)
			if at != 1 {
				t.Errorf("got commit %d: %+v", at, found)
			}
		})
	}
}

func TestANamedTestIsTracedBesideOneThatDoesNotCompile(t *testing.T) {
	t.Parallel()
	const source = "package shop\n\nfunc Twice(n int) int { return n * 2 }\n"
	repo, p := newProver(t)
	sound := repo.Add("", files{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": source})
	today := repo.Add(sound, files{"shop.go": swap(source, "*", "+")})
	written := repo.Add(today, files{
		"five_test.go": goTestFile("", "if Twice(5) != 10 {\n\t\tt.Fail()\n\t}"),
		"half_test.go": swap(goTestFile("", "Half()"), "TestNew", "TestHalf"),
	})
	repro := proof.Repro{Base: today, Commit: written, Tests: []string{"TestNew"}, Files: []string{"five_test.go", "half_test.go"}}
	found, err := tracedByName(t, p, repro)
	if err != nil || found.Commit == nil || found.Commit.ID != today {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestASkippedTestIsNotTracedThroughAnotherCommand(t *testing.T) {
	t.Parallel()
	repo, p := newProver(t)
	today := repo.Add("", files{
		"Makefile": "test:\n\tsh broken.sh\n", "broken.sh": "echo NameError; exit 1\n",
		"test_shop.py": "import pytest\n\n\ndef test_five():\n    pytest.skip()\n",
	})
	repro := proof.Repro{Base: today, Commit: today, Tests: []string{"test_shop.py::test_five"}, Files: []string{"test_shop.py"}}
	found, err := tracedByName(t, p, repro)
	if err == nil || !strings.Contains(err.Error(), "skipped test_shop.py::test_five") {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestAnInstallThatUncoversAnotherFailureIsTriedAgain(t *testing.T) {
	const uses = "from six import ensure_str\n\n\n"
	t.Parallel()
	repo, p := newProver(t)
	ids := []string{""}
	for _, commit := range []files{
		{"requirements.txt": "six==1.10.0\n", "shop.py": uses + doubles, "test_shop.py": ""},
		{"requirements.txt": "six==1.16.0\n"},
		{"shop.py": uses + addsTwo},
		{"requirements.txt": "pytest\n", "shop.py": addsTwo},
		{"test_shop.py": "from shop import twice\n\n\ndef test_it():\n    assert twice(5) == 10\n"},
	} {
		ids = append(ids, repo.Add(ids[len(ids)-1], commit))
	}
	today := ids[5]
	repro := proof.Repro{Base: today, Commit: today, Files: []string{"test_shop.py"}, Tests: []string{"test_it"}}
	found, err := tracedByName(t, installing(t, p, today), repro)
	if err != nil || found.Commit == nil || found.Commit.ID != ids[3] {
		t.Errorf("got %+v and %v", found, err)
	}
}

func TestATestIsNotMergedIntoAClassOfAnotherStyle(t *testing.T) {
	const (
		heading = "import unittest\n\nimport pytest\n\nimport shop\n\n\n"
		first   = "    def test_first(self):\n        pass\n\n    def test_second(self):\n        pass\n"
		modern  = heading + "class TestShop:\n    @pytest.fixture\n    def five(self):\n        return 5\n\n" + first
		younger = "\n    @pytest.mark.parametrize('n', shop.SIZES)\n    def test_sizes(self, n):\n        pass\n"
		added   = "\n    def test_keyword(self, five):\n        assert shop.twice(n=five) == 10\n"
		renamed = "def twice(m):\n    return m * 2\n"
	)
	at, _, found := traced(t, []files{
		{"shop.py": doubles, "test_shop.py": heading + "class TestShop(unittest.TestCase):\n" + first},
		{"shop.py": renamed},
		{"shop.py": renamed + "SIZES = [1]\n", "test_shop.py": modern + younger},
	}, files{"test_shop.py": modern + added + younger})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

// In this project a Go test is accompanied by data that looks like the work of a script, which always fails.
var besideAFailingScript = struct{ base, fix, tests files }{
	base: files{
		"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n\nfunc Twice(n int) int { return n + 2 }\n",
		"old_test.go":  "package shop\n\nimport \"testing\"\n\nfunc TestOld(*testing.T) {}\n",
		"package.json": `{"scripts": {"test": "node drive.js"}}`, "drive.js": "process.exit(1)\n",
	},
	fix:   files{"shop.go": "package shop\n\nfunc Twice(n int) int { return n * 2 }\n"},
	tests: files{"new_test.go": goTestFile("", "if Twice(5) != 10 {\n\t\tt.Fail()\n\t}"), "fixtures/a.js": "// Data.\n"},
}

func TestAScriptThatAlwaysFailsIsNotTraced(t *testing.T) {
	sample := besideAFailingScript
	at, followed, found := traced(t, []files{with(sample.base, sample.fix), sample.base}, sample.tests)
	if at != 1 || len(followed) != 1 {
		t.Errorf("got commit %d for %v: %+v", at, followed, found)
	}
}

func TestAScriptThatAlwaysFailsDoesNotSpoilGreen(t *testing.T) {
	sample := besideAFailingScript
	judge(t, sample.base, map[string]change{"a fix": proven(with(sample.fix, sample.tests), "older_failures")})
}

func TestAScriptThatStartsFailingIsNotTakenForTheRedTest(t *testing.T) {
	sample := besideAFailingScript
	const reads = "process.exit(require('fs').readFileSync('shop.go', 'utf8').includes('+ 2') ? 0 : 1)\n"
	judge(t, with(sample.base, files{"drive.js": reads}), map[string]change{
		"a fix": unproven(with(sample.fix, sample.tests), proof.FailingKind),
	})
}

func TestTodaysScriptRunsTheTestsWhereAnOlderOneCannot(t *testing.T) {
	const script = "import unittest\n\nunittest.TextTestRunner().run(unittest.defaultTestLoader.discover('.'))\n"
	const header = "import unittest\n\nfrom shop import twice\n\n\nclass Twice(unittest.TestCase):\n"
	const old = header + "    def test_two(self):\n        self.assertEqual(twice(2), 4)\n"
	at, _, found := traced(t, []files{
		{"Makefile": "test:\n\tpython3 runtests.py\n", "runtests.py": "import withdrawn\n" + script, "shop.py": doubles, "test_shop.py": old},
		{"shop.py": addsTwo},
		{"runtests.py": script},
	}, files{"test_shop.py": old + "\n    def test_five(self):\n        self.assertEqual(twice(5), 10)\n"})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestARowIsCarriedBackWithoutItsYoungerSiblings(t *testing.T) {
	const source = "package shop\n\nfunc Twice(n int) int { return n * 2 }\n"
	const table = `package shop

import "testing"

func TestTwice(t *testing.T) {
	step := Step
	for name, row := range map[string][2]int{
		"a step": {step, 4},
		"five":   {5, 7},
	} {
		t.Run(name, func(t *testing.T) {
			if Twice(row[0]) != row[1] {
				t.Error(Twice(row[0]))
			}
		})
	}
}
`
	at, _, found := traced(t, []files{
		{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": source},
		{"shop.go": swap(source, "* 2", "+ Step") + "\nconst Step = 2\n", "shop_test.go": table},
		{"README.md": "Shop\n"},
	}, files{"shop_test.go": swap(table, "5, 7", "5, 10")})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestOnlyTheCrateOfTheTestIsBuilt(t *testing.T) {
	crate := func(name string) string {
		return "[package]\nname = '" + name + "'\nversion = '0.1.0'\nedition = '2021'\n"
	}
	const source = "pub fn twice(n: i32) -> i32 { n * 2 }\n"
	at, _, found := traced(t, []files{
		{
			"Cargo.toml": "[workspace]\nmembers = ['calc', 'app']\nresolver = '2'\n", "calc/Cargo.toml": crate("calc"),
			"app/Cargo.toml":  crate("app") + "[dependencies]\ncalc = {path = '../calc'}\n",
			"calc/src/lib.rs": source, "app/src/lib.rs": "compile_error!(\"it was built\");\n",
		},
		{"calc/src/lib.rs": swap(source, "*", "+")},
		{"README.md": "Shop\n"},
	}, files{"calc/tests/twice.rs": "#[test]\nfn five() { assert_eq!(calc::twice(5), 10) }\n"})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestAGoCommitIsTriedWithTodaysModules(t *testing.T) {
	const source = "package shop\n\nimport \"github.com/google/uuid\"\n\nfunc Length() int { return len(uuid.Nil) }\n"
	module := func(version string) string {
		return "module shop\n\ngo 1.22\n\nrequire github.com/google/uuid " + version + "\n"
	}
	const sums = "github.com/google/uuid v1.6.0 h1:NIvaJDMOsjHA8n1jAhLSgzrAzy1Hgr+hNrb57e+94F0=\n" +
		"github.com/google/uuid v1.6.0/go.mod h1:TIyPZe4MgqvfeYDBFedMoGGpEw/LqOeaOT+nhxU+yHo=\n"
	t.Parallel()
	repo, p := newProver(t)
	sound := repo.Add("", files{"go.mod": module("v1.99.0"), "go.sum": "\n", "shop.go": source}) // that version never was
	cause := repo.Add(sound, files{"shop.go": swap(source, "Nil)", "Nil) + 1")})
	today := repo.Add(cause, files{
		"go.mod": module("v1.6.0"), "go.sum": sums, "new_test.go": goTestFile("", "if Length() != 16 {\n\t\tt.Fail()\n\t}"),
	})
	repro := proof.Repro{Base: today, Commit: today, Files: []string{"new_test.go"}, Tests: []string{"TestNew"}}
	found, err := tracedByName(t, installing(t, p, today), repro)
	if err != nil || found.Commit == nil || found.Commit.ID != cause {
		t.Errorf("got %+v and %v", found, err)
	}
}

// The nearest tests have nothing to do with it, and would not end.
func TestATestInASharedHelperIsTracedThroughThoseThatImportIt(t *testing.T) {
	const source = "package memory\n\nfunc Twice(n int) int { return n * 2 }\n"
	const helper = "package test\n\nimport \"testing\"\n\nfunc All(t *testing.T, twice func(int) int) {\n" +
		"\tif twice(2) != 4 {\n\t\tt.Fail()\n\t}\n}\n"
	const user = "package memory\n\nimport (\n\t\"testing\"\n\n\t\"shop/store/test\"\n)\n\n" +
		"func TestMemory(t *testing.T) { test.All(t, Twice) }\n"
	const endless = "package store\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestEndless(*testing.T) { time.Sleep(time.Hour) }\n"
	at, followed, found := traced(t, []files{
		{
			"go.mod": "module shop\n\ngo 1.22\n", "memory/memory.go": source, "memory/memory_test.go": user,
			"store/test/all.go": helper, "store/store_test.go": endless,
		},
		{"memory/memory.go": swap(source, "*", "+")},
	}, files{"store/test/all.go": swap(helper, "(2) != 4", "(5) != 10")})
	if at != 1 || !slices.Equal(followed, []string{"TestMemory"}) {
		t.Errorf("got commit %d for %v: %+v", at, followed, found)
	}
}

func TestDependenciesThatGaveAnAnswerAreTriedFirstAtTheNextCommit(t *testing.T) {
	const old = "import six\n\n\n" + doubles
	t.Parallel()
	repo, p := newProver(t)
	oldest := repo.Add("", files{"requirements.txt": "six==1.15.0\n", "shop.py": old, "test_shop.py": ""})
	older := repo.Add(oldest, files{"requirements.txt": "six==1.16.0\n"})
	today := repo.Add(older, files{
		"requirements.txt": "pytest\n", "shop.py": addsTwo,
		"test_shop.py": "from shop import twice\n\n\ndef test_it():\n    assert twice(5) == 10\n",
	})
	p = installing(t, p, today)
	runs := 0
	p.Progress = func(doing string) { runs += strings.Count(doing, "the test at "+proof.Short(oldest)) }
	repro := proof.Repro{Base: today, Commit: today, Files: []string{"test_shop.py"}, Tests: []string{"test_it"}}
	tester, err := p.Backport(t.Context(), repro)
	if err != nil {
		t.Fatal(err)
	}
	defer tester.Close()
	for _, commit := range []string{today, older, oldest} {
		outcome, err := tester.Try(t.Context(), commit, false)
		if err != nil || outcome.Passed == (commit == today) {
			t.Fatalf("got %+v and %v", outcome, err)
		}
	}
	if runs != 1 {
		t.Errorf("the test ran %d times at the oldest commit", runs)
	}
}

func TestANewAssertionIsCarriedBackToTheFileThatItsTestWasSplitFrom(t *testing.T) {
	test := func(imports, use string) string {
		return imports + "\n\n\ndef test_twice():\n    assert twice(2) == 4\n    assert twice(2) > 0\n\n    assert " + use + "\n"
	}
	var others string
	for _, name := range []string{"one", "two", "three", "four", "five", "six"} {
		others += "\n\ndef test_" + name + "():\n    assert len('" + name + "') > 2\n"
	}
	today := test("from errors import Refused\nfrom shop import twice", "Refused")
	at, _, found := traced(t, []files{
		{"shop.py": doubles, "conftest.py": "", "tests/test_all.py": test("from shop import twice", "twice") + others},
		{"shop.py": addsTwo},
		{"errors.py": "Refused = ValueError\n", "tests/test_all.py": others, "tests/math/test_twice.py": today},
	}, files{"tests/math/test_twice.py": swap(today, "== 4\n", "== 4\n    assert twice(5) == 10\n")})
	if at != 1 {
		t.Errorf("got commit %d: %+v", at, found)
	}
}

func TestATestBehindAFeatureIsTracedBesideOthersThatRun(t *testing.T) {
	const (
		manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[features]\nbulk = []\n"
		library  = "#[cfg(feature = \"bulk\")]\npub fn twice(n: i32) -> i32 { n * 2 }\n"
		old      = "#[test]\nfn starts() { assert_eq!(1, 1); }\n"
		added    = "#[cfg(feature = \"bulk\")]\n#[test]\nfn doubles() { assert_eq!(shop::twice(3), 6); }\n"
	)
	at, _, found := traced(t, []files{
		{"Cargo.toml": manifest, "src/lib.rs": library, "tests/all.rs": old},
		{"src/lib.rs": strings.Replace(library, "*", "+", 1)},
		{"README.md": "A shop.\n"},
	}, files{"tests/all.rs": old + added})
	if at != 1 {
		t.Errorf("named commit %d: %+v", at, found)
	}
}

func TestAnOlderBugInAnotherAssertionIsOnlyASuspect(t *testing.T) {
	shop := func(tax, twice string) files {
		return files{"calc.py": twice + "\n\ndef tax(n):\n    return " + tax + "\n"}
	}
	const test = "import calc\n\n\ndef test_both():\n    assert calc.tax(7) == 8\n    assert calc.twice(5) == 10\n"
	at, _, found := traced(t, []files{
		with(shop("n + 1", doubles), files{"test_old.py": "def test_old():\n    pass\n"}),
		shop("n", doubles), shop("n", addsTwo), shop("n + 1", addsTwo),
	}, files{"test_both.py": test})
	if at != -1 || found.Limit != proof.OtherAssertion || found.Suspect == nil {
		t.Errorf("named commit %d: %+v", at, found)
	}
}

func TestTwoAssertionsWithOneActualValueAreToldApart(t *testing.T) {
	const test = `const assert = require('node:assert'), shop = require('./shop');
require('node:test')('both', () => {
  assert.equal(shop.tax(5), 6);
  assert.equal(shop.twice(5), 10);
});
`
	shop := func(tax, twice string) files {
		return files{"shop.js": "exports.tax = (n) => " + tax + ";\nexports.twice = (n) => " + twice + ";\n"}
	}
	start := files{"package.json": `{"scripts": {"test": "node --test"}}`, "old.test.js": "require('node:test')('old', () => {});\n"}
	at, _, found := traced(t, []files{
		with(shop("n + 1", "n * 2"), start), shop("n", "n * 2"), shop("n", "n"), shop("n + 1", "n"),
	}, files{"both.test.js": test})
	if at != -1 || found.Limit != proof.OtherAssertion {
		t.Errorf("named commit %d: %+v", at, found)
	}
}
