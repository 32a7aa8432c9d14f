package bisect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
)

// history is a real repository, with what the test would do at each commit: p passes, f fails, x does not build,
// c crashes, g fails in other words, r in new ones each time, and ? passes every other time.
// P passes only with its own dependencies, and i fails after an install that failed.
// O passes and o fails with its own dependencies, and neither builds without them.
// a fails at another assertion, and R compares random values.
// D passes and d fails with the packages of its time, and neither builds without them.
type history struct {
	*testing.T
	mirror  *gitops.Mirror
	letters map[string]rune
	tries   int
	dated   bool
}

func newHistory(t *testing.T) *history {
	t.Helper()
	mirror, err := gitops.OpenMirror(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &history{T: t, mirror: mirror, letters: map[string]rune{}}
}

// add makes a commit for each letter, oldest first.
func (h *history) add(commit gitops.Commit, letters string) (ids []string) {
	for _, letter := range letters {
		commit.Message += fmt.Sprint("\n", len(h.letters))
		id, err := h.mirror.Commit(h.Context(), commit)
		if err != nil {
			h.Fatal(err)
		}
		h.letters[id] = letter
		ids = append(ids, id)
		commit = gitops.Commit{Parent: id, Message: "Work"}
	}
	return ids
}

func (h *history) Try(_ context.Context, commit string, own bool) (Outcome, error) {
	h.tries++
	switch letter := h.letters[commit]; {
	case (letter == 'O' || letter == 'o') && !own:
		return Outcome{Kind: "build", Failure: "no such package", Unbuilt: true}, nil
	case letter == 'p', letter == 'O', letter == 'P' && own, letter == 'D' && h.dated, letter == '?' && h.tries%2 == 0:
		return Outcome{Passed: true}, nil
	case letter == 'x', (letter == 'D' || letter == 'd') && !h.dated:
		return Outcome{Kind: "build", Failure: "no such name", Unbuilt: true}, nil
	case letter == 'g':
		return Outcome{Kind: "assertion", Detail: "other words"}, nil
	case letter == 'r':
		return Outcome{Kind: "assertion", Detail: fmt.Sprint("nonce ", h.tries)}, nil
	case letter == 'a':
		return Outcome{Kind: "assertion", Detail: "other values", OtherAssertion: true}, nil
	case letter == 'R':
		return Outcome{Kind: "assertion", Detail: fmt.Sprint("nonce ", h.tries), OtherAssertion: true}, nil
	case letter == 'c':
		return Outcome{Kind: "panic"}, nil
	}
	return Outcome{Kind: "assertion"}, nil
}

func (h *history) HasOtherDependencies(commit string) bool {
	return strings.ContainsRune("POo", h.letters[commit])
}

func (h *history) BrokenInstall(_ context.Context, commit, other string) (string, error) {
	if h.letters[commit] == 'i' && h.letters[other] != 'i' {
		return "no such package", nil
	}
	return "", nil
}

func (h *history) AllowDated(string) bool {
	isNew := !h.dated
	h.dated = true
	return isNew
}

func (h *history) introduced(today string) proof.History {
	found, err := (&Search{Mirror: h.mirror, Tester: h, Today: today}).Introduced(h.Context())
	if err != nil {
		h.Fatal(err)
	}
	return found
}

func TestWhichCommitIsNamed(t *testing.T) {
	t.Parallel()
	for letters, want := range map[string]struct {
		commit int
		limit  proof.Limit
	}{
		"pf":                            {1, ""},
		"ppppfffffff":                   {4, ""},
		"pppfxxfxf":                     {3, ""},
		"ppxxpfff":                      {5, ""},
		"xxPPff":                        {4, ""},
		"xDDddfff":                      {3, ""},
		"xOoofff":                       {2, ""},
		"PPPfff":                        {3, ""},
		"xxxxxxxxxxxxxxxxpffffffffffff": {17, ""},
		"fffffffffffpppfffffffff":       {14, ""},
		"pffpff":                        {4, ""},
		"fffffpff":                      {6, ""},
		"ppxfff":                        {-1, proof.CannotRun},
		"ppcfff":                        {-1, proof.CannotRun},
		"xxxfff":                        {-1, proof.CannotRun},
		"ppiii":                         {-1, proof.Install},
		"ppaaff":                        {-1, proof.OtherAssertion},
		"ppfaff":                        {2, ""},
		"ppRRRR":                        {2, ""},
		"ppfii":                         {2, ""},
		"ffff":                          {-1, proof.FirstCommit},
		"?f":                            {-1, proof.Unsteady},
	} {
		h := newHistory(t)
		ids := h.add(gitops.Commit{Message: "Start"}, letters)
		found, at := h.introduced(ids[len(ids)-1]), -1
		if found.Commit != nil {
			at = slices.Index(ids, found.Commit.ID)
		}
		if at != want.commit || found.Limit != want.limit {
			t.Errorf("%s: got commit %d and %q, want %+v", letters, at, found.Limit, want)
		}
	}
}

func TestATestThatNeverPassedGivesOnlyASuspect(t *testing.T) {
	t.Parallel()
	for letters, want := range map[string]int{"xxgggfffffff": 5, "ccf": 2, "xxxfff": 3, "ffff": -1, "pxff": -1} {
		h := newHistory(t)
		ids := h.add(gitops.Commit{Message: "Start"}, letters)
		found, at := h.introduced(ids[len(ids)-1]), -1
		if found.Suspect != nil {
			at = slices.Index(ids, found.Suspect.ID)
		}
		if at != want || found.Commit != nil {
			t.Errorf("%s: got suspect %d and commit %v, want %d and none", letters, at, found.Commit, want)
		}
	}
}

func TestASearchSaysWhatStoppedIt(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	ids := h.add(gitops.Commit{Message: "Start"}, "ppxff")
	found := h.introduced(ids[len(ids)-1])
	if found.Obstacle != "no such name" {
		t.Errorf("got %+v", found)
	}
}

func TestAMergeIsSearchedWithin(t *testing.T) {
	t.Parallel()
	for branch, want := range map[string]int{"pff": 1, "fff": 0, "ppp": 3, "pxf": 3} {
		h := newHistory(t)
		trunk := h.add(gitops.Commit{Message: "Start"}, "ppp")
		ids := h.add(gitops.Commit{Parent: trunk[0], Message: "Branch"}, branch)
		merge := gitops.Commit{Parent: trunk[2], Merged: ids[2], Message: "Merge pull request #12 from a/b"}
		ids = append(ids, h.add(merge, "ff")...)
		found := h.introduced(ids[4]).Commit
		if found == nil || found.ID != ids[want] || found.Pull != 12 {
			t.Errorf("%s: got %+v, want commit %d", branch, found, want)
		}
	}
}

func TestASearchEndsAndFindsAnyOnlyChange(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(2, maxCommits).Draw(t, "size")
		cause := rapid.IntRange(0, size-2).Draw(t, "cause")
		broken := rapid.IntRange(1, size).Draw(t, "broken")
		l := line{make([]string, size), map[int]result{0: {side: same}}}
		for at, more := l.next(); more; at, more = l.next() {
			_, again := l.results[at]
			if again || len(l.results) > 60 {
				t.Fatalf("%d is tried after %v", at, l.tried())
			}
			switch {
			case at == broken && at != cause && at != cause+1:
				l.results[at] = result{side: skipped}
			case at <= cause:
				l.results[at] = result{side: same}
			default:
				l.results[at] = result{side: opposite}
			}
		}
		lastSame, firstOpposite := l.bounds()
		if lastSame != cause || firstOpposite != cause+1 {
			t.Fatalf("got %d and %d after %v", lastSame, firstOpposite, l.tried())
		}
	})
}

