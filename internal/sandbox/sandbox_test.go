package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net"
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

func TestWhatACommandCanDo(t *testing.T) {
	t.Parallel()
	_, box := sandboxtest.Open(t, sandboxtest.Files{"README.md": "hello\n"})
	for _, script := range []string{
		"echo new > file && echo kept > /tmp/note && touch $HOME/x $XDG_CACHE_HOME/.probe",
		"grep kept /tmp/note",
		"git log --oneline && git status --short && git diff",
		"go version && gofmt -l . && python3 -m pytest --version && node --version && cargo --version",
	} {
		if out, result := shell(t, box, script); result.ExitCode != 0 {
			t.Errorf("%s: exit %d: %s", script, result.ExitCode, out)
		}
	}
	if got, _ := os.ReadFile(filepath.Join(box.Dir.Host, "file")); string(got) != "new\n" {
		t.Errorf("the work tree holds %q", got)
	}
}

func TestWhatACommandCannotDo(t *testing.T) {
	outside := t.TempDir()
	canary := filepath.Join(outside, "canary")
	if err := os.WriteFile(canary, []byte("canary"), 0o644); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	t.Setenv("HUGINN_MODEL_API_KEY", "made-up-key")
	_, box := sandboxtest.Open(t, sandboxtest.Files{"README.md": "hello\n"})
	for name, script := range map[string]string{
		"read outside":       "cat " + canary,
		"write the system":   "touch /usr/planted || touch /planted",
		"see a secret":       "cat /proc/*/environ | grep -a made-up-key",
		"reach the network":  fmt.Sprintf(`python3 -c "import socket; socket.create_connection(('127.0.0.1', %d), 5)"`, listener.Addr().(*net.TCPAddr).Port),
		"replace .git":       "rm .git || mv .git moved || echo x > .git",
		"configure git":      "git config core.fsmonitor x",
		"store objects":      "echo x | git hash-object -w --stdin",
		"keep a capability":  "grep -E 'CapEff:.*[1-9a-f]$' /proc/self/status",
		"read shadow or ssh": "ls /etc/shadow || ls /etc/ssh",
	} {
		if out, result := shell(t, box, script); result.ExitCode == 0 {
			t.Errorf("a command could %s: %s", name, out)
		}
	}
}

func TestToolchainInAHomeFolderIsShownWithoutItsNeighbours(t *testing.T) {
	home := t.TempDir()
	for name, content := range map[string]string{
		".cargo/bin/cargo": "#!/bin/sh\ncat ${0%/*}/../lib/part\n", ".cargo/lib/part": "whole", ".cargo/lib/app.pem": "secret",
		".cargo/credentials.toml": "secret", ".npmrc": "secret",
	} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	workspace, _ := sandboxtest.Open(t, sandboxtest.Files{"a": ""})
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+":"+home+"/.cargo/bin:"+os.Getenv("PATH"))
	found, err := sandbox.New(t.Context(), sandboxtest.Settings, home+"/.cargo/lib/app.pem")
	if err != nil {
		t.Fatal(err)
	}
	box, err := found.Open(workspace, sandbox.Options{Cache: sandbox.Store{Dir: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	if out, _ := shell(t, box, "cargo; grep -rs secret "+home); out != "whole" {
		t.Errorf("got %q, want the toolchain's output and no secret", out)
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
	if out, _ := shell(t, box, "cat $XDG_CACHE_HOME/entry"); out != "built\n" {
		t.Errorf("the next command read %q", out)
	}
	if entries, _ := os.ReadDir(cache); len(entries) != 0 {
		t.Errorf("the shared cache holds %v", entries)
	}
}

func TestTimeoutKillsTheWholeTree(t *testing.T) {
	t.Parallel()
	_, box := sandboxtest.Open(t, sandboxtest.Files{"a": ""})
	var out strings.Builder
	result, err := box.Run(t.Context(), sandbox.Command{
		Args: []string{"sh", "-c", "setsid flock /tmp/held sleep 600 & sleep 600"}, Stdout: &out, Timeout: time.Second,
	})
	if err != nil || !result.TimedOut {
		t.Fatalf("got %+v, %v", result, err)
	}
	if _, result := shell(t, box, "flock -w 60 /tmp/held true"); result.ExitCode != 0 {
		t.Error("a process outlived its command")
	}
}

func TestCancellationIsAnErrorAndAMissingProgramIsNot(t *testing.T) {
	t.Parallel()
	_, box := sandboxtest.Open(t, sandboxtest.Files{"a": ""})
	if result, err := box.Run(t.Context(), sandbox.Command{Args: []string{"no-such-program"}, Timeout: time.Minute}); err != nil || result.ExitCode != 127 {
		t.Errorf("got %+v, %v", result, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := box.Run(ctx, sandbox.Command{Args: []string{"sleep", "600"}, Timeout: time.Hour}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWithoutBubblewrapTheErrorSaysHowToGetIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := sandbox.New(t.Context(), sandboxtest.Settings); err == nil || !strings.Contains(err.Error(), "apt-get install bubblewrap") {
		t.Errorf("got %v", err)
	}
}
