// Package tool gives a model its working tools: reading, searching and editing files, running commands,
// and asking language servers and debuggers.
//
// All of them share the sandbox's boundary. A tool's descriptions and refusals are written for the model,
// and each refusal says what to do next.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/code/anchor"
	"github.com/huginn-bot/huginn/internal/code/dap"
	"github.com/huginn-bot/huginn/internal/code/lsp"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// maxResultBytes bounds every result. Each tool keeps below it in a way of its own that loses less.
const maxResultBytes = 32_000

// Options say where the tools work and what they may do.
type Options struct {
	Box *sandbox.Box
	// Workspace tells which files are tracked, new or ignored.
	Workspace *gitops.Workspace
	// CommandTimeout is five minutes if zero.
	CommandTimeout time.Duration
	// Guard, if set, may refuse any write, rename or deletion in the work tree. The path is relative
	// and has no links in it; nil content is an absent file. Its error's text goes to the model.
	Guard func(path string, before, after []byte) error
	// Permit, if set, may refuse a command, or a run under a debugger, before it runs. Its error is returned as it is.
	Permit func(ctx context.Context, command string) error
	// Uncommitted is set if the changes go to a person's work tree, and not into a commit.
	Uncommitted bool
	// More are tools made elsewhere, which the kit hands out like its own.
	More []agent.Tool
}

// Kit is the tools of one conversation. It is not safe for concurrent use.
type Kit struct {
	options Options
	// scratch is the temporary folder, as the model knows it.
	scratch string
	ledger  anchor.Ledger
	// written and pointedOut are sets of paths in the work tree.
	written, pointedOut map[string]bool
	pending             note
	touched             bool
	// listed is what git said after the last call, if that was a command.
	listed *[]gitops.Change
	// servers is nil until one is needed.
	servers *lsp.Servers
	// running are the servers that the model has started.
	running []*sandbox.Server
}

// note is what one call changed in the kit.
type note struct {
	Anchors    []anchor.Delta `json:"anchors,omitempty"`
	Written    []string       `json:"written,omitempty"`
	PointedOut []string       `json:"pointed_out,omitempty"`
	Read       []reading      `json:"read,omitempty"`
}

// NewKit makes the tools for a conversation that has got as far as history.
func NewKit(options Options, history []agent.Message) *Kit {
	k := &Kit{
		options:    options,
		scratch:    options.Box.Scratch.Inside,
		written:    map[string]bool{},
		pointedOut: map[string]bool{},
	}
	for _, message := range history {
		var n note
		if json.Unmarshal(message.Note, &n) == nil { // other tools leave notes too
			k.ledger.Replay(n.Anchors)
			insert(k.written, n.Written)
			insert(k.pointedOut, n.PointedOut)
		}
	}
	return k
}

// Use puts another box round the same workspace, such as one with other dependencies. The model's servers run on.
func (k *Kit) Use(box *sandbox.Box) {
	k.closeLanguageServers()
	k.options.Box = box
}

func (k *Kit) all() []agent.Tool {
	server := serverTools{k}
	return []agent.Tool{
		k.readFile(), searchTools{k}.search(), searchTools{k}.listFiles(),
		k.writeFile(), k.replaceText(), k.editFile(), k.deleteFile(), k.renameFile(),
		commandTool{k}.runCommand(),
		needing{backgroundTools{k}.startServer(), canServe}, needing{backgroundTools{k}.stopServer(), canServe},
		needing{server.diagnostics(), lsp.Serves}, needing{server.hover(), lsp.Serves},
		needing{server.gotoDefinition(), lsp.Serves}, needing{server.findReferences(), lsp.Serves},
		needing{server.rename(), lsp.Serves}, needing{debugTool{commandTool{k}}.debug(), dap.Debugs},
	}
}

// Names lists the kit's own tools.
func Names() []string {
	var names []string
	for _, tool := range new(Kit).all() {
		names = append(names, tool.Spec().Name)
	}
	return names
}

