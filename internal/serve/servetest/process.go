package servetest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

// Process is one `huginn serve`.
type Process struct {
	*os.Process
	// Address is where it listens.
	Address string

	exited chan struct{}
	err    error
}

// FreeAddress lies below the ports that the kernel hands out, so that nothing takes it during a restart.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000)))
		if err == nil {
			Must(t, listener.Close())
			return listener.Addr().String()
		}
	}
}

func (w *World) logFile() string { return filepath.Join(w.dir, "serve.log") }

// Log is what the world's processes have logged.
func (w *World) Log() string {
	log, _ := os.ReadFile(w.logFile())
	return string(log)
}

// Command is the binary with the world's variables, and then those of env.
func (w *World) Command(env Env, args ...string) *exec.Cmd {
	command := exec.Command(w.Binary, args...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HUGINN_") {
			command.Env = append(command.Env, variable)
		}
	}
	for _, variables := range []Env{w.Env, {"GORACE": "atexit_sleep_ms=0"}, env} {
		for name, value := range variables {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	return command
}

// runLimit only keeps a broken test from hanging.
const runLimit = time.Hour

// Run runs a subcommand in a folder, and gives its output, its errors and its exit code.
func (w *World) Run(dir string, env Env, args ...string) (stdout, stderr string, code int) {
	w.t.Helper()
	var out, errs strings.Builder
	command := w.Command(env, args...)
	command.Dir = dir
	command.Stdout = &out
	command.Stderr = &errs
	Must(w.t, command.Start())
	defer time.AfterFunc(runLimit, func() { _ = command.Process.Kill() }).Stop()
	err := command.Wait()
	if !errors.As(err, new(*exec.ExitError)) {
		Must(w.t, err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

// Serve starts a process of the service, and waits until it is ready. It is stopped when the test ends.
func (w *World) Serve(env Env, args ...string) *Process {
	w.t.Helper()
	log, err := os.OpenFile(w.logFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Must(w.t, err)
	defer log.Close()
	command := w.Command(env, append([]string{"serve"}, args...)...)
	command.Stdout = log
	command.Stderr = log
	Must(w.t, command.Start())
	p := &Process{Process: command.Process, Address: w.Env["HUGINN_LISTEN"], exited: make(chan struct{})}
	own := env["HUGINN_LISTEN"]
	if own != "" {
		p.Address = own
	}
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	w.t.Cleanup(func() { _, _ = p.Signal(syscall.SIGCONT), p.End(syscall.SIGTERM) })
	w.Wait("the service to get ready", func() bool {
		select {
		case <-p.exited:
			w.t.Fatalf("the service ended: %v", p.err)
		default:
		}
		response, err := http.Get("http://" + p.Address + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return p
}

// Worker starts a further process, with a disk of its own.
func (w *World) Worker() *Process {
	w.t.Helper()
	return w.Serve(Env{"HUGINN_LISTEN": FreeAddress(w.t), "HUGINN_DATA_DIR": w.Folder()}, "--role", "worker")
}

// Folder makes an empty one that ends with the world.
func (w *World) Folder() string {
	w.t.Helper()
	dir, err := os.MkdirTemp(w.dir, "data-")
	Must(w.t, err)
	return dir
}

// End sends a signal, and gives the error with which the process ends.
func (p *Process) End(signal syscall.Signal) error {
	_ = p.Signal(signal) // it may have ended before
	<-p.exited
	return p.err
}

// Resident is a process's resident memory in bytes.
func Resident(t testing.TB, pid int) int {
	t.Helper()
	sizes, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	Must(t, err)
	var mapped, resident int
	_, err = fmt.Sscan(string(sizes), &mapped, &resident)
	Must(t, err)
	return resident * os.Getpagesize()
}

// CrashDatabase kills Postgres, which all worlds share, and starts it again once meanwhile has returned.
func (w *World) CrashDatabase(meanwhile func()) {
	w.t.Helper()
	pgtest.Crash(w.t, meanwhile)
	w.SQL.Reset()
}

// SkipLeases does at once what time does to the leases of dead workers.
func (w *World) SkipLeases() {
	w.t.Helper()
	w.Exec(`UPDATE runs SET lease_until = now() WHERE lease_until IS NOT NULL; UPDATE chores SET due_at = now()`)
}

// CutDatabase ends every connection to the world's database, and refuses new ones until restore is called.
func (w *World) CutDatabase() (restore func()) {
	w.t.Helper()
	settings := w.SQL.Config().ConnConfig
	name := settings.Database
	settings.Database = "postgres"
	admin, err := pgx.ConnectConfig(w.t.Context(), settings)
	Must(w.t, err)
	for _, statement := range []string{"ALTER DATABASE %s ALLOW_CONNECTIONS false", "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '%s'"} {
		_, err := admin.Exec(w.t.Context(), fmt.Sprintf(statement, name))
		Must(w.t, err)
	}
	return func() {
		_, err := admin.Exec(w.t.Context(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true")
		Must(w.t, errors.Join(err, admin.Close(w.t.Context())))
		w.SQL.Reset()
	}
}
