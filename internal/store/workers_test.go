package store

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

func startRun(t *testing.T, s *Store, number int, label string) string {
	t.Helper()
	task := run.Task{Loop: "fix", Repo: run.Repo{ID: 1, Name: "acme/shop"}, Number: number, Worker: label}
	id, err := s.Journals.Start(t.Context(), fmt.Sprint(number), task, text.NewMasker())
	must(t, err)
	return id
}

func TestAProcessWithTwoLabelsKeepsToItsNumberOfRuns(t *testing.T) {
	t.Parallel()
	var limited func(context.Context, Job) error
	var secondRun, otherJob error
	limited = limitRuns(1, func(ctx context.Context, job Job) error {
		if job.Key == "first" {
			secondRun, otherJob = limited(ctx, Job{Kind: Drive}), limited(ctx, Job{Kind: Show})
		}
		return nil
	})
	must(t, limited(t.Context(), Job{Kind: Drive, Key: "first"}))
	_, postponed := Postponed(secondRun)
	if !postponed || otherJob != nil {
		t.Errorf("meanwhile a second run gave %v, and another job %v", secondRun, otherJob)
	}
	must(t, limited(t.Context(), Job{Kind: Drive}))
}

func TestARunIsStrandedOnlyOnceItsWorkersHaveStayedAway(t *testing.T) {
	t.Parallel()
	s := openStore(t)
	onGPU, anywhere := startRun(t, s, 1, "gpu"), startRun(t, s, 2, "")
	check := func(when, want string) {
		t.Helper()
		must(t, s.Queue.noteStranded(t.Context()))
		first, err := s.Queue.MissingLabel(t.Context(), onGPU)
		must(t, err)
		second, err := s.Queue.MissingLabel(t.Context(), anywhere)
		must(t, err)
		demands, err := s.Queue.Demands(t.Context())
		must(t, err)
		got := fmt.Sprintf("%q %q %v", first, second, demands)
		if got != want {
			t.Errorf("%s: got %s, want %s", when, got, want)
		}
	}
	leave := s.Queue.register(t.Context(), []string{"arm", "default"})
	check("with a worker", `"gpu" "" [{arm 0} {default 1} {gpu 1}]`)
	leave()
	check("during a restart", `"gpu" "" [{default 1} {gpu 1}]`)
	must(t, s.Exec(t.Context(), `UPDATE workers SET alive_until = now() - $1::interval`, 2*restartTime))
	defer s.Queue.register(t.Context(), []string{"gpu"})()
	check("later", `"" "default" [{default 1} {gpu 1}]`)
}

func TestADrainingWorkerFinishesItsRunAndTakesNoOther(t *testing.T) {
	t.Parallel()
	s := openStore(t)
	startRun(t, s, 1, "")
	startRun(t, s, 2, "")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var begun, finished atomic.Int32
	capacity := Capacity{Runs: 1, Labels: oneRun.Labels, Drain: time.Minute}
	must(t, s.Queue.Work(ctx, capacity, func(working context.Context, job Job) error {
		if job.Kind != Drive {
			return nil
		}
		begun.Add(1)
		stop()
		select { // without draining, its context ends at once
		case <-working.Done():
		case <-time.After(time.Second):
			finished.Add(1)
		}
		return working.Err()
	}))
	if begun.Load() != 1 || finished.Load() != 1 {
		t.Errorf("%d runs began, and %d finished", begun.Load(), finished.Load())
	}
}
