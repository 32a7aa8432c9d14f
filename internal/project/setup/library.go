package setup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// copyLibraries starts a repository's build cache with the toolchains' own libraries, so that the machine compiles
// them once. A repository's own image may hold any toolchain, so it takes no part.
func (i *Installer) copyLibraries(ctx context.Context) error {
	fingerprint := sha256.Sum256([]byte(i.Machine.Sandbox.Fingerprint()))
	done := filepath.Join(i.CacheDir(), fmt.Sprintf("libraries-%x", fingerprint[:8]))
	_, err := os.Stat(done)
	if err == nil || i.Machine.Libraries == "" || i.Repository.Image != "" {
		return nil
	}
	source, err := i.Mirror.Tree(i.Trusted)
	if err != nil {
		return err
	}
	tree, err := lang.NewTree(source)
	if err != nil {
		return err
	}
	read, err := project.Read(source, i.Repository)
	if err != nil {
		return err
	}
	for _, toolchain := range known.Toolchains() {
		if toolchain.Machine.Library == nil {
			continue
		}
		line := toolchain.Machine.Library(tree, read.Suites)
		if line == "" {
			continue
		}
		err := i.compileLibrary(ctx, line)
		if err != nil {
			return err
		}
		err = copyMissing(i.Machine.Libraries, filepath.Join(i.CacheDir(), "cache"), toolchain.Machine.Immutable)
		if err != nil {
			return fmt.Errorf("copy the library of %s to the build cache: %w", toolchain.Name, err)
		}
	}
	return errors.Join(os.MkdirAll(i.CacheDir(), 0o700), os.WriteFile(done, nil, 0o600))
}

// compileLibrary runs a line in an empty checkout. If it fails, the repository's own builds compile what they need.
func (i *Installer) compileLibrary(ctx context.Context, line string) error {
	empty, err := i.Mirror.Commit(ctx, gitops.Commit{Message: "Nothing"})
	if err != nil {
		return err
	}
	workspace, err := i.Mirror.Checkout(ctx, filepath.Join(i.Private, "library"), empty)
	if err != nil {
		return err
	}
	defer func() { _ = workspace.Remove() }()
	box, err := i.Machine.Sandbox.Open(
		workspace,
		sandbox.Options{Cache: sandbox.Store{Dir: i.Machine.Libraries, Write: true}},
	)
	if err != nil {
		return err
	}
	_, err = box.Run(ctx, sandbox.Command{Args: sandbox.Shell(line), Timeout: timeLimit})
	return err
}

// copyMissing copies the files that match a pattern. A repository's builds have written in its cache, so no link is
// followed.
func copyMissing(from, to, pattern string) error {
	err := os.MkdirAll(to, 0o700)
	if err != nil {
		return err
	}
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	names, _ := fs.Glob(os.DirFS(from), pattern) // the pattern is well formed
	for _, name := range names {
		_, err := target.Lstat(name)
		if !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		err = copyFile(filepath.Join(from, name), target, name)
		if err != nil {
			return err
		}
	}
	return nil
}

// copyFile gives the copy its name last, since another run may be reading the cache.
func copyFile(from string, root *os.Root, name string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	err = root.MkdirAll(path.Dir(name), 0o700)
	if err != nil {
		return err
	}
	unfinished := path.Join(path.Dir(name), lang.RandomName())
	target, err := root.Create(unfinished)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	err = errors.Join(err, target.Close())
	if err != nil {
		return err
	}
	return root.Rename(unfinished, name)
}
