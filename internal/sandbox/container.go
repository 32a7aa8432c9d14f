package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// container runs each command in a new container of the repository's image, with that image's toolchains.
type container struct{ engine string }

func (t *container) probe(ctx context.Context, s *Sandbox) error {
	errs := []error{errors.New("it needs docker with a running engine, or podman and sandbox.tier set to container")}
	engines := []string{"podman", "docker"}
	if s.settings.Tier != Container { // podman has never passed the contract test, so it has to be asked for
		engines = []string{"docker"}
	}
	for _, name := range engines {
		engine, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		err = try(ctx, nil, engine, "info")
		if err == nil {
			t.engine = engine
			s.ownRoot = true
			s.sockets = true
			s.machine = machine{}
			return nil
		}
		errs = append(errs, fmt.Errorf("`%s info` failed", name))
	}
	return errors.Join(errs...)
}

func (t *container) confine(b *Box, l *launch) error {
	limits, name := b.sandbox.settings, "huginn-"+strings.ToLower(rand.Text())
	image := cmp.Or(b.options.Image, limits.Image)
	if image == "" {
		return &SetupError{
			Command: filepath.Base(t.engine) + " run",
			Output:  "No image is named. Set `image` in .huginn/config.yml, or HUGINN_SANDBOX_IMAGE.",
		}
	}
	args := []string{
		t.engine,
		"run",
		"--rm",
		"--interactive",
		"--init",
		"--name",
		name,
		"--network",
		"none",
		"--read-only",
		"--cap-drop",
		"ALL",
		"--security-opt",
		"no-new-privileges",
		"--user",
		fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()),
		"--memory",
		fmt.Sprintf("%dm", limits.MemoryMB),
		"--pids-limit",
		strconv.Itoa(limits.Processes),
		"--log-driver",
		"none",
		"--workdir",
		l.dir,
		"--entrypoint",
		"/bin/sh",
	}
	if filepath.Base(t.engine) == "podman" {
		args = append(args, "--http-proxy=false")
		if os.Getuid() != 0 {
			args = append(args, "--userns", "keep-id")
		}
	}
	for _, m := range slices.Concat([]mount{{Folder: b.Scratch, writable: true}}, b.mounts, l.mounts) {
		source, err := filepath.EvalSymlinks(m.Host)
		if err != nil {
			return err
		}
		args = append(
			args,
			"--mount",
			fmt.Sprintf(
				`type=bind,"source=%s",target=%s,readonly=%t`,
				strings.ReplaceAll(source, `"`, `""`),
				m.Inside,
				!m.writable,
			),
		)
	}
	l.prepare()
	// The container outlives its client, so it keeps the time limit too, in case Huginn is killed.
	script := `PATH="$1$PATH"; limit=$2; shift 2; exec timeout -s KILL "$limit" "$@"`
	l.args = slices.Concat(
		args,
		[]string{"--", image, "-c", script, "sh", b.ownPath(), strconv.Itoa(int(l.timeout.Seconds()) + 10)},
		l.args,
	)
	l.dir = "/"
	l.hostEnv = os.Environ()
	l.stop = func(ctx context.Context) { _ = try(ctx, nil, t.engine, "kill", name) }
	return nil
}
