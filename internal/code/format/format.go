// Package format runs a project's own formatters on the files that a change touched, so that the
// change looks like the code around it and nothing else moves.
package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

const (
	maxFileBytes = 4 << 20
	timeout      = 30 * time.Second
)

var errTooLarge = errors.New("too large to format")

// Touched formats those of paths that were formatter-clean before, and returns the ones that it changed.
// A new file counts as clean where the project evidently uses the formatter. before gives a file's
// earlier content, or fs.ErrNotExist. Files that are gone, or that their formatter fails on, are left alone.
func Touched(
	ctx context.Context,
	box *sandbox.Box,
	paths []string,
	before func(path string) ([]byte, error),
) ([]string, error) {
	root, err := os.OpenRoot(box.Dir.Host)
	if err != nil {
		return nil, fmt.Errorf("format: %w", err)
	}
	defer root.Close()
	p := project{box, root, before}
	var changed []string
	for _, name := range paths {
		done, err := p.format(ctx, name)
		if err != nil {
			return changed, fmt.Errorf("format %s: %w", name, err)
		}
		if done {
			changed = append(changed, name)
		}
	}
	return changed, nil
}

type project struct {
	box    *sandbox.Box
	root   *os.Root
	before func(path string) ([]byte, error)
}

func (p project) format(ctx context.Context, name string) (changed bool, err error) {
	content, readable := p.read(name)
	candidates := p.candidates(name)
	if !readable || len(candidates) == 0 {
		return false, nil
	}
	earlier, err := p.before(name)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return false, err
	}
	// Any formatter finds an empty file clean.
	isNew = isNew || len(bytes.TrimSpace(earlier)) == 0
	for _, f := range candidates {
		clean := f.configured
		if !isNew {
			clean, err = p.isClean(ctx, f, name, earlier)
			if err != nil {
				return false, err
			}
		}
		if clean {
			return p.apply(ctx, f, name, content)
		}
	}
	return false, nil
}

func (p project) isClean(ctx context.Context, f candidate, name string, content []byte) (bool, error) {
	formatted, err := p.run(ctx, f, name, content)
	return bytes.Equal(formatted, content), err
}

func (p project) apply(ctx context.Context, f candidate, name string, content []byte) (changed bool, err error) {
	formatted, err := p.run(ctx, f, name, content)
	if err != nil || len(formatted) == 0 || bytes.Equal(formatted, content) {
		return false, err
	}
	// The formatter may have run the repository's code, which may have put anything at the path.
	now, _ := p.read(name)
	if !bytes.Equal(now, content) {
		return false, nil
	}
	err = p.root.WriteFile(name, formatted, 0o644)
	if errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	return err == nil, err
}

// run pipes content through a formatter, which thus writes no file and follows no import. It gives nil if that fails.
func (p project) run(ctx context.Context, f candidate, name string, content []byte) ([]byte, error) {
	var out boundedBuffer
	var command sandbox.Command
	if f.Arguments != nil {
		command.Args, command.Dir = f.Arguments(name, func(s lang.Sign) []string { return p.match(s, name) })
	}
	command.Args = slices.Insert(command.Args, 0, f.program)
	command.Stdin = bytes.NewReader(content)
	command.Stdout = &out
	command.Timeout = timeout
	result, err := p.box.Run(ctx, command)
	if err != nil || result.ExitCode != 0 || out.overflowed {
		return nil, err
	}
	return out.content, nil
}

// read gives the content of a regular file of a bearable size.
func (p project) read(name string) (content []byte, ok bool) {
	info, err := p.root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, false
	}
	file, err := p.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	content, err = io.ReadAll(io.LimitReader(file, maxFileBytes))
	return content, err == nil
}

type boundedBuffer struct {
	content    []byte
	overflowed bool
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	b.overflowed = len(b.content)+len(data) > 2*maxFileBytes
	if b.overflowed {
		return 0, errTooLarge
	}
	b.content = append(b.content, data...)
	return len(data), nil
}
