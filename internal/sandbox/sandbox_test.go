package sandbox_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func shell(t *testing.T, box *sandbox.Box, script string) (string, sandbox.Result) {
	t.Helper()
	var out strings.Builder
	result, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", script}, Stdout: &out, Stderr: &out, Timeout: 2 * time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, content string) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o755)))
}

func TestTheMachinesToolchainsWork(t *testing.T) {
	t.Parallel()
	_, box := sandboxtest.Open(t, sandboxtest.Files{"README.md": "hello\n"})
	const script = "go version && gofmt -l . && python3 -m pytest --version && node --version && cargo --version && " +
		"python3 -c 'import multiprocessing; multiprocessing.Lock()'"
	out, result := shell(t, box, script)
	if result.ExitCode != 0 {
		t.Errorf("exit %d: %s", result.ExitCode, out)
	}
}

func TestWritesToACacheStayInTheLayer(t *testing.T) {
	t.Parallel()
	workspace, _ := sandboxtest.Open(t, sandboxtest.Files{"a": ""})
	cache := t.TempDir()
	box, err := sandboxtest.Sandbox(t).Open(workspace, sandbox.Options{Cache: sandbox.Store{Dir: cache}})
	if err != nil {
		t.Fatal(err)
	}
	shell(t, box, "echo built > $XDG_CACHE_HOME/entry")
	out, _ := shell(t, box, "cat $XDG_CACHE_HOME/entry")
	if out != "built\n" {
		t.Errorf("the next command read %q", out)
	}
	entries, _ := os.ReadDir(cache)
	if len(entries) != 0 {
		t.Errorf("the shared cache holds %v", entries)
	}
}

func TestCancellationIsAnErrorAndAMissingProgramIsNot(t *testing.T) {
	t.Parallel()
	_, box := sandboxtest.Open(t, sandboxtest.Files{"a": ""})
	result, err := box.Run(t.Context(), sandbox.Command{Args: []string{"no-such-program"}, Timeout: time.Minute})
	if err != nil || result.ExitCode != 127 {
		t.Errorf("got %+v, %v", result, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	_, err = box.Run(ctx, sandbox.Command{Args: []string{"sleep", "600"}, Timeout: time.Hour})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWithoutBubblewrapTheErrorSaysHowToGetIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := sandbox.New(t.Context(), sandboxtest.Settings)
	if err == nil || !strings.Contains(err.Error(), "apt-get install bubblewrap") {
		t.Errorf("got %v", err)
	}
}
