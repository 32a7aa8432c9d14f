package nats_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

// password is too short for the masker, so it is only absent from a log if it was never written there.
const password = "p@ss,9z"

// process is one that a test has started, and that ends with it.
type process struct {
	*exec.Cmd
	log string
}

func launch(t *testing.T, command *exec.Cmd) process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Must(t, err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	Must(t, command.Start())
	p := process{command, log.Name()}
	t.Cleanup(func() {
		_ = p.end(syscall.SIGKILL) // as it was told
		said := p.said()
		if t.Failed() || strings.Contains(said, "DATA RACE") || strings.Contains(said, ",9z") || strings.Contains(said, "%2C9z") {
			t.Errorf("the log of %s:\n%s", command.Path, said)
		}
	})
	return p
}

func (p process) end(signal syscall.Signal) error {
	_ = p.Process.Signal(signal) // it may have ended before
	return p.Wait()
}

func (p process) said() string {
	log, _ := os.ReadFile(p.log)
	return string(log)
}

// fleet is a world with a real nats-server, and a sender's connection to it.
type fleet struct {
	*World
	t              *testing.T
	address, store string
	server         process
	js             jetstream.JetStream
}

func newFleet(t *testing.T, w *World) *fleet {
	f := &fleet{World: w, t: t, address: FreeAddress(t), store: t.TempDir()}
	f.startServer("--jetstream")
	return f
}

func (f *fleet) url() string { return "nats://fleet:p%40ss%2C9z@" + f.address }

func (f *fleet) startServer(flags ...string) {
	f.t.Helper()
	host, port, _ := net.SplitHostPort(f.address)
	program, err := exec.LookPath("nats-server")
	if err != nil {
		program = "/usr/sbin/nats-server" // Debian's, which is only on root's PATH
	}
	f.server = launch(f.t, exec.Command(program, append(flags, "--addr", host, "--port", port, "--store_dir", f.store, "--user", "fleet", "--pass", password)...))
	f.Wait("nats-server to start", func() bool { return strings.Contains(f.server.said(), "Server is ready") })
	conn, err := nats.Connect(f.url(), nats.NoReconnect(), nats.Timeout(time.Minute))
	Must(f.t, err)
	f.t.Cleanup(conn.Close)
	f.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	Must(f.t, err)
}

func (f *fleet) killServer() { _ = f.server.end(syscall.SIGKILL) }

func (f *fleet) startWorker(env Env) process {
	f.t.Helper()
	worker := launch(f.t, f.Command(env, "worker", "--nats", f.url()))
	f.Wait("the worker to start", func() bool { return strings.Contains(worker.said(), "msg=serving") })
	return worker
}

// send gives the sequence of a message, once the stream is there to take it.
func (f *fleet) send(message string) (sequence uint64) {
	f.t.Helper()
	f.Wait("the stream of jobs", func() bool {
		stored, err := f.js.Publish(f.t.Context(), "huginn.jobs", []byte(message))
		if err == nil {
			sequence = stored.Sequence
		}
		return err == nil
	})
	return sequence
}

func job(id string, number int, loop, words string) string {
	return fmt.Sprintf(`{"version": 1, "id": %q, "repo": "example/ranges", "number": %d, "loop": %q, "words": %q}`, id, number, loop, words)
}

// result is what docs/nats.md promises, written out again so that a renamed field fails.
type result struct {
	Version            int
	Job, Status, Error string
	Sequence           uint64
	Run                outcome
	stored             uint64
}

type outcome struct {
	ID, State, Verdict, Title string
	Pull                      int
}

// await waits until the last result of a job is one that is wanted.
func (f *fleet) await(id string, wanted func(result) bool) (last result) {
	f.t.Helper()
	f.Wait("a result of the job "+id, func() bool {
		stream, err := f.js.Stream(f.t.Context(), "HUGINN_RESULTS")
		if err != nil {
			return false
		}
		message, err := stream.GetLastMsgForSubject(f.t.Context(), "huginn.results."+id)
		if err != nil {
			return false
		}
		last = result{stored: message.Sequence}
		Must(f.t, json.Unmarshal(message.Data, &last))
		return wanted(last)
	})
	same(f.t, "the result's version", last.Version, 1)
	return last
}

func is(status string) func(result) bool { return func(r result) bool { return r.Status == status } }

func after(earlier result) func(result) bool {
	return func(r result) bool { return r.stored > earlier.stored }
}

// drained waits until no job is left to be delivered again.
func (f *fleet) drained() {
	f.t.Helper()
	f.Wait("every job to be acknowledged", func() bool {
		stream, err := f.js.Stream(f.t.Context(), "HUGINN_JOBS")
		return err == nil && stream.CachedInfo().State.Msgs == 0
	})
}

// gate holds the model's answers in one stage.
type gate struct {
	reached, opened chan struct{}
	reach, open     func()
}

func newGate(t *testing.T) *gate {
	g := &gate{reached: make(chan struct{}), opened: make(chan struct{})}
	g.reach, g.open = sync.OnceFunc(func() { close(g.reached) }), sync.OnceFunc(func() { close(g.opened) })
	t.Cleanup(g.open)
	return g
}

func (g *gate) pass() {
	g.reach()
	<-g.opened
}

func (g *gate) isReached() bool {
	select {
	case <-g.reached:
		return true
	default:
		return false
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func holds(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is missing from:\n%s", part, text)
	}
}
