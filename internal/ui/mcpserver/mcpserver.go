// Package mcpserver offers the proof, the search of the history and the map to other agents, as MCP tools.
package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/repomap"
	"github.com/huginn-bot/huginn/internal/text/credential"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

// Serve answers a client on standard input and output, until it leaves.
func Serve(ctx context.Context, t terminal.Terminal, version string) error {
	const instructions = "Call verify before you say that a fix or a feature is done. It runs the project's own tests."
	server := mcp.NewServer(
		&mcp.Implementation{Name: "huginn", Version: version},
		&mcp.ServerOptions{Instructions: instructions},
	)
	add(server, t, "verify", verifyDescription, verify)
	add(server, t, "bisect", bisectDescription, bisect)
	add(server, t, "map", mapDescription, repoMap)
	err := server.Run(ctx, &mcp.StdioTransport{})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// tool prints its result for a model, and gives it for a program.
type tool[A, R any] func(ctx context.Context, t terminal.Terminal, arguments A, out terminal.Printer) (R, error)

func add[A, R any](server *mcp.Server, t terminal.Terminal, name, description string, call tool[A, R]) {
	// Tests run in a sandbox, on a copy of the clone.
	about := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	handle := func(ctx context.Context, request *mcp.CallToolRequest, arguments A) (*mcp.CallToolResult, any, error) {
		own := t
		own.Progress = terminal.NewProgress(&notifier{ctx: ctx, request: request})
		var printed, structured strings.Builder
		result, err := call(ctx, own, arguments, terminal.Printer{Writer: &printed})
		if err == nil {
			err = terminal.JSON(&structured, result)
		}
		if err != nil {
			return nil, nil, errors.New(credential.Mask(t.Masker.Mask(err.Error())))
		}
		content := &mcp.TextContent{Text: credential.Mask(strings.TrimSpace(printed.String()))}
		return &mcp.CallToolResult{Content: []mcp.Content{content}}, json.RawMessage(structured.String()), nil
	}
	mcp.AddTool(server, about, handle)
}

// notifier passes progress on to a client that has asked for it. That also keeps the client from timing out.
type notifier struct {
	ctx     context.Context
	request *mcp.CallToolRequest
	sent    int
}

func (n *notifier) Write(line []byte) (int, error) {
	token, message := n.request.Params.GetProgressToken(), strings.TrimSpace(string(line))
	if token == nil || message == "" {
		return len(line), nil
	}
	n.sent++
	progress := &mcp.ProgressNotificationParams{ProgressToken: token, Message: message, Progress: float64(n.sent)}
	return len(line), n.request.Session.NotifyProgress(n.ctx, progress)
}

const verifyDescription = "Prove the work in a git clone, committed or not: a test must fail without the change and " +
	"pass with it, and no other test, build or check may break. It changes no file. It takes about as long as two " +
	"runs of the project's tests."

type verifyArguments struct {
	Directory string `json:"directory,omitempty" jsonschema:"A folder in the clone. Default: where the server started."`
	Base      string `json:"base,omitempty" jsonschema:"The revision that the change is meant for. Default: the default branch."`
	Head      string `json:"head,omitempty" jsonschema:"A commit to prove in place of the work tree."`
	NoHarm    bool   `json:"no_harm,omitempty" jsonschema:"The change alters no behaviour: only show that it breaks nothing."`
	Repeat    uint8  `json:"repeat,omitempty" jsonschema:"For an intermittent bug: how often to run the test."`
}

func verify(ctx context.Context, t terminal.Terminal, a verifyArguments, out terminal.Printer) (proof.Proof, error) {
	change := terminal.Change{Dir: cmp.Or(a.Directory, "."), Base: a.Base, Head: a.Head, Uncommitted: a.Head == ""}
	request := terminal.VerifyRequest{Change: change, NoHarm: a.NoHarm, Repeat: int(a.Repeat), OneAnswer: true}
	result, err := t.Verify(ctx, request)
	out.Proof(result)
	return result, err
}

const bisectDescription = "Find the commit that introduced a bug. First write a test that fails because of it; it " +
	"need not be committed. It changes no file, and may take minutes."

type bisectArguments struct {
	Directory string `json:"directory,omitempty" jsonschema:"A folder in the clone. Default: where the server started."`
	Test      string `json:"test,omitempty" jsonschema:"As its runner names it. Default: the changed test that fails."`
	FailsAt   string `json:"fails_at,omitempty" jsonschema:"For a test that passes: a revision where it fails, to find what mended it."`
}

func bisect(
	ctx context.Context,
	t terminal.Terminal,
	a bisectArguments,
	out terminal.Printer,
) (terminal.Bisection, error) {
	request := terminal.BisectRequest{
		Dir:     cmp.Or(a.Directory, "."),
		Head:    "HEAD",
		FailsAt: a.FailsAt,
		Timeout: terminal.DefaultBisectTimeout,
	}
	if a.Test != "" {
		request.Tests = []string{a.Test}
	}
	found, err := t.Bisect(ctx, request)
	out.Bisection(found)
	return found, err
}

const mapDescription = "List the definitions in a git clone that matter most to a report or a stack trace, or show " +
	"where a name is defined and what refers to it."

type mapArguments struct {
	Directory string `json:"directory,omitempty" jsonschema:"A folder in the clone. Default: where the server started."`
	Path      string `json:"path,omitempty" jsonschema:"Only this folder or file."`
	About     string `json:"about,omitempty" jsonschema:"The report or stack trace to rank by."`
	Symbol    string `json:"symbol,omitempty" jsonschema:"A name, such as Parser.next."`
}

func repoMap(ctx context.Context, t terminal.Terminal, a mapArguments, out terminal.Printer) (repomap.Map, error) {
	path := a.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(a.Directory, "."), path)
	}
	query := repomap.Query{About: a.About, Symbol: a.Symbol, Tokens: repomap.DefaultTokens}
	found, err := t.Map(ctx, path, a.Path == "", query)
	fmt.Fprint(out, cmp.Or(found.String(), "No definitions were found."))
	return found, err
}
