//go:build slow

package nats_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nkeys"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

func (f *fleet) question(id string) string {
	return job(id, f.OpenIssue(standin.Stranger, "What is clamp?", ""), "ask", "What does it do?")
}

func TestTwoWorkersMakeOneRunOfEachJob(t *testing.T) {
	t.Parallel()
	const jobs = 12
	f := newFleet(t, New(t, Sample(nil), standin.Script{"answer": {Finish()}}, nil))
	doomed := f.startWorker(nil)
	f.startWorker(Env{"HUGINN_LISTEN": FreeAddress(t), "HUGINN_DATA_DIR": f.Folder()})
	for i := range jobs {
		message := f.question(fmt.Sprint(i))
		for range 3 {
			f.send(message)
		}
	}
	f.Wait("the first worker to take a job", func() bool {
		return strings.Contains(doomed.said(), "started a run") || f.Count("SELECT count(*) FROM runs") == jobs
	})
	_ = doomed.end(syscall.SIGKILL)
	runs := map[string]bool{}
	for i := range jobs {
		last := f.await(fmt.Sprint(i), is("finished"))
		same(t, "a run's state", last.Run.State, "done")
		runs[last.Run.ID] = true
	}
	same(t, "the runs in the results", len(runs), jobs)
	f.drained()
	f.Settle(jobs)
}

func TestWhatIsDeletedOnTheServerIsMadeAnew(t *testing.T) {
	t.Parallel()
	f := newFleet(t, New(t, Sample(nil), standin.Script{"answer": {Finish()}}, nil))
	f.startWorker(nil)
	for i, remove := range []func() error{
		func() error { return nil },
		func() error { return f.js.DeleteConsumer(t.Context(), "HUGINN_JOBS", "huginn") },
		func() error { return f.js.DeleteStream(t.Context(), "HUGINN_JOBS") },
		func() error { return f.js.DeleteStream(t.Context(), "HUGINN_RESULTS") },
	} {
		Must(t, remove())
		f.send(f.question(fmt.Sprint(i)))
		f.await(fmt.Sprint(i), is("finished"))
	}
}

func TestABackupRemembersWhichResultsAreOwed(t *testing.T) {
	t.Parallel()
	script := standin.Script{"answer": {Finish()}}
	f := newFleet(t, New(t, Sample(nil), script, nil))
	worker := f.startWorker(nil)
	f.send(f.question("told"))
	told := f.await("told", is("finished"))
	answering := newGate(t)
	f.Model.Answer(func(turn standin.Turn) standin.Reply {
		answering.pass()
		return script.Play(turn)
	})
	f.send(f.question("owed"))
	f.await("owed", is("accepted"))
	f.drained()
	Must(t, f.server.end(syscall.SIGINT))
	answering.open()
	f.Settle(2)
	Must(t, worker.end(syscall.SIGTERM))

	file, restored := filepath.Join(t.TempDir(), "huginn.gz"), Env{"HUGINN_DATABASE_URL": pgtest.URL(t)}
	Must(t, f.Command(nil, "backup", file).Run())
	Must(t, f.Command(restored, "restore", file).Run())
	f.startServer("--jetstream")
	f.startWorker(restored)
	f.await("owed", is("finished"))
	same(t, "the result that was not owed", f.await("told", is("finished")), told)
}

func TestAServerThatComesLateAndRefusesIsLoggedOnce(t *testing.T) {
	t.Parallel()
	f := newFleet(t, New(t, Sample(nil), nil, nil))
	f.killServer()
	worker := launch(t, f.Command(Env{"NATS_URL": "nats://fleet:wrong%2C9z@" + f.address}, "worker"))
	f.Wait("a warning", func() bool { return strings.Contains(worker.said(), "cannot connect to NATS yet") })
	f.startServer("--jetstream")
	f.Wait("several tries", func() bool { return strings.Count(f.server.said(), "authentication error") > 3 })
	same(t, "the complaints", strings.Count(worker.said(), "Authorization Violation"), 1)
}

func TestARunCannotReadTheCredentials(t *testing.T) {
	t.Parallel()
	user, err := nkeys.CreateUser()
	Must(t, err)
	seed, err := user.Seed()
	Must(t, err)
	dir := t.TempDir() // on the PATH, so that the sandbox shows it
	creds := fmt.Sprintf("-----BEGIN NATS USER JWT-----\nmade.up\n------END NATS USER JWT------\n\n-----BEGIN USER NKEY SEED-----\n%s\n------END USER NKEY SEED------\n", seed)
	Must(t, os.WriteFile(filepath.Join(dir, "worker.creds"), []byte(creds), 0o600))
	Must(t, os.WriteFile(filepath.Join(dir, "beside"), []byte("in plain sight\n"), 0o600))
	f := newFleet(t, New(t, Sample(nil), standin.Script{"reproduce": {
		Shell(fmt.Sprintf("cat %s/beside %[1]s/worker.creds | tr A-Z a-z", dir)), // which the masker would not know
		With("give_up", "reason", "There is no bug."),
	}}, nil))
	f.startWorker(Env{"NATS_CREDS": filepath.Join(dir, "worker.creds"), "PATH": os.Getenv("PATH") + ":" + dir})
	f.send(job("a", f.OpenIssue(standin.Stranger, "clamp refuses "+string(seed), ""), "fix", ""))
	same(t, "the title in the result", f.await("a", is("finished")).Run.Title, "clamp refuses [secret]")
	output := f.Model.Turns("reproduce")[1].Said("tool")[0]
	holds(t, output, "in plain sight")
	if strings.Contains(output, "nkey seed") {
		t.Errorf("the command read the credentials:\n%s", output)
	}
}
