package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const etcDir = "/etc"

// accounts stand in for the machine's, which may lack the sandbox's user. Postgres does not start without one.
var accounts = map[string]string{
	"passwd": "huginn:x:1000:1000::" + rootDir + "/home:/bin/sh\n",
	"group":  "huginn:x:1000:\n",
}

// etc is the part of /etc that is shown. Each mount costs each command a third of a millisecond, so what is small is
// copied.
type etc struct{ copied, mounted []string }

// add takes a path below /etc, and reports whether it will be copied.
func (e *etc) add(path string, hidden []string) bool {
	const mostCopied = 64
	entries := 0
	_ = walkFrom(path, func(string, fs.DirEntry) error { entries++; return nil })
	if entries > mostCopied || slices.ContainsFunc(hidden, func(secret string) bool { return within(secret, path) }) {
		e.mounted = append(e.mounted, path)
		return false
	}
	e.copied = append(e.copied, path)
	return true
}

// write makes the folder, whole or not at all, unless it is there.
func (e *etc) write(dir string) error {
	_, err := os.Stat(dir)
	if err == nil {
		return nil
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "etc-")
	if err != nil {
		return err
	}
	for _, path := range slices.Concat(e.copied, e.mounted) {
		target := filepath.Join(draft, path[len(etcDir):])
		err = errors.Join(
			err,
			os.MkdirAll(filepath.Dir(target), 0o755),
			walkFrom(path, func(name string, entry fs.DirEntry) error {
				from, to := filepath.Join(path, name), filepath.Join(target, name)
				mountPoint := slices.Contains(e.mounted, path)
				switch {
				case entry.IsDir() && mountPoint:
					return errors.Join(os.MkdirAll(to, 0o755), fs.SkipAll)
				case entry.IsDir():
					return os.MkdirAll(to, 0o755)
				case mountPoint:
					return os.WriteFile(to, nil, 0o644)
				}
				return copyEntry(from, to, entry)
			}),
		)
	}
	for name, entry := range accounts {
		err = errors.Join(err, os.WriteFile(filepath.Join(draft, name), []byte(entry), 0o644))
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, dir)
}

// walkFrom visits a file or a folder, with names relative to it. Like a mount, it follows only the first link.
func walkFrom(path string, visit func(name string, entry fs.DirEntry) error) error {
	root, _ := filepath.EvalSymlinks(path)
	err := filepath.WalkDir(root, func(found string, entry fs.DirEntry, err error) error {
		if err != nil { // what cannot be read is not shown
			return nil
		}
		return visit(found[len(root):], entry)
	})
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return err
}

func copyEntry(from, to string, entry fs.DirEntry) error {
	target, err := os.Readlink(from)
	if err == nil && entry.Type() == fs.ModeSymlink {
		return os.Symlink(target, to)
	} else if !entry.Type().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(from)
	return os.WriteFile(to, content, 0o644)
}
