// Package gitops keeps bare mirrors of repositories, checks out workspaces from them, and makes and
// pushes commits.
//
// A workspace's files are treated as hostile: git runs with no user or system configuration, no
// hooks and no filters, never enters a submodule, and its own data lives outside the work tree.
package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// timeLimit bounds one git command. The first fetch of a large repository sets the scale.
const timeLimit = 30 * time.Minute

// safeSettings hold for every command.
var safeSettings = []string{
	"core.hooksPath=" + os.DevNull,
	"core.fsmonitor=false",
	"core.quotePath=false",
	"core.attributesFile=" + os.DevNull,
	"core.excludesFile=" + os.DevNull,
	// Workspaces borrow the mirror's objects, so it must never be pruned under them.
	"gc.auto=0",
	"maintenance.auto=false",
	"checkout.workers=0",
	"http.lowSpeedLimit=1",
	"http.lowSpeedTime=300",
}

// command is one call of the git program.
type command struct {
	gitDir, workTree string
	env              []string
	// settings are key=value pairs. They travel in the environment, where other users cannot read them.
	settings []string
	stdin    string
}

// run returns the standard output, also beside an error.
func (c command) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	git := exec.CommandContext(ctx, "git", args...)
	git.Dir = c.workTree
	git.Env = c.environment()
	git.Stdin = strings.NewReader(c.stdin)
	git.Stdout = &stdout
	git.Stderr = &stderr
	// A group of its own lets a cancellation reach git's helpers; SIGTERM lets git remove its locks.
	git.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	git.Cancel = func() error { return syscall.Kill(-git.Process.Pid, syscall.SIGTERM) }
	git.WaitDelay = 5 * time.Second
	err := git.Run()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = fmt.Errorf("git %s: %w", args[0], context.Cause(ctx))
	case stderr.Len() > 0:
		err = fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(stderr.String()))
	default:
		err = fmt.Errorf("git %s: %w", args[0], err)
	}
	return stdout.String(), err
}

// answersNo reports whether an error is git's way of saying no, or that it found nothing. Any other is a failure to
// look.
func answersNo(err error) bool {
	exit, exited := errors.AsType[*exec.ExitError](err)
	return exited && exit.ExitCode() == 1
}

// line runs a command that prints one line.
func (c command) line(ctx context.Context, args ...string) (string, error) {
	out, err := c.run(ctx, args...)
	return strings.TrimSpace(out), err
}

// fields runs a command that ends each field with NUL.
func (c command) fields(ctx context.Context, args ...string) ([]string, error) {
	out, err := c.run(ctx, args...)
	if err != nil || out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

func (c command) environment() []string {
	var env []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "GIT_") || strings.HasPrefix(variable, "GIT_SSL_") {
			env = append(env, variable)
		}
	}
	env = append(env, "LC_ALL=C", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_DIR="+c.gitDir)
	if c.workTree != "" {
		env = append(env, "GIT_WORK_TREE="+c.workTree)
	}
	settings := append(c.settings[:len(c.settings):len(c.settings)], safeSettings...)
	for i, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return append(append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(len(settings))), c.env...)
}
