//go:build bench

package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

// painted gives the page's age in milliseconds, at the frame after so many elements are there.
const painted = `new Promise(done => (function look() {
	document.querySelectorAll(%q).length === %d ? requestAnimationFrame(() => setTimeout(() => done(performance.now()))) : setTimeout(look, 4)
})())`

// TestConsole loads the console in headless Chromium, with nothing cached. It times from the navigation to the first
// frame after all rows or steps are in the page. Each round opens a journal that the server has not read before.
func TestConsole(t *testing.T) {
	const rounds = 5
	b := browsertest.New(t)
	start := func(runs int) *servetest.World {
		w := servetest.Start(t, servetest.Sample(nil), nil, servetest.Env{"HUGINN_CONSOLE_TOKEN": "token-of-the-benchmark"})
		w.Exec(fmt.Sprintf(`
			INSERT INTO runs (id, origin, loop, installation, repo_id, repo, number, title, automatic, created_at, ended_at, resting, state, cause, verdict, pull, steps, prompt_tokens)
			SELECT left(md5(n::text), 10), n, 'fix', 1, n %% 50, 'acme/repo-' || n %% 50, n, 'Report ' || n || ': totals are rounded up where they should not be', false,
				now() - n * interval '10 minutes', now() - n * interval '10 minutes', true, 'done', 'completed', 'proven', n + 1, 20, 90000
			FROM generate_series(1, %d) n;
			ANALYZE`, runs))
		w.Wait("the console", func() bool { return strings.Contains(w.Log(), "the console is up") })
		b.Open("http://" + w.Env["HUGINN_CONSOLE_LISTEN"] + "/#token=" + w.Env["HUGINN_CONSOLE_TOKEN"])
		b.Sees(".run-row", "Report 1:")
		return w
	}
	open := func(w *servetest.World, place, selector string, count int) time.Duration {
		b.Open("about:blank")
		b.Open("http://" + w.Env["HUGINN_CONSOLE_LISTEN"] + "/#/" + place)
		return time.Duration(browsertest.Do(b, chromedp.Evaluate[float64](fmt.Sprintf(painted, selector, count), chromedp.EvalAwaitPromise)) * float64(time.Millisecond))
	}
	report := func(name, baseline string, own, other func() time.Duration) {
		a, b := interleave(rounds, own, other)
		figure{name, millis, a.millis(), b.millis(), baseline}.want(t, "< 1 s", a.seconds() < 1)
	}

	large, small := start(100_000), start(100)
	list := func(w *servetest.World, place string, rows int) func() time.Duration {
		return func() time.Duration { return open(w, place, ".run-row", rows) }
	}
	report("Opening the console's run list, 100,000 runs", "100 runs", list(large, "runs", 50), list(small, "runs", 50))
	report("The same, searching for the oldest", "100 runs", list(large, "runs?q=Report+100000:", 1), list(small, "runs?q=Report+100:", 1))

	// Each round has a run of its own, which the console has not read before.
	transcript := func(steps int) func() time.Duration {
		return func() time.Duration {
			return open(large, "runs/"+longJournal(t, large, steps)+"/transcript", ".step", steps)
		}
	}
	report("Opening a transcript of 2,000 steps", "20 steps", transcript(2000), transcript(20))
}

// longJournal records a run whose every step has a sentence, a call, and 2 KB of output.
func longJournal(t *testing.T, w *servetest.World, steps int) string {
	events := []run.Event{run.Prepared{Loop: loop.Loop{Stages: []loop.Stage{{ID: "work"}}}}, run.Entered{Stage: "work", Count: 1}}
	for i := range steps {
		call := agent.Call{ID: fmt.Sprint("call_", i), Tool: "run_command", Arguments: fmt.Sprintf(`{"command": "python3 -m pytest tests/test_%d.py"}`, i)}
		events = append(events,
			run.Said{Message: agent.Message{Role: agent.RoleAssistant, Text: "That passes, so I will try the next file.", Calls: []agent.Call{call}, Usage: agent.Usage{Prompt: 9000}}},
			run.Said{Message: agent.Message{Role: agent.RoleTool, CallID: call.ID, Text: strings.Repeat("tests/test_cart.py::test_total PASSED\n", 54)}})
	}
	id, err := w.DB.Journals.Start(t.Context(), run.NewID(), run.Task{Loop: "fix", Title: "A long run", Repo: run.Repo{Name: "/clone"}}, nil)
	servetest.Must(t, err)
	servetest.Must(t, w.DB.Leases.Drive(t.Context(), id, config.Caps{}, func(ctx context.Context, held store.Lease) error {
		for _, event := range append(events, run.Concluded{State: run.Failed}) {
			err := held.Add(ctx, event)
			if err != nil {
				return err
			}
		}
		return nil
	}))
	return id
}
