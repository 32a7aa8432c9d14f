package dap

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxFrames = 50
	maxLocals = 50
	maxFields = 20
	// maxValue is in characters.
	maxValue = 400
)

// debug runs the test until it stops or ends.
func (s *session) debug(r Request, p lang.DebugPlan) (Report, error) {
	hello := protocol.InitializeRequestArguments{
		ClientID:        "huginn",
		AdapterID:       s.debugger.Program,
		LinesStartAt1:   true,
		ColumnsStartAt1: true,
		PathFormat:      "path",
	}
	_, err := call[struct{}](s, "initialize", hello)
	if err != nil {
		return Report{}, err
	}
	// debugpy answers this only when it has been configured.
	err = s.send("launch", p.Launch)
	if err != nil {
		return Report{}, err
	}
	m, err := s.await("initialized", "terminated")
	if err != nil || m.Event == "terminated" {
		return Report{Output: s.printed()}, err
	}
	for _, request := range p.Configuration {
		_, err := call[struct{}](s, request.Command, request.Arguments)
		if err != nil {
			return Report{}, err
		}
	}
	set, err := call[protocol.SetBreakpointsResponseBody](s, "setBreakpoints", protocol.SetBreakpointsArguments{
		Source: protocol.Source{
			Path: path.Join(s.root, r.Path),
		},
		Breakpoints: []protocol.SourceBreakpoint{{Line: r.Line, Condition: r.When}},
	})
	if err != nil {
		return Report{}, err
	}
	if len(set.Breakpoints) == 1 && !set.Breakpoints[0].Verified {
		return Report{}, fmt.Errorf(
			"the debugger cannot stop there: %s. Choose a statement in code that the test uses",
			s.plain(set.Breakpoints[0].Message),
		)
	}
	if len(set.Breakpoints) == 1 &&
		set.Breakpoints[0].Line != r.Line { // debugpy falls back on an earlier one, even in another function
		return Report{}, errors.New(
			"the debugger cannot stop there: the line has no code of its own. Choose the first line of a statement",
		)
	}
	_, err = call[struct{}](s, "configurationDone", struct{}{})
	if err != nil {
		return Report{}, err
	}
	m, err = s.await("stopped", "terminated")
	if err != nil || m.Event == "terminated" {
		return Report{Output: s.printed()}, err
	}
	stop, err := decode[protocol.StoppedEventBody](m)
	if err != nil {
		return Report{}, err
	}
	return s.inspect(stop, r.Expressions)
}

func (s *session) inspect(stop protocol.StoppedEventBody, expressions []string) (report Report, err error) {
	if stop.Reason != "breakpoint" {
		report.Reason = s.plain(cmp.Or(stop.Description, stop.Reason) + " " + stop.Text)
	}
	trace, err := call[protocol.StackTraceResponseBody](
		s,
		"stackTrace",
		protocol.StackTraceArguments{ThreadId: stop.ThreadId, Levels: maxFrames},
	)
	if err != nil || len(trace.StackFrames) == 0 {
		return report, cmp.Or(err, errors.New("the test stopped, but the debugger shows no stack: "+report.Reason))
	}
	own := -1
	for i, frame := range trace.StackFrames[:min(len(trace.StackFrames), maxFrames)] {
		file, inside := strings.CutPrefix(path.Join("/", cmp.Or(frame.Source, new(protocol.Source)).Path), s.root+"/")
		report.Stack = append(report.Stack, Frame{s.plain(frame.Name), file, frame.Line})
		if inside && own < 0 {
			own = i
		}
	}
	frame := trace.StackFrames[max(own, 0)].Id
	report.Locals, err = s.locals(frame)
	if err != nil {
		return report, err
	}
	for _, expression := range expressions {
		value, err := call[protocol.EvaluateResponseBody](
			s,
			"evaluate",
			protocol.EvaluateArguments{Expression: expression, FrameId: frame, Context: "watch"},
		)
		switch {
		case errors.Is(err, errStopped):
			return report, err
		case err != nil:
			report.Values = append(report.Values, Value{expression, "error: " + s.plain(err.Error())})
		default:
			report.Values = append(report.Values, Value{expression, s.describe(value.Result, value.VariablesReference)})
		}
	}
	report.Output = s.printed()
	return report, nil
}

func (s *session) locals(frame int) (locals []Value, err error) {
	scopes, err := call[protocol.ScopesResponseBody](s, "scopes", protocol.ScopesArguments{FrameId: frame})
	if err != nil || len(scopes.Scopes) == 0 {
		return nil, err
	}
	variables, err := s.variables(scopes.Scopes[0].VariablesReference)
	for _, v := range variables[:min(len(variables), maxLocals)] {
		locals = append(locals, Value{s.plain(v.Name), s.describe(v.Value, v.VariablesReference)})
	}
	if len(variables) > maxLocals {
		locals = append(locals, Value{"…", fmt.Sprintf("%d more", len(variables)-maxLocals)})
	}
	return locals, err
}

// variables leaves out those that a compiler or a runner made up.
func (s *session) variables(reference int) ([]protocol.Variable, error) {
	body, err := call[protocol.VariablesResponseBody](
		s,
		"variables",
		protocol.VariablesArguments{VariablesReference: reference},
	)
	return slices.DeleteFunc(body.Variables, func(v protocol.Variable) bool {
		return hasMark(v.Name, s.debugger.MadeUpPrefix)
	}), err
}

// describe puts a value on one short line. Spaces are kept, since they may be the bug.
func (s *session) describe(value string, reference int) string {
	value = strings.ReplaceAll(s.reveal(value, reference), "\n", `\n`)
	characters := []rune(value)
	if len(characters) > maxValue {
		return string(characters[:maxValue]) + "…"
	}
	return value
}

// reveal spells out the fields of an opaque object, and drops the addresses of those within a value, which differ
// from run to run.
func (s *session) reveal(value string, reference int) string {
	if s.debugger.Opaque == "" {
		return value
	}
	opaque := regexp.MustCompile(s.debugger.Opaque)
	match := opaque.FindStringSubmatch(value)
	if match != nil && match[0] == value && reference > 0 {
		variables, _ := s.variables(reference) // without them, it has its class's name
		var fields []string
		for _, v := range variables[:min(len(variables), maxFields)] {
			fields = append(fields, v.Name+"="+v.Value)
		}
		value = match[1] + "(" + strings.Join(fields, ", ") + ")"
	}
	return opaque.ReplaceAllString(value, "<$1>")
}

// plain shortens what a debugger says, and the paths in it.
func (s *session) plain(said string) string {
	return text.Line(strings.ReplaceAll(said, s.root+"/", ""), maxValue)
}
