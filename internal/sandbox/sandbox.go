// Package sandbox runs a repository's code under bubblewrap: with no network, no secrets, and nothing
// of the machine in sight but its programs.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Sandbox is bubblewrap, seen to work on this machine, and the part of the machine that it shows.
type Sandbox struct {
	program  string
	machine  machine
	overlays bool
}

// New finds bubblewrap and tries it. The hidden paths are kept out of sight even if they lie beside a toolchain.
func New(ctx context.Context, hidden ...string) (*Sandbox, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, fmt.Errorf("repository code runs only in a sandbox, and bubblewrap is not installed: "+
			"install it (on Debian or Ubuntu, `apt-get install bubblewrap`): %w", err)
	}
	s := &Sandbox{program: program, machine: survey(ctx, os.Getenv, hidden)}
	if err := s.try(ctx); err != nil {
		return nil, fmt.Errorf("bubblewrap is installed but cannot start a sandbox: %w\n"+
			"It needs unprivileged user namespaces. On Ubuntu, allow them with `sysctl kernel.apparmor_restrict_unprivileged_userns=0` "+
			"or an AppArmor profile for bwrap; in a container, use a seccomp profile that permits them", err)
	}
	s.overlays = s.try(ctx, "--overlay-src", "/usr/bin", "--tmp-overlay", "/overlay") == nil
	return s, nil
}

func (s *Sandbox) try(ctx context.Context, extra ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	probe := exec.CommandContext(ctx, s.program, slices.Concat(isolation, s.machine.mounts, extra, []string{"/bin/sh", "-c", ":"})...)
	probe.Env = s.machine.env
	if said, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", strings.TrimSpace(string(said)), err)
	}
	return nil
}

// isolation are bubblewrap's arguments for every command. Started by root, it would keep its capabilities unless told.
var isolation = []string{
	"--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL",
	"--hostname", "localhost", "--die-with-parent", "--new-session",
	"--proc", "/proc", "--dev", "/dev", "--tmpfs", homeDir,
}

// Where things are inside the sandbox. They are the same for every run, so that build caches hit.
const (
	rootDir    = "/sandbox"
	homeDir    = rootDir + "/home"
	cacheDir   = rootDir + "/cache"
	scratchDir = "/tmp"
)
