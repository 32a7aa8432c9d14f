package gitops

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// withoutUntouched drops the files that git calls modified although they are just as a checkout writes them.
// That happens to a file that was stored against its attributes, such as with CRLF where those ask for LF.
func (w *Workspace) withoutUntouched(ctx context.Context, changes []Change) ([]Change, error) {
	var modified strings.Builder
	for _, change := range changes {
		if change.Kind == Modified {
			modified.WriteString(change.Path + "\x00")
		}
	}
	if modified.Len() == 0 {
		return changes, nil
	}
	git := w.git()
	pristine, err := os.MkdirTemp(git.gitDir, "pristine-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(pristine) }()
	git.stdin = modified.String()
	_, err = git.run(ctx, "checkout-index", "--prefix="+pristine+string(filepath.Separator), "-z", "--stdin")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(changes, func(change Change) bool {
		return change.Kind == Modified && sameFile(pristine, w.Dir(), change.Path)
	}), nil
}

// sameFile reports whether two folders are seen to hold the same regular file under a name.
func sameFile(oneDir, otherDir, name string) bool {
	one, oneInfo := openRegular(oneDir, name)
	if one == nil {
		return false
	}
	defer one.Close()
	other, otherInfo := openRegular(otherDir, name)
	if other == nil {
		return false
	}
	defer other.Close()
	const executable = 0o100
	if oneInfo.Size() != otherInfo.Size() || oneInfo.Mode()&executable != otherInfo.Mode()&executable {
		return false
	}
	oneSum, otherSum := sha256.New(), sha256.New()
	_, oneErr := io.Copy(oneSum, one)
	_, otherErr := io.Copy(otherSum, other)
	return oneErr == nil && otherErr == nil && bytes.Equal(oneSum.Sum(nil), otherSum.Sum(nil))
}

// openRegular gives nil for anything but a regular file inside dir that can be read.
func openRegular(dir, name string) (*os.File, os.FileInfo) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may just have become a pipe
	if err != nil {
		return nil, nil
	}
	return file, info
}
