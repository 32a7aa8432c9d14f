package repl

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxRequest = 1 << 20
	// pipePatience is how long a pipe may stay silent at first. Under ssh and in CI, standard input is often one that
	// never ends.
	pipePatience = 5 * time.Second
)

var errTooLarge = errors.New("the request is larger than 1 MB; put it in a file in the clone, and name that")

// piped makes a turn of the words and of standard input. With - for the words, that is the request; otherwise it is
// data.
func (s *session) piped(ctx context.Context, words string) (turn run.Turn, err error) {
	switch {
	case words == "-":
		turn.Words, err = readAll(ctx, os.Stdin, nil)
	case isTerminal(os.Stdin), strings.TrimSpace(words) == "":
		turn.Words = words
	default:
		turn.Words = words
		turn.Data, err = readAll(ctx, os.Stdin, time.After(pipePatience))
		if errors.Is(err, os.ErrDeadlineExceeded) {
			s.screen.line(
				yellow,
				"Standard input said nothing for %v, so it is left out. With -p - it is waited for.",
				pipePatience,
			)
			err = nil
		}
	}
	turn.Words = strings.TrimSpace(text.Clean(turn.Words))
	if err == nil && turn.Words == "" {
		err = errors.New("the request is empty; say what you want")
	}
	return turn, err
}

// readAll gives up if nothing has come by the time that silence fires.
func readAll(ctx context.Context, in io.Reader, silence <-chan time.Time) (string, error) {
	var data []byte
	began, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		buffered := bufio.NewReader(io.LimitReader(in, maxRequest+1))
		_, _ = buffered.Peek(1) // its error comes again
		close(began)
		var err error
		data, err = io.ReadAll(buffered)
		ended <- err
	}()
	for waiting := began; ; {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-silence:
			return "", os.ErrDeadlineExceeded
		case <-waiting:
			waiting = nil
			silence = nil
		case err := <-ended:
			if len(data) > maxRequest {
				return "", errTooLarge
			}
			return strings.TrimSpace(text.Terminal(text.Unmarked(string(data)))), err
		}
	}
}
