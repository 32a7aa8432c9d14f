//go:build slow

package serve_test

import (
	"regexp"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/ui/ptytest"
)

func TestTheCockpitFollowsAFixAndApprovesItsPushes(t *testing.T) {
	t.Parallel()
	s := Honest(nil)
	w := Start(t, settings("push: approved\n"), s, nil)
	reached, release := pauseAt(t, w, s, "reproduce/1", 1)
	term := cockpit(t, w, nil)
	term.WaitFor("There have been no runs.")

	w.Ask("@huginn fix")
	term.WaitFor("● running", "ranges#1", "clamp lets large values through")
	reached()
	term.Send(ptytest.Enter, "2")
	term.WaitFor("write_file test_upper.py", "● live")
	term.Send("y") // nothing is asked yet
	term.Send("e")
	term.WaitFor("assert clamp(9, 0, 5) == 5")
	release()

	term.WaitFor("Push this change?", "test_upper.py", "+ def test_upper():")
	term.Send("y")
	term.WaitFor("Push this change?", "-     return max(value, low)", "+     return min(max(value, low), high)")
	if !regexp.MustCompile(`\x1b\[32m[^\n]*return min`).MatchString(term.Styled()) || !regexp.MustCompile(`\x1b\[31m[^\n]*return max`).MatchString(term.Styled()) {
		t.Errorf("the diff is not green and red:\n%q", term.Styled())
	}
	term.Send("y")
	term.WaitFor("✓ done · proven")
	w.Proven(1)

	term.Send("1")
	term.WaitFor("The run ended: done")
	term.Send("3")
	term.WaitFor("✓ 1. Apply the upper bound", "Commits · huginn/issue-1")
	term.Send("4")
	term.WaitFor("2 files  +6 −1", "ranges.py", "test_upper.py")
	term.Send("5")
	term.WaitFor("✓ Proven", "whole suite", "test only")
	term.Send("6")
	term.WaitFor("Budget", "Tokens by stage")
	term.Send(ptytest.Escape)
	term.WaitFor("STATE", "✓ done", "PR #2")
	term.Send("q")
	same(t, "the exit status", term.Exit(), 0)
	same(t, "the terminal is restored", term.Restored(), true)
}
