package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// bubblewrap gives a command namespaces of its own, and no capabilities.
type bubblewrap struct {
	// isolation starts every command, and machine shows the toolchains.
	isolation, machine []string
	etc                etc
}

func (t *bubblewrap) probe(ctx context.Context, s *Sandbox) error {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return fmt.Errorf("install it (on Debian or Ubuntu, `apt-get install bubblewrap`): %w", err)
	}
	// Started by root, it would keep its capabilities unless told.
	t.isolation = []string{
		program, "--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL",
		"--hostname", "localhost", "--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev",
	}
	for _, path := range s.machine.shown {
		target, err := os.Readlink(path)
		if err == nil && slices.Contains(systemDirs, path) {
			t.machine = append(t.machine, "--symlink", target, path)
		} else if !within(path, etcDir) || !t.etc.add(path, s.machine.hidden) {
			t.machine = append(t.machine, "--ro-bind-try", path, path)
		}
	}
	for _, path := range s.machine.hidden {
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			t.machine = append(t.machine, "--tmpfs", path, "--remount-ro", path)
		} else {
			t.machine = append(t.machine, "--ro-bind", os.DevNull, path)
		}
	}
	works := func(extra ...string) error {
		return try(ctx, []string{}, slices.Concat(t.isolation, t.machine, extra, []string{"/bin/sh", "-c", ":"})...)
	}
	err = works()
	if err != nil {
		return fmt.Errorf(
			"%w; it needs unprivileged user namespaces: on Ubuntu, allow them with an AppArmor profile for bwrap, "+
				"and in a container, use a seccomp profile that permits them",
			err,
		)
	}
	s.ownRoot, s.sockets, s.layers = true, true, works("--overlay-src", "/usr/bin", "--tmp-overlay", "/overlay") == nil
	return nil
}

func (t *bubblewrap) confine(b *Box, l *launch) error {
	ownEtc := filepath.Join(b.own, "etc")
	err := t.etc.write(ownEtc)
	if err != nil {
		return fmt.Errorf("prepare the sandbox's /etc: %w", err)
	}
	// These come first, since a toolchain may be mounted below them.
	args := slices.Concat(
		t.isolation,
		[]string{"--bind", b.Scratch.Host, b.Scratch.Inside, "--ro-bind", ownEtc, etcDir},
		t.machine,
	)
	// Files in /dev would be memory that no limit counts.
	args = append(args, "--bind", filepath.Join(b.own, "shm"), "/dev/shm", "--remount-ro", "/dev")
	for _, m := range slices.Concat(b.mounts, l.mounts) {
		switch {
		case m.lower != "":
			args = append(args, "--overlay-src", m.lower, "--overlay", m.Host, m.Host+"-work", m.Inside)
		case m.writable:
			args = append(args, "--bind", m.Host, m.Inside)
		default:
			args = append(args, "--ro-bind", m.Host, m.Inside)
		}
	}
	// Setting the variables here spares the start of env, as long as prlimit is there to give 127 for a missing
	// program.
	if l.limits == nil {
		l.prepare()
	} else {
		for _, variable := range l.env {
			name, value, _ := strings.Cut(variable, "=")
			args = append(args, "--setenv", name, value)
		}
		l.args = slices.Concat(l.limits, l.args)
	}
	l.args = slices.Concat(args, []string{"--remount-ro", "/", "--chdir", l.dir, "--"}, l.args)
	l.dir = "/"
	return nil
}
