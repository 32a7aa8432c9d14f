package pgtest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Bouncer starts PgBouncer before a database, in one of its pool modes, and gives the URL that leads through it.
func Bouncer(t testing.TB, databaseURL, mode string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("pgtest: PgBouncer: %v", err)
		}
	}
	target, err := pgx.ParseConfig(databaseURL)
	must(err)
	dir, err := os.MkdirTemp("", "bouncer-")
	must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	settings := fmt.Sprintf("[databases]\nhuginn = host=/proc/self/fd/3 port=%d dbname=%s user=%s password='%s'\n"+
		"[pgbouncer]\nunix_socket_dir = %s\nauth_type = any\npool_mode = %s\nserver_round_robin = 1\n",
		target.Port, target.Database, target.User, target.Password, dir, mode)
	file := filepath.Join(dir, "pgbouncer.ini")
	must(os.WriteFile(file, []byte(settings), 0o644))

	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	bouncer := exec.Command(program, "--quiet", file)
	sockets, err := os.Open(target.Host) // its path may be too long for a socket, or lead through a private folder
	must(err)
	defer sockets.Close()
	bouncer.ExtraFiles = []*os.File{sockets}
	bouncer.SysProcAttr = &syscall.SysProcAttr{}
	if os.Geteuid() == 0 { // it refuses to run as root
		info, err := sockets.Stat()
		must(err)
		owner := info.Sys().(*syscall.Stat_t)
		must(os.Chown(dir, int(owner.Uid), int(owner.Gid)))
		bouncer.SysProcAttr.Credential = &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
	}
	must(bouncer.Start())
	t.Cleanup(func() { _, _ = bouncer.Process.Kill(), bouncer.Wait() })
	must(awaitSocket(filepath.Join(dir, ".s.PGSQL.6432")))
	return "postgres://huginn@/huginn?port=6432&host=" + url.QueryEscape(dir)
}

func awaitSocket(path string) error {
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("unix", path)
		if err == nil {
			return conn.Close()
		}
		if time.Since(began) > time.Minute {
			return err
		}
	}
}
