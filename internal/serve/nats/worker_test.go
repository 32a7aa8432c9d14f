package nats_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestAJobOutlivesTheServerAndTheWorker(t *testing.T) {
	t.Parallel()
	script := Honest(nil)
	f := newFleet(t, New(t, Sample(nil), script, nil))
	gates := map[string]*gate{"plan/1": newGate(t), "implement/1": newGate(t)}
	f.Model.Answer(func(turn standin.Turn) standin.Reply {
		gate := gates[turn.Stage]
		if gate != nil {
			gate.pass()
		}
		return script.Play(turn)
	})
	worker := f.startWorker(nil)
	number := f.OpenIssue(standin.Stranger, "clamp lets large values through", "clamp(9, 0, 5) gives 9.")
	message := job("ticket-1", number, "fix", "Keep the signature.")
	f.send(message)
	first := f.await("ticket-1", is("accepted"))
	f.Wait("the planner", gates["plan/1"].isReached)
	holds(t, f.Model.Turns("plan")[0].Text(), "Keep the signature.")

	// The server restarts mid-job, and the sender, in doubt, sends the job again.
	f.killServer()
	f.startServer("--jetstream")
	f.send(message)
	same(t, "the repeated job's run", f.await("ticket-1", after(first)).Run.ID, first.Run.ID)
	f.drained()
	feed, err := f.js.Conn().SubscribeSync("huginn.events.*")
	Must(t, cmp.Or(err, f.js.Conn().Flush()))
	gates["plan/1"].open()
	for stage := ""; stage != "implement"; {
		next, err := feed.NextMsg(4 * time.Minute)
		Must(t, err)
		var event struct {
			Version, Number         int
			Run, Repo, State, Stage string
		}
		Must(t, json.Unmarshal(next.Data, &event))
		stage = event.Stage
		same(t, "an event", fmt.Sprint(next.Subject, event), fmt.Sprintf("huginn.events.%s{1 %d %[1]s example/ranges running %[3]s}", first.Run.ID, number, stage))
	}

	// The run ends while the server hangs. Then both die, and the worker is back first.
	Must(t, f.server.Process.Signal(syscall.SIGSTOP))
	gates["implement/1"].open()
	pull := f.Proven(1)
	_ = worker.end(syscall.SIGKILL)
	f.killServer()
	worker = f.startWorker(nil)
	f.startServer("--jetstream")
	last := f.await("ticket-1", is("finished"))
	same(t, "the result", last.Run, outcome{ID: first.Run.ID, State: "done", Verdict: "proven", Title: "clamp lets large values through", Pull: pull.Number})
	same(t, "its job", last.Job, "ticket-1")

	// The server loses its disk. The id is still that job, whatever else the message says.
	f.killServer()
	f.store = t.TempDir()
	f.startServer("--jetstream")
	f.send(`{"id": "ticket-1", "loop": 7}`)
	same(t, "the result once more", f.await("ticket-1", is("finished")).Run, last.Run)
	f.drained()
	f.Settle(1)
	Must(t, worker.end(syscall.SIGTERM))
}

