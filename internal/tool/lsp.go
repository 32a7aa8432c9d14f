package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/code/anchor"
	"github.com/huginn-bot/huginn/internal/code/lsp"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// serverTools are those that ask a language server.
type serverTools struct{ *Kit }

const (
	serverTimeout = 2 * time.Minute
	// definitionLines is how much is shown from a definition's first line on.
	definitionLines = 12
	maxDefinitions  = 5
	maxCheckedFiles = 30
	maxHoverBytes   = 3000
	maxNamedFiles   = 10
)

// line is the arguments that name a line.
type line struct {
	Path   string     `json:"path"`
	Anchor anchorText `json:"anchor"`
}

// symbol is the arguments that name something on a line.
type symbol struct {
	line
	Name string `json:"name"`
}

func (t serverTools) languageServers() *lsp.Servers {
	if t.servers == nil {
		t.servers = lsp.New(t.options.Box, min(serverTimeout, t.commandTimeout()))
	}
	return t.servers
}

// findLine gives the present place of an anchored line in the work tree.
func (k *Kit) findLine(ctx context.Context, l line) (lsp.Location, error) {
	file, content, err := k.load(ctx, l.Path)
	if err != nil {
		return lsp.Location{}, err
	}
	if file.scratch {
		return lsp.Location{}, fmt.Errorf("%s is not in the repository", file)
	}
	number, err := k.ledger.Open(file.name, content).Find(string(l.Anchor))
	return lsp.Location{Path: file.name, Line: number}, err
}

func (t serverTools) findSymbol(ctx context.Context, s symbol) (lsp.Symbol, error) {
	at, err := t.findLine(ctx, s.line)
	return lsp.Symbol{Location: at, Name: strings.TrimSuffix(strings.TrimSpace(s.Name), "()")}, err
}

// symbolTool makes a tool that asks about a symbol.
func (t serverTools) symbolTool(
	name, description string,
	run func(context.Context, lsp.Symbol) (string, error),
) agent.Tool {
	return newTool(name, description, func(ctx context.Context, a symbol) (string, error) {
		found, err := t.findSymbol(ctx, a)
		if err != nil {
			return "", err
		}
		said, err := run(ctx, found)
		return cmp.Or(said, fmt.Sprintf("The language server knows nothing of %s there. Try search.", found.Name)), err
	})
}

func (t serverTools) hover() agent.Tool {
	return t.symbolTool(
		"lsp_hover",
		"Get the type and docs of a name on an anchored line.",
		func(ctx context.Context, s lsp.Symbol) (string, error) {
			said, err := t.languageServers().Hover(ctx, s)
			return text.Cut(said, maxHoverBytes), err
		},
	)
}

func (t serverTools) gotoDefinition() agent.Tool {
	return t.symbolTool(
		"lsp_goto_definition",
		"Show the definition of a name on an anchored line.",
		func(ctx context.Context, s lsp.Symbol) (string, error) {
			found, err := t.languageServers().Definitions(ctx, s)
			var said strings.Builder
			for _, at := range found[:min(len(found), maxDefinitions)] {
				file := t.opened(ctx, at.Path)
				if file != nil {
					shown, _ := file.Show(at.Line, at.Line+definitionLines-1)
					said.WriteString(shown)
				} else {
					said.WriteString(t.excerpt(ctx, at))
				}
			}
			if len(found) > maxDefinitions {
				fmt.Fprintf(&said, "… and %d more.", len(found)-maxDefinitions)
			}
			return said.String(), err
		},
	)
}

// opened gives a text file of the work tree, or nil if the path is any other.
func (k *Kit) opened(ctx context.Context, name string) *anchor.File {
	if path.IsAbs(name) {
		return nil
	}
	file, content, err := k.load(ctx, name)
	if err != nil || file.scratch {
		return nil
	}
	return k.ledger.Open(file.name, content)
}

