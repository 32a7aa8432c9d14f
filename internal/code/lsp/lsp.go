// Package lsp asks language servers about a work tree.
//
// A server starts in the sandbox with the first question about one of its files, and sees the tree read-only.
// Before each question it is told what has changed. Errors are written for the model.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

// maxFailures is how often in a row a server may stop before it is given up.
const maxFailures = 3

// Servers are the language servers of one box. It is not safe for concurrent use.
type Servers struct {
	box      *sandbox.Box
	patience time.Duration
	running  map[*server]*session
	failures map[*server]int
}

// New starts nothing yet. Each question may take as long as patience, with the start of its server.
func New(box *sandbox.Box, patience time.Duration) *Servers {
	return &Servers{box: box, patience: patience, running: map[*server]*session{}, failures: map[*server]int{}}
}

// Close ends the servers. A later question starts its own again.
func (s *Servers) Close() {
	for kind := range s.running {
		s.stop(kind)
	}
}

func (s *Servers) stop(kind *server) {
	s.running[kind].close()
	delete(s.running, kind)
}

// Serves reports whether the box has a server for a file.
func Serves(box *sandbox.Box, file string) bool {
	kind := serverOf(file)
	return kind != nil && box.Has(kind.Program)
}

// ask puts a question to the server of a file, once that is up to date.
func ask[T any](
	ctx context.Context,
	s *Servers,
	file string,
	question func(context.Context, *session) (T, error),
) (answer T, err error) {
	const otherwise = "Use search, or the compiler through run_command"
	kind := serverOf(file)
	switch {
	case kind == nil:
		return answer, fmt.Errorf("no language server reads %s: %s. %s", file, noServerFor(file), otherwise)
	case !s.box.Has(kind.Program):
		return answer, fmt.Errorf("%s is not installed here. %s", kind, otherwise)
	case s.failures[kind] >= maxFailures:
		return answer, fmt.Errorf("%s keeps stopping, and is not started again. %s", kind, otherwise)
	}
	limited, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	current, err := s.session(limited, kind)
	if err != nil {
		return answer, err
	}
	defer context.AfterFunc(ctx, current.close)() // which also ends a write that waits
	err = current.catchUp(limited)
	if err == nil {
		answer, err = question(limited, current)
	}
	switch {
	case err == nil:
		s.failures[kind] = 0
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, errStopped):
		s.failures[kind]++
		err = fmt.Errorf("%s stopped: %s\nThe next call starts it again. %s", kind, current.process.Ending(), otherwise)
		s.stop(kind)
	case limited.Err() != nil:
		err = fmt.Errorf(
			"%s gave no answer in %g seconds. It may still be loading the project, so try again later. %s",
			kind,
			s.patience.Seconds(),
			otherwise,
		)
	}
	return answer, err
}

// session gives a server that knows the tree's files, if not yet their latest content. Servers differ in how soon they
// notice that files came or went, and none says when it has. So then the server starts anew.
func (s *Servers) session(ctx context.Context, kind *server) (*session, error) {
	now, err := survey(ctx, s.box.Dir.Host, kind)
	if err != nil {
		return nil, fmt.Errorf("look for changed files: %w", err)
	}
	current := s.running[kind]
	if current != nil {
		if !current.stopped() && current.follow(now) {
			return current, nil
		}
		s.stop(kind)
	}
	started, err := start(s.box, kind, now)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", kind, err)
	}
	s.running[kind] = started
	return started, nil
}
