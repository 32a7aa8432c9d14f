package setup

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// history passes downloads on among the set-ups of the default branch's commits, since neighbours differ in few
// packages. They share the very files, so no set-up of unreviewed code takes part.
type history struct {
	// latest is the folder of the last such set-up, or empty.
	latest string
}

// lendDownloads starts a set-up's folder with the packages and the tools that the latest has. A folder that cannot be
// linked whole, as on another disk, is left for the install to fill.
func (h *history) lendDownloads(ctx context.Context, dir string) error {
	packages := known.Gather(func(t *lang.Toolchain) []string { return t.Machine.Downloads })
	for _, folder := range append(packages, toolsDir) {
		folder = path.Join("deps", folder)
		if h.latest == "" || !isPlainFolder(h.latest, folder) {
			continue
		}
		err := linkTree(ctx, filepath.Join(h.latest, folder), filepath.Join(dir, folder))
		if err != nil {
			err = gitops.RemoveAll(filepath.Join(dir, folder))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setupCache is where a set-up's package managers keep what they fetch. The set-ups of a search have one for the run,
// which only the default branch's commits write to. A dated one does not, since it may build against old packages.
func (i *Installer) setupCache(ctx context.Context, commit string) sandbox.Store {
	if i.Focus == nil && !i.isEarlier(ctx, commit) {
		return i.options(installed{}).Cache
	}
	return sandbox.Store{Dir: filepath.Join(i.Private, "downloads"), Write: i.Shares(ctx, commit) && i.date.IsZero()}
}

// linkTree repeats a folder with hard links to its files. It follows no symbolic link.
func linkTree(ctx context.Context, from, to string) error {
	return filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := to + name[len(from):]
		if !entry.IsDir() {
			return os.Link(name, target)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return os.MkdirAll(target, 0o755)
	})
}