// excerpt shows a library's lines. The box reads them, so a server can point at nothing that a command could not see.
func (t serverTools) excerpt(ctx context.Context, at lsp.Location) string {
	var lines text.Ends
	_, _ = t.options.Box.Run(ctx, sandbox.Command{ // without the lines, the place is still of use
		Args: []string{
			"sed",
			"-n",
			fmt.Sprintf("%d,%dp", at.Line, at.Line+definitionLines-1),
			"--",
			at.Path,
		},
		Stdout:  &lines,
		Timeout: parseTimeout,
	})
	return fmt.Sprintf(
		"%s from line %d, outside the repository\n%s\n",
		at.Path,
		at.Line,
		text.Head(strings.TrimRight(lines.String(), "\n"), maxHoverBytes),
	)
}

func (t serverTools) findReferences() agent.Tool {
	return t.symbolTool(
		"lsp_find_references",
		"List the uses of a name on an anchored line.",
		func(ctx context.Context, s lsp.Symbol) (string, error) {
			found, err := t.languageServers().References(ctx, s)
			if len(found) == 0 {
				return "", err
			}
			return fmt.Sprintf(
				"%s, with the definition:\n%s",
				text.Plural(len(found), "line"),
				t.showLines(ctx, found, nil),
			), err
		},
	)
}

// showLines shows lines under their files' names, as many as fit, each followed by its remark if there are remarks.
func (t serverTools) showLines(ctx context.Context, lines []lsp.Location, remarks []string) string {
	var shown strings.Builder
	var file *anchor.File
	for i, at := range lines {
		if i == maxMatches || shown.Len() > maxMatchBytes {
			var names []string
			for _, rest := range lines[i:] {
				names = append(names, rest.Path)
			}
			return fmt.Sprintf(
				"%s… and %d more, in %s.\n",
				&shown,
				len(lines)-i,
				enumerate(slices.Compact(names), maxNamedFiles),
			)
		}
		if i == 0 || at.Path != lines[i-1].Path {
			file = t.opened(ctx, at.Path)
			shown.WriteString(at.Path + "\n")
		}
		switch {
		case i > 0 && at == lines[i-1]:
		case file == nil || at.Line > file.Len():
			fmt.Fprintf(&shown, "line %d\n", at.Line)
		default:
			shown.WriteString(file.Line(at.Line))
		}
		if remarks != nil {
			shown.WriteString("  " + remarks[i] + "\n")
		}
	}
	return shown.String()
}

func (t serverTools) diagnostics() agent.Tool {
	type arguments struct {
		Path string `json:"path,omitempty"`
	}
	return newTool(
		"lsp_diagnostics",
		"List type errors and warnings in a file or folder, or else in uncommitted files.",
		func(ctx context.Context, a arguments) (string, error) {
			names, err := t.toCheck(ctx, a.Path)
			if err != nil {
				return "", err
			}
			return t.diagnose(ctx, names)
		},
	)
}

func (t serverTools) diagnose(ctx context.Context, names []string) (string, error) {
	var lines []lsp.Location
	var checked, remarks, notes []string
	names, unserved := t.splitServed(names)
	if unserved != "" {
		notes = append(notes, unserved)
	}
	for _, name := range names[:min(len(names), maxCheckedFiles)] {
		found, err := t.languageServers().Diagnostics(ctx, name)
		if errors.As(err, new(lsp.Refusal)) { // such as a file that a build tag leaves out
			notes = append(notes, fmt.Sprintf("%s was not checked: %v", name, err))
			continue
		} else if err != nil {
			return "", err
		}
		caveat := lsp.Caveat(name)
		if caveat != "" && !slices.Contains(notes, caveat) {
			notes = append(notes, caveat)
		}
		checked = append(checked, name)
		for _, d := range found {
			lines = append(lines, lsp.Location{Path: name, Line: d.Line})
			kind := "error: "
			if d.Warning {
				kind = "warning: "
			}
			remarks = append(remarks, kind+d.Message)
		}
	}
	said := t.showLines(ctx, lines, remarks)
	if len(lines) == 0 && len(checked) > 0 {
		said = fmt.Sprintf("No errors or warnings in %s.\n", enumerate(checked, maxNamedFiles))
	}
	if len(names) > maxCheckedFiles {
		notes = append(
			notes,
			fmt.Sprintf(
				"Only the first %d files were checked, and not %s.",
				maxCheckedFiles,
				enumerate(names[maxCheckedFiles:], maxNamedFiles),
			),
		)
	}
	return said + strings.Join(notes, "\n"), nil
}

