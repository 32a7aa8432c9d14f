//go:build bench

package bench

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
)

func succeed(t *testing.T, box *sandbox.Box, args ...string) {
	t.Helper()
	var said strings.Builder
	result, err := box.Run(t.Context(), sandbox.Command{Args: args, Stdout: &said, Stderr: &said, Timeout: patience})
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("%v: exit code %d, %v\n%s", args, result.ExitCode, err, said.String())
	}
}

// TestSandbox runs `sh -c true` in bubblewrap, with the mounts that a model's command gets, and outside it. Bubblewrap
// with one mount adds about 5 ms, and each further mount a third of a millisecond.
func TestSandbox(t *testing.T) {
	workspace, _ := sandboxtest.Open(t, sandboxtest.Files(servetest.Sample(nil)))
	// A model's commands get the cache under a layer, which is the dearer way to mount it.
	box, err := sandboxtest.Sandbox(t).Open(workspace, sandbox.Options{Cache: sandbox.Store{Dir: t.TempDir()}})
	servetest.Must(t, err)
	args := []string{"sh", "-c", "true"}
	boxed, bare := interleave(201,
		func() time.Duration { return timed(func() { succeed(t, box, args...) }) },
		func() time.Duration { return timed(func() { output(t, command(t, workspace.Dir(), args...)) }) })
	f := figure{"A command in the sandbox", millis, boxed.millis(), bare.millis(), "outside it"}
	f.want(t, "adds ≤ 15 ms", f.own-f.other <= 15)
}

// TestSetUp times a new run until Python has imported a dependency in the sandbox. The cold side installs from the
// machine's package index, so this is the only benchmark that depends on a network.
func TestSetUp(t *testing.T) {
	repo := sandboxtest.NewRepo(t)
	commit := repo.Add("", sandboxtest.Files(servetest.Sample(map[string]string{"requirements.txt": "pytest==8.3.5\nrequests==2.32.3\n"})))
	machine := &setup.Machine{Sandbox: sandboxtest.Sandbox(t), Settings: sandboxtest.Settings}
	var shared string
	// Each time is a new run's: from nothing to a checkout in which the dependencies have been seen to work.
	ready := func() time.Duration {
		installer := &setup.Installer{
			Machine: machine, Mirror: repo.Mirror, Repository: config.DefaultRepository(config.Limits{}), Trusted: commit, Shared: shared, Private: t.TempDir(),
		}
		return timed(func() {
			workspace, err := repo.Checkout(t.Context(), filepath.Join(installer.Private, "checkout"), commit)
			servetest.Must(t, err)
			t.Cleanup(func() { servetest.Must(t, workspace.Remove()) })
			box, err := installer.Open(t.Context(), workspace, commit, false)
			servetest.Must(t, err)
			succeed(t, box, "python", "-c", "import requests; assert requests.__version__ == '2.32.3'")
		})
	}
	cold, cached := interleave(3, func() time.Duration { shared = t.TempDir(); return ready() }, ready)
	f := figure{"A cached set-up", seconds, cached.seconds(), cold.seconds(), "a cold one"}
	f.want(t, "ratio < 0.1", f.ratio() < 0.1)
}
