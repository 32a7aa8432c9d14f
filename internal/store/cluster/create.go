package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// create makes the data folder unless it is there. The work is done in a draft
// that is renamed when complete, so data/ is never half made and never written over.
func (c *Cluster) create(ctx context.Context) error {
	if exists(c.path("data", "PG_VERSION")) {
		return nil
	}
	if exists(c.path("PG_VERSION")) {
		return errors.New("the folder holds a cluster that Huginn did not make; choose another HUGINN_DATA_DIR")
	}
	err := syscall.Rmdir(c.path("data"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("data/PG_VERSION is missing or unreadable, and the data was left alone (%w); "+
			"restore it from a backup, or move data/ away to start afresh", err)
	}
	owner, err := newOwner()
	if err != nil {
		return err
	}
	p, err := findPrograms(ctx, binFolders(ctx), 0, owner)
	if err != nil {
		return err
	}
	draft, err := c.newDraft(ctx)
	if err != nil {
		return err
	}
	defer draft.Close() // without unlocking: a killed initdb's children may still be at work
	if owner != nil {
		err := draft.Chown(int(owner.Uid), int(owner.Gid))
		if err != nil {
			return fmt.Errorf("%w; run huginn as a user other than root, or set HUGINN_DATABASE_URL", err)
		}
	}
	initdb := p.command(ctx, "initdb", "--pgdata", p.serverPath(draft), "--username", role,
		"--encoding=UTF8", "--locale=C", "--auth-local=scram-sha-256", "--auth-host=reject", "--data-checksums")
	err = c.run(ctx, initdb, draft)
	if err != nil {
		return err
	}
	err = c.setPassword(ctx, p, draft, "CREATE DATABASE "+database)
	if err != nil {
		return err
	}
	return c.rename("data.new", "data")
}

// newDraft returns an empty, locked folder. The initdb of a killed command
// may still be filling the old one, so it waits for that.
func (c *Cluster) newDraft(ctx context.Context) (*os.File, error) {
	path := c.path("data.new")
	old, err := lockFolder(ctx, path)
	if err == nil {
		old.Close()
		err = os.RemoveAll(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("clear an interrupted initdb: %w", err)
	}
	err = os.Mkdir(path, 0o700)
	if err != nil {
		return nil, err
	}
	return lockForChild(ctx, path)
}

// setPassword gives the stopped cluster in dir a new password, and runs any further statements.
func (c *Cluster) setPassword(ctx context.Context, p programs, dir *os.File, statements ...string) error {
	password := rand.Text()
	statements = append(statements, fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", role, password))
	cmd := p.command(ctx, "postgres", "--single", "-D", p.serverPath(dir), "--exit_on_error=on",
		"--password_encryption=scram-sha-256", "--log_min_error_statement=panic", "postgres")
	cmd.Stdin = strings.NewReader(strings.Join(statements, "\n") + "\n")
	err := c.run(ctx, cmd, dir)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(c.path("password.new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(password)
	err = errors.Join(err, f.Sync(), f.Close())
	if err != nil {
		return err
	}
	return c.rename("password.new", "password")
}

// run runs a program on the locked folder dir to its end.
func (c *Cluster) run(ctx context.Context, cmd *exec.Cmd, dir *os.File) error {
	log, err := c.launch(cmd, dir)
	if err != nil {
		return err
	}
	err = cmd.Wait()
	if err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("%s: %w%s", cmd.Path, err, log.tail())
	}
	return nil
}

// rename survives a power cut.
func (c *Cluster) rename(from, to string) error {
	err := os.Rename(c.path(from), c.path(to))
	if err != nil {
		return err
	}
	dir, err := os.Open(c.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
