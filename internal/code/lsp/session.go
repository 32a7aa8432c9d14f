package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// lifetime bounds a server that nobody closes. The next question starts another.
const lifetime = 2 * time.Hour

var errStopped = errors.New("the server stopped")

// Refusal is the error of a working server that will not answer one question.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// session is one running server.
type session struct {
	kind          *server
	tree, scratch sandbox.Folder
	process       *sandbox.Process
	conn          *jsonrpc2.Conn
	// greeted is closed when the handshake is over, and loaded when the project has been read.
	greeted, loaded chan struct{}
	loading         sync.Once
	// refusal may be read once greeted is closed, and unloadable once loaded is.
	refusal, unloadable error

	// files is the tree as it was last seen, and open what the server has been sent of it.
	files stamps
	open  map[string]*document
	// edited are the files that are no longer as the server found them.
	edited map[string]bool
}

// start returns at once, so that a slow start outlasts the question that caused it.
func start(box *sandbox.Box, kind *server, files stamps) (*session, error) {
	box, err := box.Beside(kind.String())
	if err != nil {
		return nil, err
	}
	process, err := box.Start(sandbox.Command{Args: []string{"sh", "-c", kind.Line}, Timeout: lifetime})
	if err != nil {
		return nil, err
	}
	s := &session{
		kind:    kind,
		tree:    box.Dir,
		scratch: box.Scratch,
		process: process,
		greeted: make(chan struct{}),
		loaded:  make(chan struct{}),
		files:   files,
		open:    map[string]*document{},
		edited:  map[string]bool{},
	}
	if kind.Loaded == nil {
		close(s.loaded)
	}
	s.conn = jsonrpc2.NewConn(
		context.Background(),
		jsonrpc2.NewBufferedStream(process, jsonrpc2.VSCodeObjectCodec{}),
		s,
		jsonrpc2.SetLogger(log.New(io.Discard, "", 0)),
	)
	go func() {
		defer close(s.greeted)
		s.refusal = s.greet(context.Background())
	}()
	return s, nil
}

func (s *session) greet(ctx context.Context) error {
	root := s.uri(".")
	params := initializeParams{
		RootURI: root, WorkspaceFolders: []folder{{root, "repo"}},
		Capabilities: capabilities, Options: json.RawMessage(s.kind.Options),
	}
	err := s.call(ctx, "initialize", params, nil)
	if err != nil {
		return err
	}
	return s.notify(ctx, "initialized", struct{}{})
}

// close skips the protocol's farewell, since a server has nothing to save.
func (s *session) close() {
	s.process.Close()
	s.conn.Close()
}

func (s *session) stopped() bool {
	select {
	case <-s.conn.DisconnectNotify():
		return true
	default:
		return false
	}
}

// Handle notes what a server announces, and answers whatever it asks with nothing.
func (s *session) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params []byte
	if request.Params != nil {
		params = *request.Params
	}
	if request.Notif {
		s.noteLoading(request.Method, params)
		return
	}
	var answer []*struct{}
	if request.Method == "workspace/configuration" {
		var asked struct{ Items []struct{} }
		_ = json.Unmarshal(params, &asked) // what has another shape asks for nothing
		answer = make([]*struct{}, len(asked.Items))
	}
	go func() { _ = conn.Reply(ctx, request.ID, answer) }() // reading must go on meanwhile
}

// noteLoading looks for the notification that the project has been read.
func (s *session) noteLoading(method string, params []byte) {
	if s.kind.Loaded == nil {
		return
	}
	done, failure := s.kind.Loaded(method, params)
	if !done {
		return
	}
	s.loading.Do(func() {
		if failure != "" { // it would go on to answer that all is well
			s.unloadable = fmt.Errorf("%s cannot load the project: %s See what a build says, through run_command",
				s.kind, s.plain(failure))
		}
		close(s.loaded)
	})
}

// await waits for a channel to be closed.
func (s *session) await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-s.conn.DisconnectNotify():
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *session) call(ctx context.Context, method string, params, result any) error {
	const pause = 100 * time.Millisecond
	for {
		var raw json.RawMessage
		err := s.conn.Call(ctx, method, params, &raw)
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case refused && (refusal.Code == codeContentModified || refusal.Code == codeServerCancelled):
			time.Sleep(pause)
			continue
		case refused:
			return Refusal(fmt.Sprintf("%s says: %s", s.kind, s.plain(refusal.Message)))
		case err != nil:
			return errStopped
		case result == nil || len(raw) == 0:
			return nil
		}
		err = json.Unmarshal(raw, result)
		if err != nil {
			return fmt.Errorf("%s gave an answer that cannot be read: %w", s.kind, err)
		}
		return nil
	}
}

func (s *session) notify(ctx context.Context, method string, params any) error {
	if s.conn.Notify(ctx, method, params) != nil {
		return cmp.Or(ctx.Err(), errStopped)
	}
	return nil
}

// plain shortens a server's message, and the paths in it.
func (s *session) plain(message string) string {
	const maxLength = 600
	return text.Line(strings.NewReplacer(s.uri(".")+"/", "", s.tree.Inside+"/", "").Replace(message), maxLength)
}

func (s *session) uri(file string) string {
	return (&url.URL{Scheme: "file", Path: path.Join(s.tree.Inside, file)}).String()
}

// path is relative for a file in the work tree, and otherwise absolute.
func (s *session) path(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil {
		return "/" + uri
	}
	file := path.Join("/", parsed.Path)
	resolved, _ := filepath.EvalSymlinks(s.tree.Host) // as a server may spell it, where the box has no root of its own
	for _, root := range []string{s.tree.Inside, cmp.Or(resolved, s.tree.Inside)} {
		below, inside := strings.CutPrefix(file, root+"/")
		if inside {
			return below
		}
	}
	return s.unlinked(file)
}

// unlinked follows a link in the server's scratch folder, which no other box sees.
func (s *session) unlinked(file string) string {
	below, inside := strings.CutPrefix(file, s.scratch.Inside+"/")
	if !inside {
		return file
	}
	root, err := os.OpenRoot(s.scratch.Host)
	if err != nil {
		return file
	}
	defer root.Close()
	for dir := below; dir != "."; dir = path.Dir(dir) {
		target, err := root.Readlink(dir)
		if err == nil && path.IsAbs(target) {
			return path.Join(target, below[len(dir):])
		}
	}
	return file
}