func TestWhichTagsAReportNames(t *testing.T) {
	t.Parallel()
	tags := strings.Fields("v1.2.0 v1.2.1 1.3.0rc1 v2.0.0-rc.1 shop@3.1.4 curl-8_5_0 nightly v1.20.0 v4.0.0-linux")
	for report, want := range map[string]string{
		"on v1.2, and 1.2.1.":       "v1.2.0 v1.2.1",
		"shop==1.3.0-rc.1":          "1.3.0rc1",
		"2.0.0rc1 but not 2.0.0":    "v2.0.0-rc.1",
		"3.1.4 with Python 3.11.2":  "shop@3.1.4",
		"curl 8.5.0 (x86_64)":       "curl-8_5_0",
		"since 1.2 and before 4.0":  "v1.2.0",
		"the nightly, 11.2 or 1.22": "",
	} {
		got := strings.Join(tagsNamed(report, tags), " ")
		if got != want {
			t.Errorf("%q names %q, want %q", report, got, want)
		}
	}
}

func TestARandomValueInTheFailureDoesNotHaveEveryCommitTried(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	ids := h.add(gitops.Commit{Message: "Work"}, "xxx"+strings.Repeat("p", 30)+strings.Repeat("r", 70))
	found := h.introduced(ids[len(ids)-1])
	if found.Commit == nil || found.Commit.ID != ids[33] || found.Tried > 20 {
		t.Errorf("got %+v", found)
	}
}

func TestTheGapBeforeASkippedStrideComesFirst(t *testing.T) {
	t.Parallel()
	l := line{make([]string, 2000), map[int]result{0: {side: same}, 64: {side: same}, 256: {side: skipped}}}
	for _, want := range []int{160, 1024} {
		at, _ := l.next()
		if at != want {
			t.Fatalf("got %d after %v, want %d", at, l.tried(), want)
		}
		l.results[at] = result{side: skipped}
	}
}

func TestWhichTagIsTheFirstRelease(t *testing.T) {
	t.Parallel()
	tags := strings.Fields("nightly deploy-2026-01-01 site@4.2.0 core@1.1.0 v2.0.0 core@1.2.0")
	for earlier, want := range map[string]string{"core@1.0.0": "core@1.1.0", "1.9": "v2.0.0", "a1b2c3d": "site@4.2.0"} {
		got := firstLike(tags, earlier)
		if got != want {
			t.Errorf("after %s: got %s, want %s", earlier, got, want)
		}
	}
}
