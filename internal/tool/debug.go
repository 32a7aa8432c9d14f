package tool

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/code/dap"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// debugTool runs a test under a debugger.
type debugTool struct{ commandTool }

const (
	maxExpressions = 20
	maxShownFrames = 12
)

type debugArguments struct {
	Test string `json:"test"`
	line
	When        string   `json:"when,omitempty"`
	Expressions []string `json:"expressions,omitempty"`
}

func (t debugTool) debug() agent.Tool {
	debugged := known.LanguagesWith(func(language *lang.Language) bool { return language.Debugger != nil })
	description := "Run one " + strings.Join(debugged, " or ") + " test in a debugger, stop before an anchored line " +
		"(once the condition `when` holds), and get the stack, locals and expressions."
	return agent.NewTool("debug", description, func(ctx context.Context, a debugArguments) (agent.Result, error) {
		request, err := t.debugRequest(ctx, a)
		if err != nil {
			return answer(ctx, "debug", "", err)
		}
		err = t.permit(ctx, debugCommand(request))
		if err != nil {
			return agent.Result{}, err
		}
		t.touched = true
		report, err := dap.Run(ctx, t.options.Box, request)
		if err != nil {
			return answer(ctx, "debug", "", err)
		}
		return agent.Result{Text: t.showReport(ctx, report) + t.pointOutNewFiles(ctx)}, nil
	})
}

// debugCommand is how the policy, a judge or a maintainer sees a request. Its expressions are code, and so are shown
// too.
func debugCommand(r dap.Request) string {
	words := []string{"debug", r.File + "::" + r.Test, "--at", fmt.Sprintf("%s:%d", r.Path, r.Line)}
	if r.When != "" {
		words = append(words, "--when", r.When)
	}
	for _, expression := range r.Expressions {
		words = append(words, "--print", expression)
	}
	return text.Shell(words...)
}

func (t debugTool) debugRequest(ctx context.Context, a debugArguments) (dap.Request, error) {
	at, err := t.findLine(ctx, a.line)
	given := a.Test + a.When + strings.Join(a.Expressions, "")
	switch {
	case err != nil:
		return dap.Request{}, err
	case !dap.Debugs(t.options.Box, at.Path):
		return dap.Request{}, dap.Unavailable(t.options.Box, at.Path)
	case len(a.Expressions) > maxExpressions || len(given) > maxMatchBytes || strings.Contains(given, "\x00"):
		return dap.Request{}, fmt.Errorf("give at most %d short expressions, without a NUL character", maxExpressions)
	}
	r := dap.Request{
		Dir:         ".",
		Path:        at.Path,
		Line:        at.Line,
		When:        a.When,
		Expressions: a.Expressions,
		Timeout:     t.commandTimeout(),
	}
	r.File, r.Test, err = t.findTest(ctx, strings.TrimSpace(a.Test), at.Path)
	if err != nil {
		return r, err
	}
	found, err := project.Read(workTree{ctx, t.Kit}, config.Repository{})
	if err != nil {
		return r, err
	}
	i := project.SuiteOf(found.Suites, r.File)
	if i >= 0 {
		r.Dir = found.Suites[i].Dir
	}
	return r, nil
}

// findTest splits "file::name". For a bare name it finds the file, in the language of another and by choice in its
// folder.
func (t debugTool) findTest(ctx context.Context, test, near string) (file, name string, err error) {
	given, inFile, found := strings.Cut(test, "::")
	if found && path.Ext(given) == path.Ext(near) {
		file, _, err := t.load(ctx, given)
		if err == nil && file.scratch {
			err = fmt.Errorf("%s is not in the repository", file)
		}
		return file.name, inFile, err
	}
	function := test[:strings.IndexAny(test+"/", "/[:")]
	debugger := dap.DebuggerOf(near)
	quoted := regexp.QuoteMeta(text.Clean(function))
	declared := regexp.MustCompile(`(?m)^\x{feff}?(` + debugger.TestKeywords + `) ` + quoted + `[(:]`)
	names, err := t.files(ctx)
	if err != nil {
		return "", "", err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		if path.Ext(name) != path.Ext(near) || project.Classify(name) != project.TestCode {
			return true
		}
		content, _ := workTree{ctx, t.Kit}.ReadFile(name) // what cannot be read declares nothing
		return !declared.Match(content)
	})
	beside := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Dir(name) != path.Dir(near) })
	if len(beside) > 0 {
		names = beside
	}
	switch len(names) {
	case 0:
		return "", "", errors.New("there is no such test. Name one like " + debugger.TestExample)
	case 1:
		return names[0], test, nil
	}
	return "", "", fmt.Errorf(
		"that test is in %s. Put its file first, as in %s::%s",
		enumerate(names, maxNamedFiles),
		names[0],
		test,
	)
}

// workTree is the work tree, as a lang.Source.
type workTree struct {
	ctx context.Context
	kit *Kit
}

func (t workTree) Files() ([]string, error) { return t.kit.files(t.ctx) }

func (t workTree) ReadFile(name string) ([]byte, error) {
	return place{folder: t.kit.options.Box.Dir, name: name}.read()
}

func (t debugTool) showReport(ctx context.Context, report dap.Report) string {
	var said strings.Builder
	switch {
	case report.Stack == nil:
		said.WriteString("The test ended without stopping at that line.\n")
	case report.Reason != "":
		fmt.Fprintf(&said, "The test stopped for another reason: %s\n", report.Reason)
	default:
		said.WriteString("Stopped before the first of these lines.\n")
	}
	said.WriteString(t.showStack(ctx, report.Stack))
	for _, part := range []struct {
		heading string
		values  []dap.Value
	}{{"Expressions", report.Values}, {"Locals", report.Locals}} {
		if len(part.values) > 0 {
			said.WriteString(part.heading + ":\n")
		}
		for _, value := range part.values {
			fmt.Fprintf(&said, "  %s = %s\n", value.Name, value.Text)
		}
	}
	if report.Output != "" {
		said.WriteString("Output:\n" + report.Output + "\n")
	}
	return said.String()
}

// showStack shows the repository's frames with their lines, and only names those of libraries.
func (t debugTool) showStack(ctx context.Context, stack []dap.Frame) string {
	var said strings.Builder
	var outside []string
	shown := 0
	for i, frame := range stack {
		file := t.opened(ctx, frame.Path)
		if file == nil || frame.Line < 1 || frame.Line > file.Len() {
			outside = append(outside, frame.Function)
			continue
		}
		shown++
		if shown > maxShownFrames {
			return fmt.Sprintf("%s… and %d or more further calls\n", &said, len(stack)-i)
		}
		if outside != nil {
			fmt.Fprintf(&said, "(outside the repository: %s)\n", enumerate(outside, 3))
		}
		fmt.Fprintf(&said, "%s in %s\n%s", frame.Function, frame.Path, file.Line(frame.Line))
		outside = nil
	}
	if shown == 0 && outside != nil { // otherwise the rest is the test's runner
		fmt.Fprintf(&said, "(outside the repository: %s)\n", enumerate(outside, maxShownFrames))
	}
	return said.String()
}
