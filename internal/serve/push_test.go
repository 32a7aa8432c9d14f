package serve_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/huginn-bot/huginn/internal/serve/servetest"
)

func TestOneRejectedPushDoesNotEndTheRun(t *testing.T) {
	t.Parallel()
	for name, hook := range map[string]string{
		"a passing fault": "echo Internal Server Error; exit 1",
		// The hook is given the ref, its old commit and its new one.
		"overtaken by the same commit": `git update-ref "$1" "$3"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := servetest.Start(t, servetest.Sample(nil), servetest.Honest(nil), nil)
			servetest.Must(t, os.WriteFile(filepath.Join(w.Dir, "hooks", "update"), []byte("#!/bin/sh\nrm \"$0\"\n"+hook+"\n"), 0o755))
			w.Ask("@huginn fix")
			same(t, "commits", w.Git("rev-list", "--count", "trunk.."+w.Proven(1).Head.SHA), "2")
		})
	}
}
