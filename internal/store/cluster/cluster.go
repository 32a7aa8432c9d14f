// Package cluster keeps a private Postgres in Huginn's data folder, for
// installations without a database URL.
//
// The server belongs to no process. The first Open starts it, the last Close
// stops it, and three file locks, which the kernel drops when their holders
// die, keep everyone in agreement:
//
//	postgres/            exclusive, while joining or leaving
//	postgres/users.lock  shared, from Open to Close
//	postgres/data/       exclusive, inherited by every Postgres process
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	role     = "huginn"
	database = "huginn"
	port     = "5432" // only names the socket: nothing listens on the network

	openTimeout  = 5 * time.Minute // allows for initdb or crash recovery on a slow disk
	closeTimeout = time.Minute
)

// Cluster is one user's hold on the running server.
type Cluster struct {
	dir      string       // <data folder>/postgres
	users    *flock.Flock // the shared lock
	data     *os.File     // keeps host valid
	host     string       // the socket's folder, as a client names it
	password string
	exited   <-chan struct{} // nil unless this Cluster started the server

	closeOnce sync.Once
	closeErr  error
}

// Open joins the cluster in dataDir, creating and starting it if need be. Any
// number of processes may do so at once. ctx bounds only the opening.
func Open(ctx context.Context, dataDir string) (*Cluster, error) {
	dir, err := filepath.Abs(filepath.Join(dataDir, "postgres"))
	if err != nil {
		return nil, fmt.Errorf("private Postgres: %w", err)
	}
	err = os.MkdirAll(dir, 0o700)
	if err != nil {
		return nil, fmt.Errorf("private Postgres: %w; set HUGINN_DATA_DIR to a folder that you can write", err)
	}
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	c := &Cluster{dir: dir}
	err = c.join(ctx)
	if err != nil {
		return nil, fmt.Errorf("private Postgres in %s: %w", dir, err)
	}
	return c, nil
}

// URL is the pgx connection string, password included. It holds until Close,
// also for child processes.
func (c *Cluster) URL() string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(role, c.password),
		Path:     "/" + database,
		RawQuery: url.Values{"host": {c.host}, "port": {port}, "sslmode": {"disable"}}.Encode(),
	}
	return u.String()
}

// Close gives up the hold. The last user stops the server and waits for it to
// end. Further calls repeat the first one's result.
func (c *Cluster) Close() error {
	c.closeOnce.Do(func() {
		err := c.close()
		if err != nil {
			c.closeErr = fmt.Errorf("private Postgres in %s: %w", c.dir, err)
		}
	})
	return c.closeErr
}

func (c *Cluster) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	lock, err := lockFolder(ctx, c.dir)
	if err != nil {
		c.release()
		return fmt.Errorf("wait for another huginn command: %w", err)
	}
	defer lock.Close()
	return c.leave()
}

func (c *Cluster) join(ctx context.Context) error {
	lock, err := lockFolder(ctx, c.dir)
	if err != nil {
		return fmt.Errorf("wait for another huginn command: %w", err)
	}
	defer lock.Close()
	// This does not wait: only a holder of the folder's lock ever makes it exclusive.
	c.users = flock.New(c.path("users.lock"), flock.SetFlag(os.O_RDWR|os.O_CREATE))
	err = c.users.RLock()
	if err != nil {
		return lockError(c.users.Path(), err)
	}
	err = c.attach(ctx)
	if err != nil {
		return errors.Join(err, c.leave())
	}
	return nil
}

func (c *Cluster) attach(ctx context.Context) (err error) {
	err = c.create(ctx)
	if err != nil {
		return err
	}
	c.data, err = os.Open(c.path("data"))
	if err != nil {
		return err
	}
	c.host, err = clientPath(c.data)
	if err != nil {
		return err
	}
	err = c.serve(ctx)
	if err != nil {
		return err
	}
	password, err := os.ReadFile(c.path("password"))
	if err != nil {
		return fmt.Errorf("%w; stop every huginn command, and the next one will set a new password", err)
	}
	c.password = string(password)
	return nil
}

// leave needs the folder's lock, so that nobody joins a server that is about to stop.
func (c *Cluster) leave() error {
	defer c.release()
	last, err := tryLock(c.users)
	if err != nil || !last || c.host == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return c.stop(ctx)
}

func (c *Cluster) release() {
	c.users.Close()
	if c.data != nil {
		c.data.Close()
	}
}

func (c *Cluster) path(names ...string) string {
	return filepath.Join(c.dir, filepath.Join(names...))
}
