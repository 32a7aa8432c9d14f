package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
)

// Location is a line, counted from 1. Its path is relative if it is in the work tree, and otherwise absolute, as in the
// box.
type Location struct {
	Path string
	Line int
}

// Symbol is a name on a line. Where the line has it twice, the name may come with what stands before it, as in
// "order.total".
type Symbol struct {
	Location
	Name string
}

// askAbout puts a question about a symbol.
func askAbout[T any](
	ctx context.Context,
	servers *Servers,
	symbol Symbol,
	question func(context.Context, *session, about) (T, error),
) (T, error) {
	return ask(ctx, servers, symbol.Path, func(ctx context.Context, s *session) (answer T, err error) {
		doc, err := s.show(ctx, symbol.Path)
		if err != nil {
			return answer, err
		}
		at, err := doc.find(symbol.Line, symbol.Name)
		if err != nil {
			return answer, err
		}
		return question(ctx, s, about{TextDocument: textDocument{URI: s.uri(symbol.Path)}, Position: &at})
	})
}

// Hover gives a symbol's type and documentation, which may be empty.
func (s *Servers) Hover(ctx context.Context, symbol Symbol) (string, error) {
	return askAbout(ctx, s, symbol, func(ctx context.Context, s *session, params about) (string, error) {
		var hover struct{ Contents oneOrMany[markup] }
		err := s.call(ctx, "textDocument/hover", params, &hover)
		said := ""
		for _, part := range hover.Contents {
			said += string(part) + "\n"
		}
		return strings.TrimSpace(said), err
	})
}

// Definitions says where a symbol is defined.
func (s *Servers) Definitions(ctx context.Context, symbol Symbol) ([]Location, error) {
	return askAbout(ctx, s, symbol, func(ctx context.Context, s *session, params about) ([]Location, error) {
		return s.locate(ctx, "textDocument/definition", params)
	})
}

// References says where a symbol is defined and used.
func (s *Servers) References(ctx context.Context, symbol Symbol) ([]Location, error) {
	return askAbout(ctx, s, symbol, func(ctx context.Context, s *session, params about) ([]Location, error) {
		err := s.showUses(ctx, lastWord(symbol.Name))
		if err != nil {
			return nil, err
		}
		params.Context = &referenceContext{IncludeDeclaration: true}
		return s.locate(ctx, "textDocument/references", params)
	})
}

// locate gives each line once, and in order.
func (s *session) locate(ctx context.Context, method string, params about) ([]Location, error) {
	var found oneOrMany[location]
	err := s.call(ctx, method, params, &found)
	lines := make([]Location, len(found))
	for i, l := range found {
		lines[i] = Location{s.path(l.URI), max(l.Range.Start.Line, 0) + 1}
	}
	slices.SortFunc(
		lines,
		func(a, b Location) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) },
	)
	return slices.Compact(lines), err
}

// Renaming is what it takes to rename a symbol.
type Renaming struct {
	// Files holds the next content of each file that changes.
	Files map[string][]byte
	// Left are the sources in which the old name still occurs afterwards, as another symbol's or in a comment or
	// string. Taken are those of Files in which the new one occurred before.
	Left, Taken []string
	// Unread are the sources that could not be looked through for the old name.
	Unread []string
}

// Rename works out a renaming, and writes nothing.
func (s *Servers) Rename(ctx context.Context, symbol Symbol, to string) (Renaming, error) {
	from := lastWord(symbol.Name)
	if to == "" || lastWord(to) != to || unicode.IsDigit([]rune(to)[0]) || to == from {
		return Renaming{}, fmt.Errorf("%.80q is not a new name; give one bare identifier", to)
	}
	return askAbout(ctx, s, symbol, func(ctx context.Context, s *session, params about) (Renaming, error) {
		if slices.Contains(s.kind.Reserved, to) {
			return Renaming{}, fmt.Errorf("%s is a reserved word", to)
		}
		err := s.showUses(ctx, from)
		if err != nil {
			return Renaming{}, err
		}
		params, err = s.atDefinition(ctx, params, from)
		if err != nil {
			return Renaming{}, err
		}
		var edit workspaceEdit
		params.NewName = to
		err = s.call(ctx, "textDocument/rename", params, &edit)
		if err != nil {
			return Renaming{}, err
		}
		return s.renaming(edit, from, to)
	})
}

// atDefinition moves a question to where its symbol is defined. From an import, a server would only give it an alias.
func (s *session) atDefinition(ctx context.Context, params about, name string) (about, error) {
	var found oneOrMany[location]
	err := s.call(ctx, "textDocument/definition", params, &found)
	if err != nil || len(found) != 1 {
		return params, err
	}
	file, at := s.path(found[0].URI), found[0].Range.Start
	if path.IsAbs(file) || !s.kind.Reads(file) {
		return params, nil
	}
	doc, err := s.show(ctx, file)
	if err != nil {
		return params, err
	}
	starts := doc.starts()
	if slices.Contains(occurrences(doc.content, name), doc.offset(starts, at)) { // or else it is an alias already
		params.TextDocument.URI = s.uri(file)
		params.Position = &at
	}
	return params, nil
}

func (s *session) renaming(edit workspaceEdit, from, to string) (Renaming, error) {
	edits := map[string][]textEdit{}
	for uri, some := range edit.Changes {
		edits[s.path(uri)] = some
	}
	for _, change := range edit.DocumentChanges {
		if change.Kind != "" {
			return Renaming{}, errors.New("that would move files too; use rename_file and edit_file")
		}
		file := s.path(change.TextDocument.URI)
		edits[file] = append(edits[file], change.Edits...)
	}
	r := Renaming{Files: map[string][]byte{}}
	for _, file := range slices.Sorted(maps.Keys(edits)) {
		if path.IsAbs(file) {
			return Renaming{}, fmt.Errorf("that would change %s, which is outside the repository", file)
		}
		doc, err := s.read(file)
		if err != nil {
			return Renaming{}, err
		}
		after, err := doc.edited(edits[file])
		if err != nil {
			return Renaming{}, err
		}
		if after == doc.content {
			continue
		}
		r.Files[file] = []byte(after)
		if len(occurrences(doc.content, to)) > 0 {
			r.Taken = append(r.Taken, file)
		}
	}
	if len(r.Files) == 0 {
		return Renaming{}, fmt.Errorf("%s cannot rename that. It may be a library's name, or no symbol", s.kind)
	}
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		doc, err := s.read(file)
		after, changed := r.Files[file]
		if changed {
			doc = &document{content: string(after)}
		}
		switch {
		case !s.kind.Reads(file):
		case err != nil:
			r.Unread = append(r.Unread, file)
		case len(occurrences(doc.content, from)) > 0:
			r.Left = append(r.Left, file)
		}
	}
	return r, nil
}
