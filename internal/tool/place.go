package tool

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

const (
	maxFileBytes = 4 << 20
	maxPathBytes = 1000
	maxLinks     = 40
)

// place is a path in the work tree or the scratch folder.
type place struct {
	folder  sandbox.Folder
	scratch bool
	// name is clean and relative to the folder.
	name string
}

// String is the path by which the model knows the place.
func (p place) String() string {
	if p.scratch {
		return path.Join(p.folder.Inside, p.name)
	}
	return p.name
}

// locate finds what a path would mean to a command. Links are followed here, so that guards see the real name.
func locate(box *sandbox.Box, given string) (place, error) { return walk(box, given, true) }

// locateEntry is locate, except that a link at the end of the path stands for itself.
func locateEntry(box *sandbox.Box, given string) (place, error) { return walk(box, given, false) }

func walk(box *sandbox.Box, given string, followLast bool) (place, error) {
	if len(given) > maxPathBytes || strings.ContainsAny(given, "\x00\n") {
		return place{}, fmt.Errorf("%.60q is not a path", given)
	}
	at, rest := box.Dir.Inside, []string(nil)
	enter := func(target string) {
		rest = append(strings.Split(target, "/"), rest...)
		if path.IsAbs(target) {
			at = "/"
		}
	}
	enter(given)
	for links := 0; len(rest) > 0; {
		at = path.Join(at, rest[0])
		rest = rest[1:]
		here, inside := placeOf(box, at)
		if !inside || len(rest) == 0 && !followLast {
			continue
		}
		target, err := inRoot(here, (*os.Root).Readlink)
		if err == nil {
			links++
			if links > maxLinks {
				return place{}, fmt.Errorf("%s is a loop of symbolic links", given)
			}
			at = path.Dir(at)
			enter(target)
		}
	}
	found, inside := placeOf(box, at)
	switch {
	case !inside:
		return place{}, fmt.Errorf(
			"%s leads outside the repository. Give a path relative to its root, or one under %s for a throwaway file. "+
				"To read an installed library, use run_command",
			given,
			box.Scratch.Inside,
		)
	case slices.ContainsFunc(strings.Split(found.name, "/"), func(part string) bool { return strings.EqualFold(part, ".git") }):
		return place{}, fmt.Errorf("%s is git's own. To read history, use run_command with git log or git show", given)
	}
	return found, nil
}

// checkFileName refuses a folder's path for a new file, which would otherwise get the folder's name.
func checkFileName(given string) error {
	_, name := path.Split(given)
	if name == "" || name == "." || name == ".." {
		return fmt.Errorf("%.200q names a folder; name a file, and its folders are made for it", given)
	}
	return nil
}

func placeOf(box *sandbox.Box, absolute string) (p place, inside bool) {
	for _, p := range []place{{folder: box.Dir}, {folder: box.Scratch, scratch: true}} {
		rest, found := strings.CutPrefix(absolute+"/", p.folder.Inside+"/")
		if found {
			p.name = path.Clean(rest)
			return p, true
		}
	}
	return place{}, false
}

// inRoot is the only way to a place's file, so nothing outside its folder can be reached.
// Its errors name no path of the host.
func inRoot[T any](p place, use func(root *os.Root, name string) (T, error)) (result T, err error) {
	root, err := os.OpenRoot(p.folder.Host)
	if err == nil {
		defer root.Close()
		result, err = use(root, p.name)
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	if ok {
		err = fmt.Errorf("%s: %w", p, errno)
	}
	return result, err
}

func (p place) change(do func(root *os.Root) error) error {
	_, err := inRoot(p, func(root *os.Root, _ string) (struct{}, error) { return struct{}{}, do(root) })
	return err
}

func (p place) stat() (fs.FileInfo, error) { return inRoot(p, (*os.Root).Lstat) }

func (p place) exists() bool {
	_, err := p.stat()
	return err == nil
}

// read gives a regular file's content, which is never nil.
func (p place) read() ([]byte, error) {
	return inRoot(p, func(root *os.Root, name string) ([]byte, error) {
		switch info, err := root.Lstat(name); {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder; name a file in it (see list_files)", p)
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s is not a regular file", p)
		case info.Size() > maxFileBytes:
			return nil, fmt.Errorf(
				"%s is over %d MB, too large for the file tools; use run_command",
				p,
				maxFileBytes>>20,
			)
		}
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, maxFileBytes))
	})
}

// write puts the whole content in place or nothing, and keeps the mode of the file that it replaces.
func (p place) write(content []byte) error {
	return p.change(func(root *os.Root) error {
		err := root.MkdirAll(path.Dir(p.name), 0o755)
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		info, err := root.Lstat(p.name)
		if err == nil {
			mode = info.Mode().Perm()
		}
		temporary := p.temporary().name
		defer root.Remove(temporary) //nolint:errcheck // it is gone unless a step failed
		err = errors.Join(root.WriteFile(temporary, content, mode), root.Chmod(temporary, mode))
		if err != nil {
			return err
		}
		return root.Rename(temporary, p.name)
	})
}

// temporary is a free name in the same folder.
func (p place) temporary() place {
	p.name = path.Join(path.Dir(p.name), ".huginn-"+rand.Text())
	return p
}

func (p place) move(to place) error {
	return to.change(func(root *os.Root) error {
		err := root.MkdirAll(path.Dir(to.name), 0o755)
		if err != nil {
			return err
		}
		return root.Rename(p.name, to.name)
	})
}

func (p place) remove() error {
	defer p.prune()
	return p.change(func(root *os.Root) error { return root.Remove(p.name) })
}

// prune removes the folders that a file left empty, which a checkout would not have.
func (p place) prune() {
	_ = p.change(func(root *os.Root) (err error) { // it stops at the first folder that is in use
		for dir := path.Dir(p.name); dir != "." && err == nil; dir = path.Dir(dir) {
			info, absent := root.Lstat(dir)
			if absent == nil && info.IsDir() {
				err = root.Remove(dir)
			}
		}
		return err
	})
}

// isBinary judges as git does.
func isBinary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0
}