// toCheck lists the files at a path, or without a path the changed ones, if a server reads any.
func (t serverTools) toCheck(ctx context.Context, given string) (names []string, err error) {
	none := errors.New("no uncommitted file has a language server; give a path")
	if given == "" {
		changes, err := t.Changes(ctx)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			if change.Kind != gitops.Deleted {
				names = append(names, change.Path)
			}
		}
	} else {
		var top place
		top, names, err = searchTools(t).choose(ctx, scope{Path: given})
		switch {
		case err != nil:
			return nil, err
		case top.scratch:
			return nil, fmt.Errorf("%s is not in the repository", top)
		case names[0] == top.name: // of one file, the servers say best why they cannot read it
			return names, nil
		}
		none = fmt.Errorf("no file in %s/ has a language server", top)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return lsp.Serves(t.options.Box, name) }) {
		return nil, none
	}
	return names, nil
}

// splitServed gives the files that a server reads, and a note on the source files among the rest, if there are any.
func (t serverTools) splitServed(names []string) (served []string, note string) {
	var unserved []string
	for _, name := range names {
		if lsp.Serves(t.options.Box, name) {
			served = append(served, name)
		} else if known.LanguageOf(name) != nil {
			unserved = append(unserved, name)
		}
	}
	if served == nil { // the servers say best why they cannot read a file
		return names, ""
	}
	if unserved != nil {
		note = fmt.Sprintf("No language server here reads %s.", enumerate(unserved, maxNamedFiles))
	}
	return served, note
}

func (t serverTools) rename() agent.Tool {
	type arguments struct {
		symbol
		To string `json:"to"`
	}
	return newTool(
		"lsp_rename",
		"Rename a name on an anchored line, in all files.",
		func(ctx context.Context, a arguments) (string, error) {
			found, err := t.findSymbol(ctx, a.symbol)
			if err != nil {
				return "", err
			}
			renaming, err := t.languageServers().Rename(ctx, found, a.To)
			if err != nil {
				return "", fmt.Errorf("nothing was changed: %w", err)
			}
			changed, err := t.rewrite(ctx, renaming.Files)
			if err != nil {
				return "", err
			}
			said := fmt.Sprintf(
				"Renamed on %s in %s:\n%s",
				text.Plural(len(changed), "line"),
				text.Plural(len(renaming.Files), "file"),
				t.showLines(ctx, changed, nil),
			)
			if len(renaming.Taken) > 0 {
				said += fmt.Sprintf(
					"Warning: %s was already in %s. Check that the two do not clash.\n",
					a.To,
					enumerate(renaming.Taken, maxNamedFiles),
				)
			}
			if len(renaming.Left) > 0 {
				said += fmt.Sprintf(
					"The old name is still in %s, perhaps as another symbol or as text.\n",
					enumerate(renaming.Left, maxNamedFiles),
				)
			}
			if len(renaming.Unread) > 0 {
				said += fmt.Sprintf(
					"Too large or unreadable, and so not checked for the old name: %s. Use search.\n",
					enumerate(renaming.Unread, maxNamedFiles),
				)
			}
			return said, nil
		},
	)
}

// rewrite writes the next versions of the repository's files, lets anchors follow, and gives the lines that changed.
func (t serverTools) rewrite(ctx context.Context, files map[string][]byte) (changed []lsp.Location, err error) {
	own, err := t.files(ctx)
	if err != nil {
		return nil, err
	}
	names, before := slices.Sorted(maps.Keys(files)), map[string]*anchor.File{}
	for _, name := range names {
		before[name] = t.opened(ctx, name)
		if before[name] == nil || !slices.Contains(own, name) {
			return nil, fmt.Errorf(
				"nothing was changed, because that would change %s, which git ignores or which is not text",
				name,
			)
		}
	}
	err = t.write(ctx, files, false)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		for _, number := range before[name].Become(files[name]) {
			changed = append(changed, lsp.Location{Path: name, Line: number})
		}
	}
	return changed, nil
}
