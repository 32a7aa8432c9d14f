// Package repl is a chat in a terminal. It writes a person's turns and answers to a run's inbox, and shows them its
// journal. What is written to their work tree, and when, is for the engine to say.
package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine"
	"github.com/huginn-bot/huginn/internal/engine/chat"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

// Latest stands for the id of the clone's newest chat.
const Latest = "latest"

// Chat is a conversation on the process's standard streams.
type Chat struct {
	Settings config.Operator
	Masker   *text.Masker
	// Log makes a logger, so that warnings can go through the chat's screen.
	Log   func(io.Writer) *slog.Logger
	Clone gitops.Clone
	// Resume is the start of an earlier chat's id, Latest, or empty.
	Resume string
}

// session is a chat while it is open.
type session struct {
	Chat
	screen *screen
	// keyboard is nil where nobody is there.
	keyboard *keyboard
	// streams is set if replies are shown as they arrive.
	streams bool

	db     *store.Store
	engine *engine.Engine
	// journal is an empty one until the chat has a run.
	journal *run.Journal
	chat    *engine.Session
	// model is the one that the person has chosen, if any.
	model string
	// tools names the tool of each call in the last reply, and missed is set once a change of this turn was not
	// written.
	tools  map[string]string
	missed bool
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (c Chat) session(out *os.File) *session {
	s := &session{Chat: c, screen: newScreen(out, c.Masker), journal: &run.Journal{Run: new(run.Run)}}
	if isTerminal(os.Stdin) && isTerminal(out) {
		s.keyboard = &keyboard{in: os.Stdin, screen: s.screen}
	}
	s.streams = isTerminal(out) && isTerminal(os.Stdout)
	return s
}

// Converse takes turns until the person leaves.
func (c Chat) Converse(ctx context.Context) error {
	s := c.session(os.Stdout)
	if s.keyboard == nil {
		return errors.New(`a chat needs a terminal; in a script or a pipe, use huginn -p "your request"`)
	}
	p := &prompt{session: s}
	err := s.hold(ctx, p.next)
	if s.journal.ID != "" && err == nil {
		s.screen.line(dim, "To go on: huginn --resume=%s", s.journal.ID)
	}
	return err
}

// Once takes one turn, and prints only its reply on standard output. It reports whether the turn got to its end
// with all its changes written.
func (c Chat) Once(ctx context.Context, words string) (done bool, err error) {
	s := c.session(os.Stderr)
	turn, err := s.piped(ctx, words)
	if err != nil {
		return false, err
	}
	taken := false
	err = s.hold(ctx, func(context.Context) (run.Turn, error) {
		if taken {
			return turn, io.EOF
		}
		taken = true
		return turn, nil
	})
	if err != nil || !taken {
		return false, err
	}
	answer := strings.TrimSpace(s.journal.Answer)
	if answer != "" && !s.streams {
		fmt.Println(text.Terminal(answer))
	}
	return s.journal.State() == run.Done && !s.missed, nil
}

func (s *session) terminal() terminal.Terminal {
	silent := terminal.NewProgress(io.Discard)
	return terminal.Terminal{Settings: s.Settings, Masker: s.Masker, Log: s.Log(s.screen), Progress: silent}
}

// hold has the chat's run for itself until next ends with io.EOF. A new chat only becomes a run with its first turn.
func (s *session) hold(ctx context.Context, next func(context.Context) (run.Turn, error)) (err error) {
	local := s.terminal()
	task, _, err := local.NewWork(ctx, loop.Chat, terminal.Change{Dir: s.Clone.Dir, Head: "HEAD"})
	if err != nil {
		return fmt.Errorf("%w; a chat needs one, and `git commit --allow-empty` will do", err)
	}
	s.engine, s.db, err = local.Open(ctx)
	if err != nil {
		return err
	}
	s.engine.Progress = func(doing string) { s.screen.line(dim, "  setting up: %s", text.Line(doing, 100)) }
	defer func() {
		s.keyboard.close()
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			err = nil
		}
		local.Clean(ctx, s.engine.Data, s.db, s.Clone.Dir)
		err = errors.Join(err, s.db.Close())
	}()
	if s.Resume != "" {
		id, err := s.find(ctx)
		if err != nil {
			return err
		}
		return s.claim(ctx, id, func(ctx context.Context) error { return s.takeTurns(ctx, nil, next) })
	}
	first, err := next(ctx)
	if err != nil {
		return err
	}
	task.Title = text.Line(s.Masker.Mask(first.Words), 100)
	task.At = time.Now()
	id, err := permit.StartInTerminal(ctx, s.db, task, s.Masker)
	if err != nil {
		return err
	}
	return s.claim(ctx, id, func(ctx context.Context) error { return s.takeTurns(ctx, &first, next) })
}

func (s *session) takeTurns(
	ctx context.Context,
	first *run.Turn,
	next func(context.Context) (run.Turn, error),
) (err error) {
	user := chat.User{Clone: s.Clone, Hidden: s.Settings.OwnFiles()}
	if s.streams {
		user.Stream = s.screen.stream
	}
	s.model = cmp.Or(s.model, s.journal.Chat.Turn.Model)
	s.chat = s.engine.BeginChat(s.journal, user)
	defer s.chat.End()
	if first != nil {
		err = s.take(ctx, *first)
	} else {
		err = s.stop(ctx, run.Setback{Cause: run.Stopped, Reason: "The terminal was closed during the turn."})
	}
	for err == nil && ctx.Err() == nil {
		var turn run.Turn
		turn, err = next(ctx)
		if err == nil {
			err = s.take(ctx, turn)
		}
	}
	return err
}

// find gives the id of the chat to resume.
func (s *session) find(ctx context.Context) (string, error) {
	row, err := s.db.Ledger.LastChat(ctx, s.Clone.Dir)
	if s.Resume != Latest {
		row, err = s.db.Ledger.Run(ctx, s.Resume)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return "", errors.New("there has been no chat in this clone; leave out --resume")
	case err != nil:
		return "", err
	case loop.KindOf(row.Loop) != loop.KindChat:
		return "", fmt.Errorf("the run %s is not a chat", row.ID)
	case row.Repo != text.Clean(s.Clone.Dir):
		return "", fmt.Errorf("the chat %s was in %s; resume it there", row.ID, row.Repo)
	case row.Pruned:
		return "", fmt.Errorf("the chat %s is older than keep.journal_days, and has been removed", row.ID)
	}
	return row.ID, nil
}

// claim holds the run while work goes on. It waits for the lease of a terminal that was killed to run out.
func (s *session) claim(ctx context.Context, id string, work func(context.Context) error) error {
	const patience = 10 * time.Second
	// A run at rest is only handed out if it has something to hear.
	err := s.db.Inbox.Tell(ctx, id, run.NewID(), run.Input{})
	if err != nil {
		return err
	}
	for began := time.Now(); ; {
		leased := false
		err := s.db.Leases.Drive(ctx, id, config.Caps{}, func(ctx context.Context, h store.Lease) error {
			leased = true
			s.journal = h.Journal
			h.Masker = s.Masker
			h.Watch = s.show
			defer learn.NewScores(s.db, s.Log(s.screen)).CountIfEnded(ctx, h.Run)
			return work(ctx)
		})
		_, taken := errors.AsType[store.Later](err)
		if leased || err != nil && !taken {
			return err
		} else if err == nil || time.Since(began) > patience {
			return fmt.Errorf("the chat %s is open in another terminal", id)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second / 2):
		}
	}
}
