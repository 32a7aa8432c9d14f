package prover_test

import (
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestAReviewSeesWhatNoLongerBuildsEvenWithoutTests(t *testing.T) {
	t.Parallel()
	for kind, sample := range map[string]struct{ base, head files }{
		proof.CheckFailedKind: {
			files{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n"},
			files{"tax.go": "package shop\n\nfunc Tax() int { return rate }\n"},
		},
		proof.SyntaxErrorKind: {files{"shop.py": "a = 1\n"}, files{"shop.py": "a = (\n"}},
	} {
		repo, p := newProver(t)
		base := repo.Add("", sample.base)
		found, err := p.Inspect(t.Context(), prover.Claim{Base: base, Head: repo.Add(base, sample.head)})
		if err != nil || len(found.Failures) != 1 || found.Failures[0].Kind != kind {
			t.Errorf("want one %s, got %+v and %v", kind, found, err)
		}
	}
}

func TestAFailingTestThatIsOnlyMovedIsNoNewFailure(t *testing.T) {
	t.Parallel()
	const tests = "import a\n\ndef test_old():\n    assert a.n == 0\n\ndef test_sound():\n    assert a.n == 1\n"
	repo, p := newProver(t)
	base := repo.Add("", files{"a.py": "n = 1\n", "test_a.py": tests, "test_c.py": "def test_c():\n    pass\n"})
	for source, want := range map[string]string{"n = 1\n": "", "n = 2\n": "test_b.py::test_sound"} {
		head := repo.Add(base, files{"a.py": source, "test_a.py": sandboxtest.Deleted, "test_b.py": tests})
		found, err := p.Inspect(t.Context(), prover.Claim{Base: base, Head: head})
		var failed []string
		for _, failure := range found.Failures {
			failed = append(failed, failure.Tests...)
		}
		if err != nil || strings.Join(failed, " ") != want {
			t.Errorf("want %q, got %+v and %v", want, found, err)
		}
	}
}

func TestChecksThatRunOutOfTimeFindNothingAndSaySo(t *testing.T) {
	t.Parallel()
	repo, p := newProver(t)
	p.Settings.Review.CheckTime = time.Second
	base := repo.Add("", files{"a.py": "a = 1\n", "test_a.py": "import time\n\ndef test_a():\n    time.sleep(600)\n"})
	found, err := p.Inspect(t.Context(), prover.Claim{Base: base, Head: repo.Add(base, files{"a.py": "a = 2\n"})})
	if err != nil || len(found.Failures) > 0 || !strings.Contains(found.Unchecked, "review.check_time") {
		t.Errorf("got %+v and %v", found, err)
	}
}

// Today's file of tests imports a name that the earlier commits lack, and one of those does not parse.
func TestATestIsCarriedBackWithoutWhatItsFileHasGainedSince(t *testing.T) {
	t.Parallel()
	repo, p := newProver(t)
	const (
		right    = "def twice(n):\n    return n * 2\n"
		wrong    = "def twice(n):\n    return n + 2\n"
		half     = "def half(n):\n    return n / 2\n"
		oldTests = "from shop import twice\n\n\ndef test_two():\n    assert twice(2) == 4\n"
	)
	newTests := swap(oldTests, "import twice", "import twice, half")
	start := repo.Add("", files{"shop.py": right, "test_shop.py": oldTests})
	cause := repo.Add(start, files{"shop.py": wrong})
	today := repo.Add(repo.Add(cause, files{"shop.py": "("}), files{"shop.py": wrong + half, "test_shop.py": newTests})
	written := repo.Add(today, files{"test_shop.py": newTests + "\n\ndef test_five():\n    assert twice(5) == 10\n"})
	subject, err := p.FindTests(t.Context(), proof.Repro{Base: today, Commit: written, Files: []string{"test_shop.py"}})
	if err != nil {
		t.Fatal(err)
	}
	tester, err := p.Backport(t.Context(), subject.Repro)
	if err != nil {
		t.Fatal(err)
	}
	defer tester.Close()
	found, err := (&bisect.Search{Mirror: repo.Mirror, Tester: tester, Today: today}).Introduced(t.Context())
	if err != nil || found.Commit == nil || found.Commit.ID != cause || found.Skipped == 0 {
		t.Errorf("got %+v and %v", found, err)
	}
}

func TestATestsDataBesideTheCodeIsCarriedToAnotherCommit(t *testing.T) {
	t.Parallel()
	repo, p := newProver(t)
	base := repo.Add("", files{"shop/cart.py": "a = 1\n", "shop/test_cart.py": "open('test.yaml')\n", "shop/test.yaml": "- 1\n"})
	fixed := repo.Add(base, files{"shop/cart.py": "a = 2\n", "shop/test.yaml": "- 1\n- 2\n"})
	commit, _, err := p.TestsOnto(t.Context(), base, base, fixed)
	if err != nil {
		t.Fatal(err)
	}
	changes, err := repo.Changes(t.Context(), base, commit)
	if err != nil || len(changes) != 1 || changes[0].Path != "shop/test.yaml" {
		t.Errorf("got %+v and %v", changes, err)
	}
}
