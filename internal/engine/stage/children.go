package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// supervise takes a group of the entry's children to their ends, a few at a time. Spawn is only asked once.
func (w *Worker) supervise(ctx context.Context, key string, spawn func() (run.Spawned, error)) ([]*run.Run, error) {
	if w.Entry.Children[key] == nil {
		spawned, err := spawn()
		if spawned.Key = key; err == nil {
			err = w.Add(ctx, spawned)
		}
		if err != nil {
			return nil, err
		}
	}
	children := w.Entry.Children[key]
	for {
		group, working := errgroup.WithContext(ctx)
		group.SetLimit(max(w.Settings.Run.MaxHelpers, 1))
		for _, child := range children {
			group.Go(func() error { return w.drive(working, child) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(children, func(child *run.Run) bool { return child.Wait != nil })
		if i < 0 {
			return children, nil
		}
		// People only see the run itself, so that waits in its child's place.
		wait := children[i].Wait
		approved, decided := w.Entry.Decided[wait.Approval.Subject()]
		if !decided {
			return nil, w.pause(ctx, *wait.Approval)
		}
		if err := w.Nest(children[i]).Add(ctx, run.Heard{Input: run.Input{Decision: &run.Decision{Wait: wait.Seq, Approved: approved}}}); err != nil {
			return nil, err
		}
	}
}

// drive works on a child, in folders of its own, until it rests.
func (w *Worker) drive(ctx context.Context, child *run.Run) error {
	c := &Worker{Journal: w.Nest(child), Site: w.Site.Apart(child.Name), Origin: w.Origin, Models: w.Models, Policy: w.Policy, Servers: w.Servers}
	defer c.Close()
	for _, pack := range child.Packs { // one that has ended on another machine still has its commits read
		if err := c.Site.Mirror.Unpack(ctx, pack); err != nil {
			return err
		}
	}
	for !c.Resting() {
		err := c.Advance(ctx)
		if setback, ends := errors.AsType[run.Setback](err); ends {
			err = c.Add(ctx, c.Conclude(setback))
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil && !errors.Is(err, ErrPaused) {
			return err
		}
	}
	return nil
}

// child is one that goes through a single stage. It is the nth of its group, from 0.
func (w *Worker) child(kind string, n int, stage loop.Stage, part loop.Role) run.Child {
	if stage.Title = stage.ID; w.Name != "" {
		kind = w.Name + "-" + kind
	}
	return run.Child{
		Name: fmt.Sprint(kind, w.Children+n+1),
		Loop: loop.Loop{Name: w.Loop.Name, Stages: []loop.Stage{stage}, Roles: map[string]loop.Role{stage.Role: part}},
	}
}
