//go:build slow

package serve_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func TestAChatProvesAndCommitsItsOwnFiles(t *testing.T) {
	t.Parallel()
	const asked = "Write the commit message for this change, in the style of `git log`. Reply with the message alone, and change nothing."
	s := newChatUser(t, script{
		"fix it":  {Write("ranges.py", Fixed())},
		"test it": {Write("test_upper.py", Test)},
		"note it": {Write("[a].txt", "x\n")},
		asked:     {{Text: "Apply the upper bound"}},
	})
	git(t, s.clone, "config", "user.name", "Maintainer")
	git(t, s.clone, "config", "user.email", "maintainer@example.com")
	s.open(nil, "--permissions=auto")
	s.say("/commit")
	s.see("nothing to commit")
	s.say("fix it")
	s.say("/verify")
	s.see("Not reproduced")
	s.say("test it")
	s.see("Done: test it")
	s.told(`from="huginn verify"`, "Not reproduced")
	s.say("/verify")
	s.see("Proven")

	s.save("README.md", "staged\n")
	s.save("a.txt", "mine\n")
	git(t, s.clone, "add", "README.md")
	s.say("/commit")
	s.see("ranges.py", "test_upper.py", "Commit 2 files?")
	s.Send("y")
	s.see("committed")
	same(t, "the commit", git(t, s.clone, "show", "--name-only", "--format=%an: %s"), "Maintainer: Apply the upper bound\n\nranges.py\ntest_upper.py")

	s.say("note it")
	hook := filepath.Join(s.clone, ".git", "hooks", "pre-commit")
	Must(t, os.MkdirAll(filepath.Dir(hook), 0o755))
	Must(t, os.WriteFile(hook, []byte("#!/bin/sh\necho the hook objects\nexit 1\n"), 0o755))
	s.say("/commit --amend")
	s.see("Commit 1 file?")
	s.Send("y")
	s.see("the hook objects")
	holds(t, git(t, s.clone, "status", "--porcelain"), "?? [a].txt")
	Must(t, os.Remove(hook))
	s.say("/commit --amend")
	s.see("Commit 1 file?")
	s.Send("y")
	s.see("committed")
	same(t, "the second commit", git(t, s.clone, "show", "--name-only", "--format=%s"), "--amend\n\n[a].txt")
	same(t, "what is left", git(t, s.clone, "status", "--porcelain"), "M  README.md\n?? a.txt")
	s.leave()
}
