package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Lines of postmaster.pid.
const (
	dataLine   = 1
	socketLine = 4
	statusLine = 7
)

// serve returns once a server is ready. It adopts one that is running or
// starting, and waits out one that is dying.
func (c *Cluster) serve(ctx context.Context) error {
	var ready bool
	err := poll(ctx, func() (bool, error) {
		ready = c.ready()
		if ready {
			return true, nil
		}
		return vacant(c.path("data"))
	})
	if err != nil {
		return fmt.Errorf("wait for the running server (see server.log): %w", err)
	}
	if ready {
		return nil
	}
	return c.start(ctx)
}

func (c *Cluster) start(ctx context.Context) error {
	p, err := c.programs(ctx)
	if err != nil {
		return err
	}
	data, err := lockForChild(ctx, c.path("data"))
	if err != nil {
		return err
	}
	defer data.Close() // without unlocking: the lock is the server's now
	err = c.clearStaleFiles()
	if err != nil {
		return err
	}
	if !exists(c.path("password")) {
		err := c.setPassword(ctx, p, data)
		if err != nil {
			return err
		}
	}
	dir := p.serverPath(data)
	cmd := p.command(context.WithoutCancel(ctx), "postgres", "-D", dir,
		"--cluster_name=huginn", "--listen_addresses=", "--port="+port,
		"--unix_socket_directories="+dir, "--unix_socket_permissions=0700",
		"--fsync=on", "--shared_buffers=32MB", "--max_connections=200", "--max_wal_size=256MB",
		"--jit=off", "--log_checkpoints=off", "--log_error_verbosity=terse")
	log, err := c.launch(cmd, data)
	if err != nil {
		return err
	}
	exited := make(chan struct{})
	c.exited = exited
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	err = poll(ctx, func() (bool, error) {
		select {
		case <-exited:
			return false, errors.New(cmd.ProcessState.String())
		default:
			return c.ready(), nil
		}
	})
	if err != nil {
		return fmt.Errorf("start the server: %w%s", err, log.tail())
	}
	return nil
}

// programs finds the server that can read the existing data.
func (c *Cluster) programs(ctx context.Context) (programs, error) {
	version, err := os.ReadFile(c.path("data", "PG_VERSION"))
	if err != nil {
		return programs{}, err
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(version)))
	if err != nil || major <= 0 {
		return programs{}, errors.New(
			"data/PG_VERSION is damaged; restore it from a backup, or move data/ away to start afresh",
		)
	}
	owner, err := ownerOf(c.path("data"))
	if err != nil {
		return programs{}, err
	}
	return findPrograms(ctx, binFolders(ctx), major, owner)
}

// clearStaleFiles removes the pid files of a dead server of ours. Postgres
// would refuse to start if their pid had gone to another process, as it often
// has after a reboot. A server started by hand has its socket elsewhere, or
// answers on ours, and is left to Postgres's own check.
func (c *Cluster) clearStaleFiles() error {
	lines := c.pidFile()
	empty := len(lines) == 1 && lines[0] == ""
	ours := len(lines) > socketLine && lines[socketLine] == lines[dataLine]
	if !empty && !ours || c.listening() {
		return nil
	}
	for _, name := range []string{"postmaster.pid", socketName + ".lock"} {
		err := os.Remove(c.path("data", name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// stop asks for a fast shutdown and waits until every server process is gone.
func (c *Cluster) stop(ctx context.Context) error {
	var asked bool
	err := poll(ctx, func() (bool, error) {
		gone, err := vacant(c.path("data"))
		if gone || err != nil || asked {
			return gone, err
		}
		conn, err := c.dial()
		if err != nil {
			return false, nil // still starting, or already dying
		}
		defer conn.Close()
		asked = true
		return false, interrupt(conn)
	})
	if err != nil {
		return fmt.Errorf("stop the server: %w", err)
	}
	if c.exited != nil {
		select {
		case <-c.exited:
		case <-ctx.Done():
			return fmt.Errorf("stop the server: %w", ctx.Err())
		}
	}
	return nil
}

// interrupt signals the process that listens on conn. The kernel knows it
// better than postmaster.pid, which may come from another container.
func interrupt(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var pid int
	var pidErr error
	err = raw.Control(func(fd uintptr) { pid, pidErr = peerPID(int(fd)) })
	err = errors.Join(err, pidErr)
	if err != nil {
		return err
	}
	if pid <= 0 {
		return errors.New("it runs in another container")
	}
	err = syscall.Kill(pid, syscall.SIGINT)
	if err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// ready asks both the file and the socket: a killed server's file still says
// "ready", and a recovering server already listens. Logging in would cost
// more than all the rest of Open.
func (c *Cluster) ready() bool {
	lines := c.pidFile()
	return len(lines) > statusLine && strings.TrimSpace(lines[statusLine]) == "ready" && c.listening()
}

func (c *Cluster) listening() bool {
	conn, err := c.dial()
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (c *Cluster) dial() (*net.UnixConn, error) {
	conn, err := net.DialTimeout("unix", filepath.Join(c.host, socketName), time.Second)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// pidFile gives the lines of postmaster.pid; a missing file reads as an empty one.
func (c *Cluster) pidFile() []string {
	content, _ := os.ReadFile(c.path("data", "postmaster.pid"))
	return strings.Split(string(content), "\n")
}
