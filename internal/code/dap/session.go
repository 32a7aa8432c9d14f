package dap

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	protocol "github.com/google/go-dap"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

const maxOutputBytes = 3000

var errStopped = errors.New("the debugger stopped")

// message is a response or an event. The library's own reader refuses events that the protocol does not list, and
// debugpy sends some.
type message struct {
	protocol.Response
	Event string
	Body  json.RawMessage
}

// session is a talk with one debugger. It reads only while it waits for something, and is ended by closing the process.
type session struct {
	debugger *lang.Debugger
	process  *sandbox.Process
	input    *bufio.Reader
	// root is the work tree, as the debugger knows it.
	root string
	sent int
	// events are those that came while something else was awaited.
	events []message
	output strings.Builder
}

func newSession(debugger *lang.Debugger, process *sandbox.Process, root string) *session {
	return &session{debugger: debugger, process: process, input: bufio.NewReader(process), root: root}
}

func (s *session) send(command string, arguments any) error {
	type request struct {
		protocol.Request
		Arguments any `json:"arguments"`
	}
	s.sent++
	encoded, err := json.Marshal(
		request{
			protocol.Request{ProtocolMessage: protocol.ProtocolMessage{Seq: s.sent, Type: "request"}, Command: command},
			arguments,
		},
	)
	if err == nil && protocol.WriteBaseMessage(s.process, encoded) != nil {
		return errStopped
	}
	return err
}

// receive gives the next message but for output, which it keeps. A request that failed is an error, whichever it was.
func (s *session) receive() (message, error) {
	for {
		var m message
		data, err := protocol.ReadBaseMessage(s.input)
		if err != nil || json.Unmarshal(data, &m) != nil {
			return m, errStopped
		}
		switch {
		case m.Type == "response" && !m.Success:
			var body protocol.ErrorResponseBody
			if json.Unmarshal(m.Body, &body) == nil && body.Error != nil {
				m.Message = cmp.Or(body.Error.Format, m.Message)
			}
			return m, errors.New(strings.TrimSpace(m.Message))
		case m.Event != "output":
			return m, nil
		}
		var body protocol.OutputEventBody
		readable := json.Unmarshal(m.Body, &body) == nil
		if readable && body.Category != "telemetry" && !hasMark(body.Output, s.debugger.Greeting) {
			s.print(body.Output)
		}
	}
}

// hasMark reports whether a text starts with a mark. An empty mark is none.
func hasMark(said, mark string) bool { return mark != "" && strings.HasPrefix(said, mark) }

// print keeps both ends of the output.
func (s *session) print(output string) {
	s.output.WriteString(output)
	if s.output.Len() > 100*maxOutputBytes {
		whole := s.output.String()
		s.output.Reset()
		s.output.WriteString(whole[:maxOutputBytes] + whole[len(whole)-maxOutputBytes:])
	}
}

func (s *session) printed() string {
	return text.Cut(strings.TrimSpace(s.output.String()), maxOutputBytes)
}

// call sends a request, and gives its response's body.
func call[T any](s *session, command string, arguments any) (body T, err error) {
	err = s.send(command, arguments)
	if err != nil {
		return body, err
	}
	for {
		switch m, err := s.receive(); {
		case err != nil:
			return body, err
		case m.Type == "event":
			s.events = append(s.events, m)
		case m.Type == "response" && m.RequestSeq == s.sent:
			return decode[T](m)
		}
	}
}

func decode[T any](m message) (body T, err error) {
	if len(m.Body) > 0 && json.Unmarshal(m.Body, &body) != nil {
		err = fmt.Errorf("the debugger's %s cannot be read", cmp.Or(m.Event, m.Command))
	}
	return body, err
}

// await gives the first of the events that has come or will.
func (s *session) await(events ...string) (message, error) {
	for {
		if len(s.events) == 0 {
			m, err := s.receive()
			if err != nil {
				return m, err
			}
			s.events = append(s.events, m)
		}
		m := s.events[0]
		s.events = s.events[1:]
		if slices.Contains(events, m.Event) {
			return m, nil
		}
	}
}

// disconnect has the debugger kill the test, which has a process group of its own. That matters where no namespace ends
// with it.
func (s *session) disconnect() {
	const patience = 3 * time.Second
	defer time.AfterFunc(patience, func() { s.process.Close() }).Stop()
	_, _ = call[struct{}](s, "disconnect", protocol.DisconnectArguments{TerminateDebuggee: true})
}
