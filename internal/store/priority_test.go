package store

import (
	"context"
	"slices"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// queue starts a run of each loop, on threads of one repository, and gives their ids.
func queue(t *testing.T, loops ...string) (s *Store, ids []string) {
	t.Helper()
	s = openStore(t)
	for i, loop := range loops {
		id, err := s.Journals.Start(t.Context(), run.NewID(), run.Task{Loop: loop, Number: i + 1, Repo: run.Repo{ID: 5, Installation: 1}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, id)
	}
	return s, ids
}

func TestAReviewBehindThirtyFixesGoesFirst(t *testing.T) {
	s, ids := queue(t, append(slices.Repeat([]string{"fix"}, 30), "review")...)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	driven := make(chan string, len(ids))
	err := s.Queue.Work(ctx, oneRun, func(_ context.Context, job Job) error {
		if job.Kind == Drive {
			driven <- job.Key
			stop()
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	first := slices.Index(ids, <-driven)
	if first != 30 {
		t.Errorf("the run at place %d went first", first)
	}
}

func TestAFixLeavesTheLastPlaceUnderACapToAReview(t *testing.T) {
	for _, caps := range []config.Caps{{RepositoryWorkers: 1}, {InstallationWorkers: 1}} {
		s, ids := queue(t, "fix", "review")
		fix, review := ids[0], ids[1]
		finish := func(ctx context.Context, lease Lease) error { return lease.Add(ctx, run.Concluded{State: run.Done}) }
		_, putOff := Postponed(s.Leases.Drive(t.Context(), fix, caps, finish))
		if !putOff {
			t.Errorf("with %+v, the fix took the place", caps)
		}
		for _, id := range []string{review, fix} {
			err := s.Leases.Drive(t.Context(), id, caps, finish)
			if err != nil {
				t.Errorf("with %+v, in its turn: %v", caps, err)
			}
		}
	}
}
