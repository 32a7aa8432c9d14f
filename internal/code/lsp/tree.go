package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/huginn-bot/huginn/internal/lang/known"
)

const (
	maxFileBytes = 4 << 20
	// maxOpen bounds the files that a server is sent because they were edited, and those sent because they hold a name.
	maxOpen = 200
)

// stamps tell one version of each file from the next.
type stamps map[string]fs.FileInfo

// survey lists a server's sources and settings. Those that git ignores count too, since they may be generated.
func survey(ctx context.Context, dir string, kind *server) (stamps, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	found := stamps{}
	err = fs.WalkDir(root.FS(), ".", func(file string, entry fs.DirEntry, err error) error {
		name := path.Base(file)
		switch {
		case err != nil || file == ".": // what cannot be listed here, the server cannot list
		case entry.IsDir() && (name[0] == '.' || slices.Contains(known.LibraryFolders(), name)):
			return fs.SkipDir
		case entry.Type().IsRegular() && (kind.Reads(name) || isSetting(kind, name)):
			info, err := entry.Info()
			if err == nil {
				found[file] = info
			}
		}
		return ctx.Err()
	})
	return found, err
}

// follow notes which sources were edited, and reports whether that is all that happened.
func (s *session) follow(now stamps) bool {
	if len(now) != len(s.files) {
		return false
	}
	for file, is := range now {
		was := s.files[file]
		switch {
		case was != nil && os.SameFile(was, is) && was.Size() == is.Size() && was.ModTime().Equal(is.ModTime()):
		case was == nil || isSetting(s.kind, file) || is.Size() > maxFileBytes:
			return false
		default:
			s.edited[file] = true
		}
	}
	s.files = now
	return len(s.edited) <= maxOpen
}

// catchUp waits for the server to be ready, and sends it the edited files. They stay open, so that it need not read
// them itself.
func (s *session) catchUp(ctx context.Context) error {
	err := s.await(ctx, s.greeted)
	if err != nil {
		return err
	}
	if s.refusal != nil {
		s.close()
		return s.refusal
	}
	err = s.await(ctx, s.loaded)
	if err != nil {
		return err
	}
	if s.unloadable != nil {
		s.close()
		return s.unloadable
	}
	for _, file := range slices.Sorted(maps.Keys(s.open)) {
		// One that is not surveyed would go stale unseen. Others are closed only when they are many, since opening
		// takes time.
		if !s.edited[file] && (s.files[file] == nil || len(s.open) > maxOpen) {
			delete(s.open, file)
			err := s.notify(ctx, "textDocument/didClose", about{TextDocument: textDocument{URI: s.uri(file)}})
			if err != nil {
				return err
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(s.edited)) {
		_, err := s.show(ctx, file)
		if err != nil {
			return err
		}
	}
	return nil
}

// show has the server hold a file as it is now.
func (s *session) show(ctx context.Context, file string) (*document, error) {
	now, err := s.read(file)
	if err != nil {
		return nil, err
	}
	was, sent := s.open[file], now.sent()
	switch {
	case was == nil:
		now.version, s.open[file] = 1, now
		item := textDocument{
			URI: s.uri(file), LanguageID: s.kind.LanguageIDs[path.Ext(file)], Version: now.version, Text: &sent,
		}
		return now, s.notify(ctx, "textDocument/didOpen", about{TextDocument: item})
	case was.content != now.content:
		now.version, s.open[file] = was.version+1, now
		item := textDocument{URI: s.uri(file), Version: now.version}
		return now, s.notify(
			ctx,
			"textDocument/didChange",
			about{TextDocument: item, ContentChanges: []contentChange{{sent}}},
		)
	}
	return was, nil
}

// showUses opens those files with a name in them that the server might overlook, or whose lines it might count
// otherwise.
func (s *session) showUses(ctx context.Context, name string) error {
	shown := 0
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		doc, err := s.read(file)
		if err != nil || !s.kind.Reads(file) || len(occurrences(doc.content, name)) == 0 {
			continue
		}
		if s.kind.Lazy && shown < maxOpen || doc.sent() != doc.content {
			_, err := s.show(ctx, file)
			if err != nil {
				return err
			}
			shown++
		}
	}
	return nil
}

// read keeps within the work tree, whatever path a server has named.
func (s *session) read(file string) (*document, error) {
	content, err := readFile(s.tree.Host, file)
	failed, ok := errors.AsType[*fs.PathError](err)
	if ok {
		err = failed.Err // without the host's path
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return &document{path: file, content: content}, nil
}

func readFile(dir, name string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", fmt.Errorf("it is not a regular file of at most %d MB", maxFileBytes>>20)
	}
	var content strings.Builder
	_, err = io.Copy(&content, io.LimitReader(file, maxFileBytes))
	return content.String(), err
}
