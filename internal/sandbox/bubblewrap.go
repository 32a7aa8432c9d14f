package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// bubblewrap gives a command namespaces of its own, and no capabilities.
type bubblewrap struct {
	// isolation starts every command, and machine shows the toolchains.
	isolation, machine []string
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
		if target, err := os.Readlink(path); err == nil && slices.Contains(systemDirs, path) {
			t.machine = append(t.machine, "--symlink", target, path)
		} else {
			t.machine = append(t.machine, "--ro-bind-try", path, path)
		}
	}
	for _, path := range s.machine.hidden {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			t.machine = append(t.machine, "--tmpfs", path, "--remount-ro", path)
		} else {
			t.machine = append(t.machine, "--ro-bind", os.DevNull, path)
		}
	}
	works := func(extra ...string) error {
		return try(ctx, []string{}, slices.Concat(t.isolation, t.machine, extra, []string{"/bin/sh", "-c", ":"})...)
	}
	if err := works(); err != nil {
		return fmt.Errorf("%w; it needs unprivileged user namespaces: on Ubuntu, allow them with an AppArmor profile for bwrap, "+
			"and in a container, use a seccomp profile that permits them", err)
	}
	s.ownRoot, s.layers = true, works("--overlay-src", "/usr/bin", "--tmp-overlay", "/overlay") == nil
	return nil
}

// accounts stand in for the machine's, which may lack the sandbox's user. Postgres does not start without one.
var accounts = map[string]string{"passwd": "huginn:x:1000:1000::" + rootDir + "/home:/bin/sh\n", "group": "huginn:x:1000:\n"}

func (t *bubblewrap) confine(b *Box, l *launch) error {
	// The scratch folder comes first, since a toolchain may be mounted below it.
	args := slices.Concat(t.isolation, []string{"--bind", b.Scratch.Host, b.Scratch.Inside}, t.machine)
	// Files in /dev would be memory that no limit counts.
	args = append(args, "--bind", filepath.Join(b.root, "shm"), "/dev/shm", "--remount-ro", "/dev")
	for name, entry := range accounts {
		if err := os.WriteFile(filepath.Join(b.root, name), []byte(entry), 0o644); err != nil {
			return err
		}
		args = append(args, "--ro-bind", filepath.Join(b.root, name), "/etc/"+name)
	}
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
	l.args = slices.Concat(args, []string{"--remount-ro", "/", "--chdir", l.dir, "--"}, l.args)
	l.dir = "/"
	return nil
}
