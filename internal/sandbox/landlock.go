package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// landlockTier confines a command in place, for machines that forbid user namespaces.
type landlockTier struct{ readable []string }

// devices are what programs expect beside their files. Landlock keeps other processes' secrets in /proc out of reach.
var (
	readableDevices = []string{"/proc", "/sys/devices/system/cpu", "/dev/random", "/dev/urandom"}
	writableDevices = []string{"/dev/null", "/dev/zero", "/dev/full"}
)

func (t *landlockTier) probe(ctx context.Context, s *Sandbox) error {
	hidden := resolved(s.machine.hidden)
	for _, path := range resolved(s.machine.shown) {
		t.readable = append(t.readable, around(path, hidden)...)
	}
	args, err := orders{Confine: true, Read: t.readable}.command("/bin/sh", "-c", ":")
	if err != nil {
		return err
	}
	err = try(ctx, []string{}, args...)
	if err != nil {
		return fmt.Errorf("%w; it needs Linux 6.12 or later with Landlock on", err)
	}
	return nil
}

// around lists all that is in path but for what is hidden, since Landlock's rules can only allow.
func around(path string, hidden []string) (allowed []string) {
	switch {
	case slices.ContainsFunc(hidden, func(secret string) bool { return within(path, secret) }):
		return nil
	case !slices.ContainsFunc(hidden, func(secret string) bool { return within(secret, path) }):
		return []string{path}
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays out of sight
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 { // a rule for a link would allow its target
			allowed = append(allowed, around(filepath.Join(path, entry.Name()), hidden)...)
		}
	}
	return allowed
}

func (t *landlockTier) confine(b *Box, l *launch) (err error) {
	o := orders{
		Confine: true,
		Port:    l.port,
		Read:    slices.Concat(t.readable, readableDevices),
		Write:   append([]string{b.Scratch.Host}, writableDevices...),
	}
	for _, m := range b.mounts {
		if m.writable {
			o.Write = append(o.Write, m.Host)
			continue
		}
		_, err := os.Stat(m.Host)
		if err == nil {
			o.Read = append(o.Read, m.Host)
		}
	}
	l.prepare()
	l.args, err = o.command(l.args...)
	l.supervise()
	return err
}
