package worktree

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Replace puts next in place of expected. The file keeps its permissions, its owner and its hard links.
func (t Tree) Replace(name string, expected, next File) error {
	was, err := t.expect(name, expected)
	switch {
	case err != nil:
		return err
	case next.Kind == run.Deleted:
		return plain(t.root.Remove(name))
	}
	return plain(t.put(name, was, next))
}

func (t Tree) expect(name string, expected File) (File, error) {
	now, err := t.Read(name)
	if err == nil && !now.Same(expected) {
		err = ErrChanged
	}
	return now, err
}

// draftOf names the file beside another in which its next version is prepared. After a crash, it can be found again.
func draftOf(name string, next File) string {
	sum := sha256.Sum256(append([]byte(name+"\x00"), next.Content...))
	return path.Join(path.Dir(name), fmt.Sprintf(".huginn-%x", sum[:12]))
}

// put writes a draft and then renames it, so that a full disk or a crash leaves the old file.
// Where a new file would lose the old one's hard links or owner, the old one is overwritten.
func (t Tree) put(name string, was, next File) (err error) {
	err = t.root.MkdirAll(path.Dir(name), 0o777)
	if err != nil {
		return err
	}
	draft := draftOf(name, next)
	_ = t.root.Remove(draft)   // a crash may have left one
	defer t.root.Remove(draft) //nolint:errcheck // it is gone after a rename
	if next.Kind == run.Symlink {
		err = t.root.Symlink(string(next.Content), draft)
	} else {
		err = t.create(draft, next, cmp.Or(was.Permissions, next.Permissions))
	}
	if err != nil {
		return err
	}
	keepsOwner := t.give(draft, cmp.Or(was.Owner, next.Owner))
	_, err = t.expect(name, was)
	if err != nil { // a busy disk takes long enough to sync for an editor to save meanwhile
		return err
	}
	if was.Plain() && next.Plain() && (was.shared || !keepsOwner) {
		return t.overwrite(name, was, next)
	}
	return t.root.Rename(draft, name)
}

// give reports whether a file now has an owner. Only root can give one away.
func (t Tree) give(name string, owner *run.Owner) bool {
	if owner == nil {
		return true
	}
	info, err := t.root.Lstat(name)
	return err == nil && (*ownerOf(info) == *owner || t.root.Lchown(name, owner.User, owner.Group) == nil)
}

// modeFor adds or removes the right to execute, as a kind of file needs it.
func modeFor(kind run.EditKind, mode fs.FileMode) fs.FileMode {
	switch {
	case kind == run.File && mode&0o100 != 0:
		return mode &^ 0o111
	case kind == run.Program && mode&0o100 == 0:
		return mode | mode&0o444>>2
	}
	return mode
}

// create keeps the given permissions. Without any, the umask decides.
func (t Tree) create(name string, file File, permissions fs.FileMode) error {
	mode := modeFor(file.Kind, cmp.Or(permissions, 0o666))
	out, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Content)
	if err == nil && permissions != 0 {
		err = out.Chmod(mode)
	}
	return errors.Join(err, out.Sync(), out.Close())
}

// overwrite changes a file in place, and puts the old content back if that fails.
func (t Tree) overwrite(name string, was, next File) error {
	out, err := t.root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer out.Close()
	err = fill(out, next.Content)
	if err == nil && next.Kind != was.Kind {
		err = out.Chmod(modeFor(next.Kind, was.Permissions))
	}
	if err != nil {
		return errors.Join(err, fill(out, was.Content))
	}
	return nil
}

func fill(out *os.File, content []byte) error {
	_, err := out.WriteAt(content, 0)
	if err != nil {
		return err
	}
	return errors.Join(out.Truncate(int64(len(content))), out.Sync())
}

// Recover cleans up after a Replace that a crash may have cut short, and reports whether the file is as it was before.
// A file that was half overwritten is put back.
func (t Tree) Recover(name string, before, after File) (unwritten bool) {
	now, err := t.Read(name)
	if err != nil { // a folder is in its place, or a file in that of its folder
		return before.Kind == run.Deleted
	}
	hadBegun := t.root.Remove(draftOf(name, after)) == nil
	if hadBegun && now.Plain() && !now.Same(after) && !now.Same(before) &&
		isTorn(now.Content, before.Content, after.Content) {
		return t.overwrite(name, now, before) == nil
	}
	return now.Same(before)
}

// isTorn reports whether content is the start of after, followed by the rest of before.
func isTorn(content, before, after []byte) bool {
	written := 0
	for written < min(len(content), len(after)) && content[written] == after[written] {
		written++
	}
	return bytes.Equal(content[written:], before[min(written, len(before)):])
}
