package sandbox

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// landlockTier confines a command in place, for machines that forbid user namespaces.
type landlockTier struct{}

// devices are what programs expect beside their files. Landlock keeps other processes' secrets in /proc out of reach.
var (
	readableDevices = []string{"/proc", "/sys/devices/system/cpu", "/dev/random", "/dev/urandom"}
	writableDevices = []string{"/dev/null", "/dev/zero", "/dev/full"}
)

func (landlockTier) probe(ctx context.Context, s *Sandbox) error {
	for _, path := range s.machine.hidden {
		if !slices.Contains(privateSettings, path) {
			return fmt.Errorf("it cannot hide %s, which lies among the machine's programs; move that elsewhere", path)
		}
	}
	args, err := orders{Confine: true, Read: s.machine.shown}.command("/bin/sh", "-c", ":")
	if err != nil {
		return err
	}
	if err := try(ctx, []string{}, args...); err != nil {
		return fmt.Errorf("%w; it needs Linux 6.12 or later with Landlock on", err)
	}
	return nil
}

func (landlockTier) confine(b *Box, l *launch) (err error) {
	o := orders{Confine: true, Port: l.port, Read: slices.Concat(b.sandbox.machine.shown, readableDevices), Write: append([]string{b.Scratch.Host}, writableDevices...)}
	for _, m := range b.mounts {
		if m.writable {
			o.Write = append(o.Write, m.Host)
		} else if _, err := os.Stat(m.Host); err == nil {
			o.Read = append(o.Read, m.Host)
		}
	}
	l.args, err = o.command(l.args...)
	l.supervise()
	return err
}