func TestJobsThatWaitOrAreRefused(t *testing.T) {
	t.Parallel()
	script := standin.Script{"reproduce": {Call("ask", `{"questions": ["Which bound?"]}`)}, "answer": {Finish()}}
	f := newFleet(t, New(t, Sample(nil), script, Env{"HUGINN_CAPS_THREAD_RUNS": "2", "HUGINN_GITHUB_ACCOUNTS": "Example"}))
	worker := f.startWorker(nil)
	issue, other := f.OpenIssue(standin.Stranger, "clamp is wrong", "It is."), f.OpenIssue(standin.Stranger, "What is clamp?", "")
	refuses := func(id, message, reason string) {
		t.Helper()
		sequence := f.send(message)
		refusal := f.await(id, func(r result) bool { return r.Sequence == sequence || r.Run.ID != "" })
		same(t, "the status of "+id, refusal.Status, "refused")
		holds(t, refusal.Error, reason)
	}
	refuses("_", "\x00\xff", "not a JSON object")
	refuses("_", job("a.>", issue, "fix", ""), `"id" must be`)
	refuses("a", `{"version": 2, "id": "a", "priority": 1}`, `"version" must be 1`)
	refuses("a", job("a", 0, "fix", ""), "number of an issue")
	refuses("a", job("a", 99, "fix", ""), "no issue or pull request 99")
	refuses("a", job("a", issue, "fix", strings.Repeat("long ", 14_000)), "over the limit")
	refuses("a", strings.Replace(job("a", issue, "fix", ""), "ranges", "..", 1), "owner/name")
	refuses("a", strings.Replace(job("a", issue, "fix", ""), "ranges", "absent", 1), "not installed on example/absent")
	refuses("a", strings.Replace(job("a", issue, "fix", ""), "example", "rival", 1), "not in github.accounts")
	refuses("a", job("a", issue, "fxi", ""), "That loop cannot be run")
	refuses("a", job("a", issue, "review", ""), "pull request")
	refuses("a", job("a", issue, "fix", "repeat=0"), "takes a number")
	refuses("a", `{"version": 1, "id": "a", "`+standin.ModelKey+`": 1}`, `unknown field "[secret]"`)
	f.Settle(0)
	same(t, "the refusals' comments on GitHub", len(f.Shown(issue).Comments), 0)

	// GitHub fails at first, and then a second job has to wait for the first one's thread.
	var failures atomic.Int32
	f.Hub.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/installation") && failures.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		serve.ServeHTTP(w, r)
	})
	answering := newGate(t)
	f.Model.Answer(func(turn standin.Turn) standin.Reply {
		answering.pass()
		return script.Play(turn)
	})
	f.send(job("a", other, "ask", "What does it do?"))
	f.await("a", is("accepted"))
	f.send(job("b", other, "ask", "And width?"))
	f.Wait("the second job to be put off", func() bool { return strings.Contains(worker.said(), "is under way there") })
	answering.open()
	f.await("a", is("finished"))
	f.await("b", is("finished"))
	refuses("c", job("c", other, "ask", "And more?"), "limit of 2 runs a day on one thread")

	// A run that needs a person says so, and says how it ends.
	f.send(job("d", issue, "fix", ""))
	asking := f.await("d", is("waiting"))
	refuses("e", job("e", issue, "fix", ""), asking.Run.ID+" waits for a person")
	Must(t, f.DB.Inbox.Tell(t.Context(), asking.Run.ID, "test", run.Input{Halt: &run.Setback{Cause: run.Stopped}}))
	same(t, "the stopped run", f.await("d", is("finished")).Run.State, "cancelled")
	f.drained()
	f.Settle(3)
}

func TestAWorkerThatCannotBeginSaysWhyAndShowsNoPassword(t *testing.T) {
	t.Parallel()
	f := newFleet(t, New(t, Sample(nil), nil, nil))
	f.killServer()
	f.startServer()
	wrong := "nats://fleet:9z9z@" + f.address
	for _, try := range []struct {
		env  Env
		args []string
		want string
	}{
		{Env{"NATS_URL": ""}, nil, "give the server with --nats"},
		{Env{"NATS_URL": f.url()}, nil, "start the server with --jetstream"},
		{nil, []string{"--nats", wrong}, "connect to NATS at " + f.address + ": nats: Authorization Violation"},
		{nil, []string{"--nats", "nats://9z9z@" + f.address}, "Authorization Violation"},
		{nil, []string{"--nats", "nats://fleet:9z/9z@" + f.address}, "percent-encoded"},
		{nil, []string{"--nats", f.url(), "--nats-creds", "9z9z"}, "no such file or directory; give the path of a .creds file"},
		{nil, []string{wrong}, "takes no arguments"},
		{nil, []string{"-nats=" + wrong}, "unknown shorthand flag"},
	} {
		_, said, code := f.Run("", try.env, append([]string{"worker"}, try.args...)...)
		holds(t, said, try.want)
		if code != 2 || strings.Contains(said, "9z") {
			t.Errorf("%v ended with %d, and said: %s", try.args, code, said)
		}
	}
}