// Tools gives the named tools, in that order. It leaves out those that cannot work here, and those that it does not
// have.
func (k *Kit) Tools(names ...string) ([]agent.Tool, error) {
	all := append(k.all(), k.options.More...)
	kinds := sync.OnceValues(k.kindsOfFile)
	var tools []agent.Tool
	for _, name := range names {
		at := slices.IndexFunc(all, func(tool agent.Tool) bool { return tool.Spec().Name == name })
		if at < 0 {
			continue
		}
		tool, needs := all[at].(needing)
		if needs {
			files, err := kinds()
			if err != nil {
				return nil, fmt.Errorf("list the repository's files: %w", err)
			}
			if !slices.ContainsFunc(files, func(file string) bool { return tool.worksOn(k.options.Box, file) }) {
				continue
			}
		}
		tools = append(tools, kitTool{all[at], k})
	}
	return tools, nil
}

// needing is a tool that is offered only if it works on some kind of file in the repository.
type needing struct {
	agent.Tool
	worksOn func(box *sandbox.Box, file string) bool
}

// kindsOfFile gives one of the repository's files for each extension.
func (k *Kit) kindsOfFile() ([]string, error) {
	files, err := k.files(context.Background())
	kinds := map[string]string{}
	for _, file := range files {
		kinds[path.Ext(file)] = file
	}
	return slices.Collect(maps.Values(kinds)), err
}

// Close ends whatever the tools have started. If they are called again, they start it anew.
func (k *Kit) Close() {
	k.closeLanguageServers()
	for _, server := range k.running {
		server.Stop()
	}
	k.running = nil
}

func (k *Kit) closeLanguageServers() {
	if k.servers != nil {
		k.servers.Close()
		k.servers = nil
	}
}

// Wrote reports whether a file tool created, changed, renamed or deleted a path in the work tree.
func (k *Kit) Wrote(path string) bool { return k.written[path] }

// Touched reports whether a call since the last look may have changed the work tree.
func (k *Kit) Touched() (touched bool) {
	touched = k.touched
	k.touched = false
	return touched
}

// Changes lists the work tree's. Straight after a command, git need not be asked twice.
func (k *Kit) Changes(ctx context.Context) ([]gitops.Change, error) {
	listed := k.listed
	if listed != nil {
		k.listed = nil
		return *listed, nil
	}
	return k.options.Workspace.Changes(ctx)
}

func (k *Kit) markWritten(file place) {
	k.touched = true
	if !file.scratch && !k.written[file.name] {
		k.written[file.name] = true
		k.pending.Written = append(k.pending.Written, file.name)
	}
}

// kitTool makes whatever a tool says safe to store and show, and adds the call's note.
type kitTool struct {
	agent.Tool
	kit *Kit
}

func (t kitTool) Call(ctx context.Context, arguments string) (agent.Result, error) {
	t.kit.listed = nil
	result, err := t.Tool.Call(ctx, arguments)
	result.Text = presentable(result.Text)
	if agent.Refused(err) {
		reason := presentable(err.Error())
		if reason != err.Error() {
			err = agent.Refuse("%s", reason)
		}
	}
	note := t.kit.flushNote()
	if note != nil {
		result.Note = note
	}
	return result, err
}

// flushNote hands over what has changed in the kit since it was last called, or nil.
func (k *Kit) flushNote() json.RawMessage {
	n := k.pending
	n.Anchors = k.ledger.Flush()
	k.pending = note{}
	if len(n.Anchors)+len(n.Written)+len(n.PointedOut)+len(n.Read) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(n) // strings and numbers cannot fail
	return encoded
}

func presentable(result string) string {
	return text.Cut(text.Terminal(strings.TrimSuffix(result, "\n")), maxResultBytes)
}

// newTool makes a file tool. Whatever goes wrong in one is the model's to hear of, and does not end the run.
func newTool[A any](name, description string, run func(context.Context, A) (string, error)) agent.Tool {
	return agent.NewTool(name, description, func(ctx context.Context, arguments A) (agent.Result, error) {
		said, err := run(ctx, arguments)
		return answer(ctx, name, said, err)
	})
}

func answer(ctx context.Context, name, said string, err error) (agent.Result, error) {
	switch {
	case err == nil:
		return agent.Result{Text: said}, nil
	case ctx.Err() != nil:
		return agent.Result{}, context.Cause(ctx)
	}
	return agent.Result{}, agent.Refuse("%s refused: %w", name, err)
}

func insert(set map[string]bool, paths []string) {
	for _, path := range paths {
		set[path] = true
	}
}
