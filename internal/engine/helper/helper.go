// Package helper starts the runs that are nested in another's journal: helpers, candidates and judges.
package helper

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/huginn-bot/huginn/internal/engine/branch"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Drive works on a child's journal until the child rests.
type Drive func(ctx context.Context, child *run.Journal) error

// Supervisor starts one run's children, and takes them to their ends.
type Supervisor struct {
	run    *run.Journal
	repo   *datadir.Repo
	branch *branch.Branch
	drive  Drive
}

// NewSupervisor makes one.
func NewSupervisor(j *run.Journal, repo *datadir.Repo, b *branch.Branch, drive Drive) *Supervisor {
	return &Supervisor{run: j, repo: repo, branch: b, drive: drive}
}

// supervise takes a group of the entry's children to their ends, a few at a time. Spawn is only asked once.
func (s *Supervisor) supervise(ctx context.Context, key string, spawn func() (run.Spawned, error)) ([]*run.Run, error) {
	if s.run.Entry.Children[key] == nil {
		spawned, err := spawn()
		spawned.Key = key
		if err == nil {
			err = s.run.Add(ctx, spawned)
		}
		if err != nil {
			return nil, err
		}
	}
	children := s.run.Entry.Children[key]
	for {
		group, working := errgroup.WithContext(ctx)
		group.SetLimit(max(s.run.Settings.Run.MaxHelpers, 1))
		for _, child := range children {
			group.Go(func() error { return s.drive(working, s.run.Nest(child)) })
		}
		err := group.Wait()
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(children, func(child *run.Run) bool { return child.Wait != nil })
		if i < 0 {
			return children, nil
		}
		// People only see the run itself, so that waits in its child's place.
		wait := children[i].Wait
		approved, decided := s.run.Entry.Decided[wait.Approval.Subject()]
		if !decided {
			return nil, s.run.Pause(ctx, *wait.Approval)
		}
		err = s.run.Nest(children[i]).
			Add(ctx, run.Heard{Input: run.Input{Decision: &run.Decision{Wait: wait.Seq, Approved: approved}}})
		if err != nil {
			return nil, err
		}
	}
}

// child is one that goes through a single stage. It is the nth of its group, from 0.
func (s *Supervisor) child(kind string, n int, stage loop.Stage, part loop.Role) run.Child {
	stage.Title = stage.ID
	if s.run.Name != "" {
		kind = s.run.Name + "-" + kind
	}
	return run.Child{
		Name: fmt.Sprint(kind, s.run.Children+n+1),
		Loop: loop.Loop{
			Name:   s.run.Loop.Name,
			Stages: []loop.Stage{stage},
			Roles:  map[string]loop.Role{stage.Role: part},
		},
	}
}

// Judge has a child, who has seen none of the work being done, weigh the statement of the stage's gate.
// It returns that child once it has ended.
func (s *Supervisor) Judge(ctx context.Context) (*run.Run, error) {
	// After a step the work is another, and after a retry the last judge may be what failed.
	key := fmt.Sprint("judge ", len(s.run.Visits), s.run.Retries)
	judges, err := s.supervise(ctx, key, s.spawnJudge)
	if err != nil {
		return nil, err
	}
	return judges[0], nil
}

func (s *Supervisor) spawnJudge() (run.Spawned, error) {
	part, err := role.Load("reviewer", s.run.Loop.Roles)
	if err != nil {
		return run.Spawned{}, err
	}
	stage := s.run.Stage()
	shown := slices.Concat(stage.Consumes, []loop.Artifact{stage.Produces, loop.Change})
	slices.Sort(shown)
	const instruction = "Decide whether this statement is true of the work above, then call submit_verdict.\n\n"
	judge := s.child("judge", 0, loop.Stage{
		ID:       stage.ID,
		Role:     "reviewer",
		Consumes: slices.Compact(shown),
		Produces: loop.Verdict,
		Goal:     instruction + stage.Gate.Check.Statement,
	}, part.Role)
	return run.Spawned{Head: s.run.Work.Head, Children: []run.Child{judge}}, nil
}
