// Package sandbox runs a repository's code with no network, no secrets, and nothing of the machine in
// sight but its programs. Each way of doing so is a tier.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// The tiers, as the operator names them.
const (
	Bubblewrap = "bubblewrap"
	Landlock   = "landlock"
	Container  = "container"
	None       = "none"
)

// tier is one way of confining a command.
type tier interface {
	// probe fails if the tier does not work here, and says what would help.
	probe(ctx context.Context, s *Sandbox) error
	// confine rewrites a launch so that it runs in the box, with its variables and under its limits.
	confine(b *Box, l *launch) error
}

// Sandbox is a tier that was seen to work, and the part of the machine that it shows.
type Sandbox struct {
	// Tier is its name.
	Tier string

	tier     tier
	settings config.Sandbox
	machine  machine
	// ownRoot is set if the tier gives commands a file system of their own, where folders have fixed places.
	ownRoot bool
	// layers is set if a cache can be read without being written.
	layers bool
	// sockets is set if a command's processes can reach one another over them.
	sockets bool
}

// New finds the first tier that the settings allow and that works. It never falls back on none, nor as root on
// Landlock. The hidden paths are kept out of sight even if they lie beside a toolchain.
func New(ctx context.Context, settings config.Sandbox, hidden ...string) (*Sandbox, error) {
	return choose(ctx, settings, os.Geteuid() == 0, hidden)
}

var errLandlockAsRoot = errors.New(
	"it is not used as root, since a command could change the mode of any of root's files; install bubblewrap, or run Huginn as an account that owns nothing else",
)

func choose(ctx context.Context, settings config.Sandbox, asRoot bool, hidden []string) (*Sandbox, error) {
	names := []string{settings.Tier}
	if settings.Tier == "auto" {
		names = []string{Bubblewrap, Landlock, Container}
	}
	surveyed := survey(ctx, os.Getenv, hidden)
	var errs []error
	for _, name := range names {
		if name == Landlock && asRoot && settings.Tier == "auto" {
			errs = append(errs, fmt.Errorf("- %s: %w", name, errLandlockAsRoot))
			continue
		}
		tiers := map[string]tier{
			Bubblewrap: new(bubblewrap),
			Landlock:   new(landlockTier),
			Container:  new(container),
			None:       unconfined{},
		}
		s := &Sandbox{Tier: name, tier: tiers[name], settings: settings, machine: surveyed}
		err := s.tier.probe(ctx, s)
		if err == nil {
			return s, nil
		}
		errs = append(errs, fmt.Errorf("- %s: %w", name, err))
	}
	return nil, fmt.Errorf("repository code runs only in a sandbox, and none works here:\n%w", errors.Join(errs...))
}

// Fingerprint differs between machines on which installed dependencies would not work alike.
func (s *Sandbox) Fingerprint() string {
	fingerprint := s.Tier + " " + s.settings.Image
	for _, name := range known.Gather(func(t *lang.Toolchain) []string { return t.Machine.Programs }) {
		info, err := os.Stat(lookPath(s.machine.path, name))
		if err == nil {
			fingerprint += fmt.Sprintf(" %s:%d", lookPath(s.machine.path, name), info.Size())
		}
	}
	return fingerprint
}

// Has reports whether a program is on the machine's PATH. Of a container's image, nothing is known.
func (s *Sandbox) Has(program string) bool { return lookPath(s.machine.path, program) != "" }

// try runs a program once, and reports what it said if it fails.
func try(ctx context.Context, env []string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	probe := exec.CommandContext(ctx, args[0], args[1:]...)
	probe.Env = env
	said, err := probe.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s (%w)", strings.TrimSpace(string(said)), err)
	}
	return nil
}

// Where things are in a tier with a root of its own. They are the same for every run, so that build caches hit.
const (
	rootDir    = "/sandbox"
	scratchDir = "/tmp"
	helperPath = rootDir + "/helper"
	socketPath = rootDir + "/proxy.sock"
)

// unconfined is the tier none: a clean environment, and no boundary.
type unconfined struct{}

func (unconfined) probe(_ context.Context, s *Sandbox) error {
	s.sockets = true
	return nil
}

func (unconfined) confine(_ *Box, l *launch) error {
	l.prepare()
	l.supervise()
	return nil
}
