package stage_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
)

// withHistory makes a clone in which clamp has the given sources, one after the other, each with a tag v1.N.0.
func withHistory(t *testing.T, script standin.Script, sources ...string) (f *fixture, commits []string) {
	t.Helper()
	f = newFixture(t, script)
	files := maps.Clone(sample)
	files[".huginn/config.yml"] += "bisect: {wait: 5m}\n"
	for i, source := range sources {
		version := fmt.Sprintf("v1.%d.0", i)
		files["ranges.py"], files["README.md"] = source, version
		commits = append(commits, f.commit("Work for "+version+" (#4)", files))
		f.git("tag", version)
	}
	return f, commits
}

func TestAFixDoesNotWaitForASearchThatNeverEnds(t *testing.T) {
	f := newFixture(t, fixScript(nil))
	files := maps.Clone(sample)
	files[".huginn/config.yml"] += "bisect: {wait: 0s, timeout: 2h}\nbuild: [sh build.sh]\n"
	files["build.sh"] = "sleep 7000\n"
	f.commit("Start", files)
	f.commit("Build quickly", map[string]string{"build.sh": "true\n"})
	f.begin(f.task("fix"))
	f.drive()
	f.wantEnd(run.Completed, "reproduce:passed plan:passed implement:passed prove:passed review:passed")
	if f.Work.History == nil || f.Work.History.Commit != nil {
		t.Errorf("got %+v", f.Work.History)
	}
}

func TestReproducingCommitsNothing(t *testing.T) {
	f, commits := withHistory(t, fixScript(nil), buggy, buggy)
	f.begin(f.task("reproduce"))
	f.drive()
	f.wantEnd(run.Completed, "reproduce:passed history:passed")
	if f.HasCommits() || f.git("branch", "--format=%(refname:short)") != "main" {
		t.Error("it made a commit or a branch")
	}
	if !strings.Contains(f.Work.Test.Patch, "+def test_upper") || f.Work.History.Oldest.ID != commits[0] {
		t.Errorf("got %+v and %+v", f.Work.Test, f.Work.History)
	}
}

func TestABugThatIsFixedAlreadyNamesItsFixAndTheFirstTag(t *testing.T) {
	giveUp := call("give_up", `{"reason": "It is fixed."}`)
	script := standin.Script{"reproduce": append(reproduce("clamp(9, 0, 5) == 5"), giveUp)}
	f, commits := withHistory(t, script, buggy, buggy, fixed, fixed)
	task := f.task("fix")
	task.Request.Text = "With Python 3.11 and version 1.0, and then 1.2, clamp(9, 0, 5) is 9."
	f.begin(task)
	f.drive()
	f.wantEnd(run.NotReproduced, "reproduce:halted")
	found := f.Work.History
	if !f.Work.AlreadyFixed() || found.Version != "v1.0.0" || found.Commit.ID != commits[2] || found.Commit.Tag != "v1.2.0" {
		t.Errorf("got %+v", found)
	}
	if found.Later != "v1.2.0" {
		t.Errorf("the report's later version is %q", found.Later)
	}
}

func TestAnOldFailureThatIsNotTheReportedOneIsNoFix(t *testing.T) {
	another := call("not_reproduced", `{"tried": "That was another problem.", "question": "Which bounds?"}`)
	script := standin.Script{"reproduce": append(reproduce("clamp(9, 0, 5) == 5"), another)}
	f, _ := withHistory(t, script, buggy, fixed, fixed)
	task := f.task("reproduce")
	task.Request.Text = "Since I upgraded from 1.0, clamp is slow."
	f.begin(task)
	f.drive()
	f.wantEnd(run.NotReproduced, "reproduce:halted")
	if f.Work.AlreadyFixed() || f.Conclusion.Question != "Which bounds?" {
		t.Errorf("got %+v and %+v", f.Work.History, f.Conclusion)
	}
}
