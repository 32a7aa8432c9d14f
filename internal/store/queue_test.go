package store

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

var oneRun = Capacity{Runs: 1, Labels: []string{config.DefaultLabel}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T) *Store {
	t.Helper()
	s, err := Open(t.Context(), config.Operator{DatabaseURL: pgtest.URL(t)}, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// request asks for a Show job, as its own transaction.
func request(ctx context.Context, s *Store, delay time.Duration) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if delay > 0 {
			return s.Queue.enqueueAfter(ctx, tx, Show, "run", delay)
		}
		return s.Queue.enqueue(ctx, tx, Show, "run")
	})
}

// drain works until no job is left, and gives the tries in their order. Do is told the try's number, from 0.
func drain(t *testing.T, s *Store, do func(ctx context.Context, try int) error) (tries []Job) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go every(ctx, 20*time.Millisecond, func() {
		var empty bool
		err := s.pool.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM chores)`).Scan(&empty)
		if err == nil && empty {
			stop()
		}
	})
	var mu sync.Mutex
	must(t, s.Queue.Work(ctx, oneRun, func(ctx context.Context, job Job) error {
		mu.Lock()
		try := len(tries)
		tries = append(tries, job)
		mu.Unlock()
		return do(ctx, try)
	}))
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Fatalf("jobs are left after the tries %v", tries)
	}
	return tries
}

func succeed(context.Context, int) error { return nil }

func TestAJobIsTriedUntilItIsDone(t *testing.T) {
	expire := func(ctx context.Context, s *Store) error { return s.Exec(ctx, `UPDATE chores SET due_at = now()`) }
	for _, test := range []struct {
		name string
		// first is the first try. The second succeeds.
		first        func(context.Context, *Store) error
		wantFailures int
	}{
		{"an error", func(context.Context, *Store) error { return errors.New("a NUL: \x00") }, 1},
		{"a panic", func(context.Context, *Store) error { panic("a bug") }, 1},
		{"a short wait", func(context.Context, *Store) error { return Later(time.Millisecond) }, 0},
		{"a wait that is over", func(context.Context, *Store) error { return Later(-time.Second) }, 0},
		{"a request meanwhile", func(ctx context.Context, s *Store) error { return request(ctx, s, 0) }, 0},
		{"a delayed request meanwhile", func(ctx context.Context, s *Store) error { return request(ctx, s, time.Hour) }, 0},
		{"a request before a long wait", func(ctx context.Context, s *Store) error {
			return errors.Join(request(ctx, s, 0), Later(time.Hour))
		}, 0},
		{"a worker that hangs and renews nothing", func(ctx context.Context, s *Store) error {
			every(ctx, 20*time.Millisecond, func() { _ = expire(ctx, s) })
			return ctx.Err()
		}, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := openStore(t)
			must(t, request(t.Context(), s, 0))
			tries := drain(t, s, func(ctx context.Context, try int) error {
				if try == 0 {
					return test.first(ctx, s)
				}
				return nil
			})
			if len(tries) < 2 || tries[1].Failures != test.wantFailures {
				t.Errorf("the tries were %+v, want a second with %d failures", tries, test.wantFailures)
			}
		})
	}
}

func riverJobs(t *testing.T, s *Store) []*rivertype.JobRow {
	t.Helper()
	list, err := s.Queue.inserter.JobList(t.Context(), river.NewJobListParams())
	must(t, err)
	return list.Jobs
}

func TestRiverCountsTheAttemptsOfOneJob(t *testing.T) {
	t.Parallel()
	s := openStore(t)
	must(t, request(t.Context(), s, 0))
	results := []error{errors.New("one"), Later(time.Millisecond), errors.New("two"), nil}
	drain(t, s, func(_ context.Context, try int) error { return results[try] })
	jobs := riverJobs(t, s)
	if len(jobs) != 1 || jobs[0].Attempt != 3 || len(jobs[0].Errors) != 2 {
		t.Errorf("River has %d jobs, and the first is %+v", len(jobs), jobs[0])
	}
}

func TestTheBackoffGoesOnFromEarlierFailures(t *testing.T) {
	for _, test := range []struct {
		earlier, own int
		want         time.Duration
	}{{0, 0, 500 * time.Millisecond}, {0, 2, 2 * time.Second}, {3, 1, 8 * time.Second}, {1000, 0, maxBackoff}} {
		job := &river.Job[jobArgs]{
			JobRow: &rivertype.JobRow{Errors: make([]rivertype.AttemptError, test.own)},
			Args:   jobArgs{EarlierFailures: test.earlier},
		}
		got := backoff(job)
		if got != test.want {
			t.Errorf("after %d and %d failures: got %v, want %v", test.earlier, test.own, got, test.want)
		}
	}
}

func TestTheSweepKeepsTheRiverJobThatIsWaiting(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"available", "scheduled", "retryable"} {
		s, ctx := openStore(t), t.Context()
		must(t, request(ctx, s, 0))
		must(t, s.Exec(ctx, `UPDATE river_job SET state = $1, scheduled_at = now() + interval '1 hour'`, state))
		must(t, s.Exec(ctx, `UPDATE chores SET due_at = now(), failures = 2`))
		must(t, s.Queue.sweep(ctx))
		tries := drain(t, s, succeed)
		if len(tries) != 1 || len(riverJobs(t, s)) != 1 {
			t.Errorf("from %s, the tries were %v, of %d River jobs", state, tries, len(riverJobs(t, s)))
		}
	}
}

func TestTheJobsOfTheFirstReleaseAreTakenUp(t *testing.T) {
	t.Parallel()
	s, ctx := openStore(t), t.Context()
	must(t, s.MigrateDown(ctx, 6))
	// One waits for a worker, one's worker has died, one waits for a retry, and one River job has nothing left to do.
	must(t, s.Exec(ctx, `
		INSERT INTO chores (kind, key, rung, due_at, failures) VALUES
			('deliver', 'waiting', 1, now() + interval '1 hour', 0),
			('drive', 'lost', 2, now(), 0),
			('show', 'failing', 5, now(), 3);
		INSERT INTO river_job (kind, queue, state, attempt, max_attempts, attempted_at, args) VALUES
			('chore.v1', 'errands', 'available', 0, 1, NULL, '{"chore": "deliver", "key": "waiting"}'),
			('chore.v1', 'runs', 'running', 1, 1, now(), '{"chore": "drive", "key": "lost"}'),
			('chore.v1', 'errands', 'available', 0, 1, NULL, '{"chore": "listen", "key": "done"}')`))
	must(t, s.MigrateUp(ctx))
	tries := drain(t, s, succeed)
	slices.SortFunc(tries, func(a, b Job) int { return strings.Compare(a.Key, b.Key) })
	want := []Job{{Show, "failing", 3}, {Drive, "lost", 0}, {Deliver, "waiting", 0}}
	if !slices.Equal(tries, want) {
		t.Errorf("the tries were %v, want %v", tries, want)
	}
}

func TestWorkersTakeEveryRunButOneInAClone(t *testing.T) {
	t.Parallel()
	shop := run.Repo{ID: 5, Installation: 1, Name: "acme/shop"}
	for _, test := range []struct {
		name string
		task run.Task
		want []JobKind
	}{
		{"on an issue", run.Task{Repo: shop, Number: 7}, []JobKind{Drive, Listen, Show}},
		{"without an issue", run.Task{Repo: shop}, []JobKind{Drive, Listen}},
		{"in a clone", run.Task{Repo: run.Repo{Name: "/home/ann/shop"}}, nil},
	} {
		s, ctx := openStore(t), t.Context()
		id, err := s.Journals.Start(ctx, "request", test.task, nil)
		must(t, err)
		must(t, s.Inbox.Tell(ctx, id, "input", run.Input{}))
		var got []JobKind
		for _, job := range drain(t, s, succeed) {
			got = append(got, job.Kind)
		}
		slices.Sort(got)
		if !slices.Equal(got, test.want) {
			t.Errorf("a run %s had the jobs %v, want %v", test.name, got, test.want)
		}
	}
}

func TestRunsWithoutAnIssueShareOnlyTheCaps(t *testing.T) {
	t.Parallel()
	s, ctx := openStore(t), t.Context()
	task := run.Task{Loop: "ask", Repo: run.Repo{ID: 5, Installation: 1}}
	first, err := s.Journals.Start(ctx, "first", task, nil)
	must(t, err)
	second, err := s.Journals.Start(ctx, "second", task, nil)
	must(t, err)
	nothing := func(context.Context, Lease) error { return nil }
	var uncapped, capped error
	must(t, s.Leases.Drive(ctx, first, config.Caps{}, func(ctx context.Context, _ Lease) error {
		uncapped = s.Leases.Drive(ctx, second, config.Caps{}, nothing)
		capped = s.Leases.Drive(ctx, second, config.Caps{RepositoryWorkers: 1}, nothing)
		return nil
	}))
	_, postponed := Postponed(capped)
	if uncapped != nil || !postponed {
		t.Errorf("beside the first, the second got %v without a cap, and %v with one", uncapped, capped)
	}
}
