//go:build slow

package stage_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

func (h *hosted) rename(old, name string) {
	h.git("branch", "--move", old, name)
	h.renamed[old] = name
}

func TestWhatPeopleDoToBranchesCostsNoWork(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		stage        string
		act          func(*hosted)
		branch, base string
	}{
		"a branch named huginn": {"reproduce", func(h *hosted) { h.git("branch", "huginn") }, "huginn-issue-1", "release"},
		"its branch deleted":    {"implement", func(h *hosted) { h.git("branch", "-D", ownBranch) }, ownBranch, "release"},
		"its branch renamed":    {"implement", func(h *hosted) { h.rename(ownBranch, "clamp") }, "clamp", "release"},
		"both gone at the end": {"review", func(h *hosted) {
			h.git("branch", "-D", ownBranch)
			h.rename("release", "stable")
		}, ownBranch, "stable"},
		"the base deleted": {"implement", func(h *hosted) { h.git("branch", "-D", "release") }, ownBranch, "trunk"},
		"the base merged into it": {"prove", func(h *hosted) {
			h.commit("release", "NOTES.md", "New.\n")
			h.git("checkout", "--quiet", ownBranch)
			h.git("merge", "--quiet", "--no-edit", "release")
			h.git("checkout", "--quiet", "--detach")
		}, ownBranch, "release"},
	} {
		t.Run(name, func(t *testing.T) {
			h := startHosted(t, "release", nil)
			h.during(test.stage, test.act)
			h.drive()
			h.wantEnd(run.Completed, oneProof)
			h.wantProven(test.branch, test.base)
		})
	}
}

func TestAChangeThatGrowsWithItsNewBaseIsProvenAgain(t *testing.T) {
	h := startHosted(t, "release", nil)
	h.commit("release", "NOTES.md", "Only here.\n")
	h.during("review", func(h *hosted) { h.git("branch", "-D", "release") })
	h.drive()
	h.wantEnd(run.Completed, oneProof+" prove:again prove:passed review:passed")
	h.wantProven(ownBranch, "trunk", "NOTES.md")
}

func TestABaseThatIsGoneBeforeTheRunBegins(t *testing.T) {
	t.Run("the default branch, renamed", func(t *testing.T) {
		h := startHosted(t, "trunk", nil)
		h.rename("trunk", "main")
		h.git("branch", "huginn/issue-1/notes")
		h.drive()
		h.wantProven("huginn/issue-1-2", "main")
	})
	t.Run("a mistyped name", func(t *testing.T) {
		h := startHosted(t, "relaese", nil)
		h.drive()
		h.wantEnd(run.Refused, "")
	})
}

func TestGitHubsWorkflowTimeoutIsWaitedOut(t *testing.T) {
	h := startHosted(t, "trunk", nil)
	h.hook(`echo >> tries; [ $(wc -l < tries) -gt 3 ] && exit 0
	echo 'Unable to determine if workflow can be created or updated due to timeout'; exit 1`)
	h.drive()
	h.wantProven(ownBranch, "trunk")
}

func TestANewWorkflowWithSecretsHoldsAStrangersFixBack(t *testing.T) {
	const withSecret = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n" +
		"      - uses: actions/checkout@v4\n      - run: ./test\n        env:\n          KEY: ${{ secrets.KEY }}\n"
	h := startHosted(t, "trunk", nil, run.Post{Author: "stranger", Text: "It ignores the upper bound."})
	h.guardWorkflows()
	h.during("reproduce", func(h *hosted) { h.updateWorkflow(withSecret) })
	h.drive()
	if !h.AwaitsRelease() || h.git("branch", "--list", ownBranch) != "" {
		t.Fatalf("the commits were not withheld: %+v", h.Conclusion)
	}
	h.decide(true)
	h.drive()
	h.wantEnd(run.Completed, oneProof+" prove:again prove:passed review:passed")
	h.wantProven(ownBranch, "trunk")
}
