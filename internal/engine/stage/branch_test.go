package stage_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
)

const (
	ownBranch = "huginn/issue-1"
	workflow  = ".github/workflows/ci.yml"
	oneProof  = "reproduce:passed plan:passed implement:passed prove:passed review:passed"
)

// hosted is a fixture whose run was asked for on an issue, so that people can change its repository meanwhile.
type hosted struct {
	*fixture
	// renamed maps a branch's old name to its new one.
	renamed map[string]string
}

// startHosted starts a fix for a base branch. The repository has the branches trunk and release.
func startHosted(t *testing.T, base string, more map[string]string, posts ...run.Post) *hosted {
	t.Helper()
	files := maps.Clone(sample)
	files[workflow] = "on: schedule\n"
	maps.Copy(files, more)
	h := &hosted{start(t, "fix", files, fixScript(nil)), map[string]string{}}
	h.git("config", "user.name", "maintainer")
	h.git("config", "user.email", "maintainer@example.com")
	h.git("branch", "--move", "trunk")
	h.git("branch", "release")
	h.git("checkout", "--quiet", "--detach")

	task := h.Task
	task.Number = 1
	task.Repo.DefaultBranch = "trunk"
	task.Base = base
	task.Posts = posts
	h.storage.records = nil
	h.Run = &run.Run{ID: h.ID}
	must(t, h.Add(t.Context(), run.Started{Task: task}))
	return h
}

func (h *hosted) Renamed(_ context.Context, branch string) (string, error) {
	return h.renamed[branch], nil
}

func (h *hosted) Successor(_ context.Context, branch string) (string, error) {
	if h.renamed[branch] != "" {
		return h.renamed[branch], nil
	}
	return "trunk", nil
}

func (h *hosted) drive() {
	h.t.Helper()
	must(h.t, h.engine.Drive(h.t.Context(), h.Journal, stage.Host{Remote: gitops.Remote{URL: h.clone}, Tracker: h}))
}

// during has people do something once the run first enters a stage.
func (h *hosted) during(stage string, act func(*hosted)) {
	h.Watch = func(event run.Event, _ *run.Run) {
		entered, ok := event.(run.Entered)
		if ok && entered.Stage == stage && entered.Count == 1 {
			act(h)
		}
	}
}

func (h *hosted) commit(branch, path, content string) {
	h.git("checkout", "--quiet", branch)
	must(h.t, os.WriteFile(filepath.Join(h.clone, path), []byte(content), 0o644))
	h.git("add", path)
	h.git("commit", "--quiet", "-m", "Change "+path)
	h.git("checkout", "--quiet", "--detach")
}

// hook has a script look at each push. It is given the ref, its old commit and its new one.
func (h *hosted) hook(script string) {
	must(h.t, os.MkdirAll(filepath.Join(h.clone, ".git", "hooks"), 0o755))
	must(h.t, os.WriteFile(filepath.Join(h.clone, ".git", "hooks", "update"), []byte("#!/bin/sh\n"+script), 0o755))
}

// guardWorkflows refuses a push, as GitHub does, unless another branch has the same workflow.
func (h *hosted) guardWorkflows() {
	h.hook(`for other in $(git for-each-ref --format='%(refname)' refs/heads); do
		[ "$other" != "$1" ] && git diff --quiet "$other" "$3" -- ` + workflow + ` && exit 0
	done
	echo 'refusing to allow a GitHub App to create or update workflow without workflows permission'; exit 1`)
}

func (h *hosted) updateWorkflow(content string) {
	h.commit("trunk", workflow, content)
	h.git("branch", "--force", "release", "trunk")
}

