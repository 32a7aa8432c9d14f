package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/huginn-bot/huginn/gitops"
)

// Cache is a repository's build cache.
type Cache struct {
	Dir string
	// Write lets commands change it. Otherwise their writes go to a layer that ends with the
	// workspace, so that code which nobody has reviewed cannot poison another run's build.
	Write bool
}

// Folder is one folder by its two names.
type Folder struct {
	// Host is its path on the machine, and Inside its path for a command.
	Host, Inside string
}

// Box is the sandbox round one workspace. Its commands run one at a time.
type Box struct {
	// Dir is the work tree. Scratch is a temporary folder that lasts as long as the workspace.
	Dir, Scratch Folder

	sandbox *Sandbox
	mounts  []string
	busy    sync.Mutex
}

// Open makes a box in which only the work tree, the scratch folder and the cache can be written.
func (s *Sandbox) Open(workspace *gitops.Workspace, cache Cache) (*Box, error) {
	own := func(name string) string { return filepath.Join(workspace.Root(), name) }
	for _, dir := range []string{cache.Dir, own("scratch"), own("layer"), own("layer-work")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, fmt.Errorf("prepare the sandbox: %w", err)
		}
	}
	b := &Box{
		Dir:     Folder{workspace.Dir(), path.Join(rootDir, filepath.Base(workspace.Dir()))},
		Scratch: Folder{own("scratch"), scratchDir},
		sandbox: s,
	}
	// The scratch folder comes first, since a toolchain may be mounted below it.
	b.mounts = slices.Concat(isolation, []string{"--bind", b.Scratch.Host, b.Scratch.Inside}, s.machine.mounts,
		[]string{"--bind", b.Dir.Host, b.Dir.Inside})
	for _, name := range workspace.GitPaths() {
		b.mounts = append(b.mounts, "--ro-bind", own(name), path.Join(rootDir, name))
	}
	switch {
	case cache.Write:
		b.mounts = append(b.mounts, "--bind", cache.Dir, cacheDir)
	case s.overlays:
		b.mounts = append(b.mounts, "--overlay-src", cache.Dir, "--overlay", own("layer"), own("layer-work"), cacheDir)
	default:
		b.mounts = append(b.mounts, "--bind", own("layer"), cacheDir)
	}
	b.mounts = append(b.mounts, "--remount-ro", "/")
	return b, nil
}

// Command is a program to run in a box.
type Command struct {
	Args []string
	// Dir is relative to the work tree.
	Dir string
	// Env holds NAME=value pairs beside the sandbox's own.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Timeout is required. When it is over, every process that the command started is killed.
	Timeout time.Duration
}

// Shell gives the arguments that run a shell line with words added to its end. As under a package
// manager, a project's own programs come first on PATH.
func Shell(line string, words ...string) []string {
	line = `PATH="$PWD/node_modules/.bin:$HUGINN_ROOT/node_modules/.bin:$PATH"; ` + strings.TrimSpace(line)
	if len(words) > 0 {
		line += ` "$@"`
	}
	return append([]string{"sh", "-c", line, "sh"}, words...)
}

// NotFound is the exit code for a program that is not there.
const NotFound = 127

// Result is how a command ended.
type Result struct {
	// ExitCode is -1 after a time-out.
	ExitCode int
	TimedOut bool
	Took     time.Duration
}

// Run runs a command to its end. A command that fails or times out is a result, not an error.
func (b *Box) Run(ctx context.Context, command Command) (Result, error) {
	if command.Timeout <= 0 || len(command.Args) == 0 {
		return Result{}, errors.New("sandbox: a command needs arguments and a time limit")
	}
	b.busy.Lock()
	defer b.busy.Unlock()
	limited, cancel := context.WithTimeout(ctx, command.Timeout)
	defer cancel()

	// env gives 127 for a missing program, and keeps the command's variables from bubblewrap itself.
	args := slices.Concat(b.mounts, []string{"--chdir", path.Join(b.Dir.Inside, command.Dir), "--", "/usr/bin/env", "--", "HUGINN_ROOT=" + b.Dir.Inside}, command.Env, command.Args)
	process := exec.CommandContext(limited, b.sandbox.program, args...)
	process.Env = b.sandbox.machine.env
	process.Stdin, process.Stdout, process.Stderr = command.Stdin, command.Stdout, command.Stderr
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a terminal's Ctrl-C is for Huginn to act on
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	process.WaitDelay = 5 * time.Second

	// The sandbox dies with the thread that started it, so that thread must outlive it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := time.Now()
	err := process.Run()
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case err != nil && limited.Err() != nil:
		return Result{ExitCode: -1, TimedOut: true, Took: time.Since(began)}, nil
	case process.ProcessState == nil:
		return Result{}, fmt.Errorf("start the sandbox: %w", err)
	}
	return Result{ExitCode: process.ProcessState.ExitCode(), Took: time.Since(began)}, nil
}

// Has reports whether a program is on the sandbox's PATH.
func (b *Box) Has(program string) bool { return lookPath(b.sandbox.machine.path, program) != "" }

// SetupError says that a repository's dependencies could not be made ready.
type SetupError struct {
	Command string
	// Output is the end of what the command printed.
	Output string
}

func (e *SetupError) Error() string { return "the set-up command failed: " + e.Command }
