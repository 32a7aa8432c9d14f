// Package pgtest gives tests real, empty Postgres databases.
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
//
//	func TestSomething(t *testing.T) { db := open(pgtest.URL(t)) }
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/store/cluster"
)

// These carry the cluster's URL and folder from Main to the tests.
const (
	clusterVariable = "PGTEST_CLUSTER_URL"
	folderVariable  = "PGTEST_CLUSTER_DIR"
)

// Main runs a package's tests beside a throwaway cluster and returns their exit code.
func Main(m *testing.M) int {
	code, err := run(m)
	if err != nil {
		fmt.Fprintf(os.Stderr, "pgtest: %v\n", err)
		return 1
	}
	return code
}

func run(m *testing.M) (code int, err error) {
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return 0, err
	}
	remove, err := removeAtExit(dir)
	if err != nil {
		return 0, errors.Join(err, os.Remove(dir))
	}
	defer func() { err = errors.Join(err, remove()) }()
	db, err := cluster.Open(context.Background(), dir)
	if err != nil {
		return 0, fmt.Errorf("%w (run make deps)", err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	err = errors.Join(os.Setenv(clusterVariable, db.URL()), os.Setenv(folderVariable, dir))
	if err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// removeAtExit removes dir when remove is called or this process dies, as it
// does when a test panics. Postgres quits within a minute of losing its folder.
func removeAtExit(dir string) (remove func() error, err error) {
	cmd := exec.Command("sh", "-c", `read -r _; rm -rf -- "$1"`, "sh", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() error { return errors.Join(stdin.Close(), cmd.Wait()) }, cmd.Start()
}

// URL returns the connection string of a new, empty database, which is dropped when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	admin := os.Getenv(clusterVariable)
	u, err := url.Parse(admin)
	if admin == "" || err != nil {
		t.Fatal("pgtest: no cluster; call pgtest.Main from this package's TestMain")
	}
	name := "test_" + strings.ToLower(rand.Text())
	err = execute(admin, "CREATE DATABASE "+name)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	t.Cleanup(func() {
		err := execute(admin, "DROP DATABASE "+name+" WITH (FORCE)")
		if err != nil {
			t.Errorf("pgtest: %v", err)
		}
	})
	u.Path = "/" + name
	return u.String()
}

func execute(url, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