// wantProven checks that the branch holds a proven fix, and that a pull request from it would show just that.
func (h *hosted) wantProven(branch, base string, alsoChanged ...string) {
	h.t.Helper()
	work := h.Work
	if work.Branch != branch || work.BaseBranch != base || !work.Ready() || work.Proof.Verdict != proof.Proven {
		h.t.Fatalf("the work is on %s for %s, with the proof %+v", work.Branch, work.BaseBranch, work.Proof)
	}
	if work.Head != h.git("rev-parse", "refs/heads/"+branch) || work.Base != h.git("merge-base", base, branch) {
		h.t.Errorf("the proof is from %s to %s, which is not what the branch holds", work.Base, work.Head)
	}
	changed := h.git("diff", "--name-only", base+"..."+branch)
	if changed != strings.Join(append(alsoChanged, "ranges.py", "test_upper.py"), "\n") {
		h.t.Errorf("the pull request would change %q", changed)
	}
}

func TestAWorkflowThatChangesOnTheBaseEndsNoRun(t *testing.T) {
	t.Parallel()
	for stage, commits := range map[string]string{"reproduce": "2", "implement": "3"} {
		t.Run(stage, func(t *testing.T) {
			h := startHosted(t, "trunk", nil)
			h.guardWorkflows()
			h.during(stage, func(h *hosted) { h.updateWorkflow("on: workflow_dispatch\n") })
			h.drive()
			h.wantEnd(run.Completed, oneProof)
			h.wantProven(ownBranch, "trunk")
			if h.Work.Base != h.git("rev-parse", "trunk") ||
				h.git("rev-list", "--count", "trunk.."+ownBranch) != commits {
				t.Errorf("the branch is\n%s", h.git("log", "--oneline", "--graph", ownBranch))
			}
		})
	}
}

func TestAChangedWorkflowThatComesWithAConflictCostsNoWork(t *testing.T) {
	h := startHosted(t, "trunk", nil)
	h.guardWorkflows()
	h.during("implement", func(h *hosted) {
		h.commit("trunk", "ranges.py", "def clamp(value, low, high):\n    return sorted([low, value, high])[1]\n")
		h.updateWorkflow("on: workflow_dispatch\n")
	})
	h.drive()
	current := h.Work.CurrentProof()
	if current == nil || !current.Conflicts() || h.Work.Head != h.git("rev-parse", ownBranch) {
		t.Fatalf("the run ended with %+v and the proof %+v", h.Conclusion, current)
	}
	changed := h.git("diff", "--name-only", "trunk..."+ownBranch)
	if changed != workflow+"\nranges.py\ntest_upper.py" || h.git("diff", "trunk", ownBranch, "--", workflow) != "" {
		t.Errorf("the branch changes %q", changed)
	}
}

// rewrite amends the last commit of the run's branch, and gives its new id.
func (h *hosted) rewrite() string {
	h.commit(ownBranch, "NOTES.md", "By hand.\n")
	h.git("checkout", "--quiet", ownBranch)
	h.git("reset", "--quiet", "--soft", "HEAD~")
	h.git("commit", "--quiet", "--amend", "-m", "Reworded")
	h.git("checkout", "--quiet", "--detach")
	return h.git("rev-parse", ownBranch)
}

func TestAForcePushCostsNobodysWork(t *testing.T) {
	t.Parallel()
	t.Run("before there is a pull request", func(t *testing.T) {
		h := startHosted(t, "trunk", nil)
		theirs := ""
		h.during("implement", func(h *hosted) { theirs = h.rewrite() })
		h.drive()
		h.wantProven(ownBranch+"-2", "trunk")
		if h.git("rev-parse", ownBranch) != theirs {
			t.Error("the rewritten branch was changed")
		}
	})
	t.Run("on a pull request", func(t *testing.T) {
		h := startHosted(t, "trunk", nil)
		theirs := ""
		h.during("implement", func(h *hosted) {
			h.Pull = 2
			theirs = h.rewrite()
		})
		h.drive()
		h.wantProven(ownBranch, "trunk", "NOTES.md")
		if h.git("rev-parse", ownBranch+"~") != theirs {
			t.Errorf("the branch is\n%s", h.git("log", "--oneline", "--graph", ownBranch))
		}
	})
}
