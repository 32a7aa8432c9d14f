package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	oldestMajor  = 13
	probeTimeout = 20 * time.Second
)

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// programs is one installed version of the server, and who runs it.
type programs struct {
	bin   string
	major int
	user  *syscall.Credential // nil for the current user
}

// command prepares a program to run in a session of its own, out of reach of
// the terminal's Ctrl-C, and without our environment, which holds secrets.
func (p programs) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.bin, name), args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: p.user}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// binFolders lists where the server's programs may be, most wanted first.
func binFolders(ctx context.Context) []string {
	var dirs []string
	path, err := exec.LookPath("postgres")
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
		if err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",     // Debian, Ubuntu
		"/usr/pgsql-*/bin",              // Red Hat
		"/usr/lib/postgresql[0-9]*/bin", // SUSE
		"/usr/libexec/postgresql[0-9]*", // Alpine
		"/usr/lib64/postgresql-*/bin",   // Gentoo
		"/usr/local/pgsql/bin",          // built from source
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	} {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		slices.Reverse(matches)              // newest first
		dirs = append(dirs, matches...)
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output()
	if err == nil {
		dir := strings.TrimSpace(string(out))
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// findPrograms picks the first server in dirs that user can run and that has
// the given major version; zero takes any that is recent enough.
func findPrograms(ctx context.Context, dirs []string, major int, user *syscall.Credential) (programs, error) {
	var passed []string
	for _, dir := range dirs {
		_, err := os.Stat(filepath.Join(dir, "postgres"))
		if err != nil {
			continue // only the client is installed
		}
		p := programs{bin: dir, user: user}
		p.major, err = p.version(ctx)
		switch {
		case ctx.Err() != nil:
			return programs{}, ctx.Err()
		case err != nil:
			passed = append(passed, err.Error())
		case p.major == major, major == 0 && p.major >= oldestMajor:
			return p, nil
		default:
			passed = append(passed, fmt.Sprintf("%s has version %d", dir, p.major))
		}
	}
	var seen string
	if len(passed) > 0 {
		seen = " (" + strings.Join(passed, "; ") + ")"
	}
	if major != 0 {
		return programs{}, fmt.Errorf("the data needs the PostgreSQL %d server, which was not found%s; "+
			"install it (Debian: apt-get install postgresql-%[1]d), or convert the data with pg_upgrade", major, seen)
	}
	return programs{}, fmt.Errorf("no PostgreSQL server of version %d or later was found%s; "+
		"install one (Debian: apt-get install postgresql), or set HUGINN_DATABASE_URL to use your own database", oldestMajor, seen)
}

func (p programs) version(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	out, err := p.command(ctx, "postgres", "--version").Output()
	if err != nil {
		return 0, fmt.Errorf("the server in %s does not run: %w", p.bin, err)
	}
	match := versionLine.FindSubmatch(out)
	if match == nil {
		return 0, fmt.Errorf("the server in %s does not tell its version", p.bin)
	}
	return strconv.Atoi(string(match[1]))
}

// newOwner chooses who runs a new cluster. Postgres refuses to run as root.
func newOwner() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, errors.New("it cannot run as root, and there is no user postgres or nobody; " +
		"add one, run huginn as another user, or set HUGINN_DATABASE_URL")
}

// ownerOf tells who runs the existing cluster in data.
func ownerOf(data string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	var stat syscall.Stat_t
	err := syscall.Stat(data, &stat)
	if err != nil {
		return nil, fmt.Errorf("stat %s: %w", data, err)
	}
	if stat.Uid == 0 {
		return nil, fmt.Errorf(
			"the data belongs to root, and Postgres cannot run as root; hand it over with chown -R postgres: %q",
			data,
		)
	}
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
}
