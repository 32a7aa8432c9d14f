package sandbox_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

// The engine here is a script that prints its arguments. TestContract runs a real one.
func TestWhatTheContainerEngineIsTold(t *testing.T) {
	workspace, _ := sandboxtest.Open(t, sandboxtest.Files{"a": ""})
	programs, settings := t.TempDir(), sandboxtest.Settings
	write(t, filepath.Join(programs, "docker"), "#!/bin/sh\necho \"$@\"\ncase $* in *hang) exec /bin/sleep 600;; kill*) echo \"$@\" > $0.killed;; esac\n")
	t.Setenv("PATH", programs)
	t.Setenv("HUGINN_MODEL_API_KEY", secret)
	settings.Tier = sandbox.Container
	found, err := sandbox.New(t.Context(), settings)
	must(t, err)
	open := func(image string) *sandbox.Box {
		box, err := found.Open(workspace, sandbox.Options{Cache: sandbox.Store{Dir: t.TempDir()}, Deps: sandbox.Store{Dir: t.TempDir()}, Image: image})
		must(t, err)
		return box
	}

	out, _ := shell(t, open("example/image"), "true")
	for _, want := range []string{
		"--network none", "--read-only", "--cap-drop ALL", "no-new-privileges", "--memory 8192m", "--pids-limit 4096", " -- example/image ",
		"target=/sandbox/repo,readonly=false", "target=/sandbox/git,readonly=true", "target=/sandbox/objects,readonly=true",
		"target=/sandbox/repo/.git,readonly=true", "target=/sandbox/deps,readonly=true", `/layer",target=/sandbox/cache`,
	} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from: %s", want, out)
		}
	}
	if strings.Contains(out, secret) || strings.Count(out, "readonly=false") != 4 {
		t.Errorf("want no secret, and only the work tree, scratch, home and cache layer writable: %s", out)
	}

	result, err := open("example/image").Run(t.Context(), sandbox.Command{Args: []string{"hang"}, Timeout: 100 * time.Millisecond})
	killed, _ := os.ReadFile(filepath.Join(programs, "docker.killed"))
	if err != nil || !result.TimedOut || !strings.HasPrefix(string(killed), "kill huginn-") {
		t.Errorf("after a time-out: got %+v, %v, and the engine was told %q", result, err, killed)
	}

	_, err = open("").Run(t.Context(), sandbox.Command{Args: []string{"true"}, Timeout: time.Minute})
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if !ok || !strings.Contains(failed.Output, "Set `image`") {
		t.Errorf("without an image: got %v", err)
	}
}
