//go:build slow

package serve_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestOneReviewIsOneRevisionWithAnAnswerInEachThread(t *testing.T) {
	t.Parallel()
	revised := strings.ReplaceAll(Fixed(), "value", "number")
	w := Start(t, Sample(nil), Honest(script{"revise": {Write("ranges.py", revised), Call("finish", `{"summary": "Renamed it.", "replies": ["Done.", "It is needed."]}`)}}), nil)
	w.Ask("@huginn fix")
	pull := w.Proven(1)
	byHand := w.Push(colleague, pull.Head.Ref, files{"README.md": "By hand.\n"})
	w.Proven(2)
	w.Review(pull.Number, maintainer, "changes_requested",
		standin.Comment{Path: "ranges.py", Line: 1, Body: "@huginn fix: call it number"}, standin.Comment{Path: "ranges.py", Line: 2, Body: "Why min?"}, standin.Comment{Path: "ranges.py", Line: 2, Body: "Here too."})
	pull = w.Proven(3)
	same(t, "the source", w.Read(pull.Head.SHA, "ranges.py"), revised)
	same(t, "its parent", w.Git("rev-parse", pull.Head.SHA+"~"), byHand)
	holds(t, lastShown(t, w, "revise"), "call it number", "Why min?", "Here too.", "should give 5")
	if len(pull.Inline) != 3 || len(w.Pulls()) != 1 {
		t.Fatalf("got %+v", pull.Inline)
	}
	for i, want := range []string{"Done.", "It is needed.", "Renamed it."} {
		holds(t, pull.Inline[i].Body, want, "**Proven.**")
	}

	w.Model.Answer(script{"revise": {Write("ranges.py", Source+"X = 1\n"), Finish()}}.Play)
	w.Comment(pull.Number, maintainer, "@huginn fix make it simpler")
	same(t, "the pull request", w.Unproven(4).Number, pull.Number)
	w.Model.Answer(script{"revise": {Write("ranges.py", Fixed()), Finish()}}.Play)
	w.Comment(1, maintainer, "@huginn fix put it back") // on the issue
	same(t, "the pull request", w.Proven(5).Number, pull.Number)
}

func TestAFixOnAPersonsPullRequestIsOfferedToThem(t *testing.T) {
	t.Parallel()
	w := Start(t, settings("review: {auto: false}\n"), Honest(nil), nil)
	own := w.OpenPull(colleague, standin.Proposal{Branch: "topic", Files: files{"README.md": "Theirs.\n"}})
	theirs := w.Tip("topic")
	w.Comment(own, maintainer, "@huginn fix the upper bound")
	offer := w.Proven(1)
	same(t, "the offer's base, and their branch", offer.Base.Ref+w.Tip("topic"), "topic"+theirs)

	fork := w.OpenPull(stranger, standin.Proposal{Branch: "trunk", Fork: true, Files: files{"README.md": "A stranger's.\n"}})
	branches := w.Git("branch")
	w.Comment(fork, maintainer, "@huginn fix the upper bound")
	w.Ends(2, run.Done)
	same(t, "branches", w.Git("branch"), branches)
	_, patch, _ := strings.Cut(w.Shown(fork).Text(), "```diff\n")
	patch, _, _ = strings.Cut(patch, "```")
	clone := t.TempDir()
	apply := exec.Command("sh", "-c", `git clone -q "$1" . && git apply`, "sh", w.Dir)
	apply.Dir, apply.Stdin = clone, strings.NewReader(patch)
	said, err := apply.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s\n%s", err, said, patch)
	}
	source, _ := os.ReadFile(filepath.Join(clone, "ranges.py"))
	same(t, "the patched source", string(source), Fixed())
}

func TestUpdateMergesTheBaseInAndProvesAgain(t *testing.T) {
	t.Parallel()
	renamed := strings.ReplaceAll(Fixed(), "value", "number")
	w := Start(t, Sample(nil), Honest(script{"resolve": {Finish(), Write("ranges.py", renamed), Finish()}}), nil)
	w.Ask("@huginn fix")
	number := w.Proven(1).Number
	for i, change := range []files{{"README.md": "New.\n"}, {"ranges.py": strings.ReplaceAll(Source, "value", "number"), ".github/workflows/ci.yml": "on: push\n"}} {
		base := w.Push(maintainer, "trunk", change)
		w.Comment(number, maintainer, "@huginn update")
		pull := w.Proven(2 + i)
		same(t, "the second parent", w.Git("rev-parse", pull.Head.SHA+"^2"), base)
		same(t, "the change", w.Git("diff", "--name-only", base, pull.Head.SHA), "ranges.py\ntest_upper.py")
		holds(t, pull.Body, "--base "+base[:12])
	}
	holds(t, lastShown(t, w, "resolve"), "Conflict markers are left in ranges.py")
	same(t, "the source", w.Read(w.Shown(number).Head.SHA, "ranges.py"), renamed)
}

func TestAQuestionIsAnsweredAndNothingChanges(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), script{"answer": {Write("ranges.py", ""), With("search", "pattern", "clamp"), With("finish", "summary", "It is in `ranges.py:1`.")}}, nil)
	issue := w.Ask("@huginn ask where is clamp?")
	w.Ends(1, run.Done)
	holds(t, lastShown(t, w, "answer"), "There is no tool \"write_file\"", "def clamp")
	holds(t, w.Shown(issue).Text(), "It is in `ranges.py:1`.")
	same(t, "branches", w.Git("branch", "--list", "huginn/*"), "")
}
