package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

func (b *Box) addLayers() error {
	if !b.sandbox.layers || len(b.options.Layers) == 0 {
		return nil
	}
	dir := filepath.Join(b.own, "layers")
	err := gitops.RemoveAll(dir)
	for i, layer := range b.options.Layers {
		written := filepath.Join(dir, fmt.Sprint(i))
		err = errors.Join(err, os.MkdirAll(written, 0o755), os.MkdirAll(written+"-work", 0o700))
		b.mounts = append(b.mounts, mount{Folder{written, path.Join(b.Dir.Inside, layer.At)}, true, layer.From})
	}
	return err
}

// linkLayer stands in for an overlay. It fills a new layer with links to those files of the read-only shared cache
// that never change, without which each checkout would build a toolchain's standard library.
func linkLayer(layer string, shared Folder) error {
	for _, toolchain := range known.Toolchains() {
		pattern := toolchain.Machine.Immutable
		if pattern == "" {
			continue
		}
		own, _, _ := strings.Cut(pattern, "/")
		err := os.Mkdir(filepath.Join(layer, own), 0o700)
		if errors.Is(err, fs.ErrExist) {
			continue // a command may have been at it, so it is not written again
		} else if err != nil {
			return err
		}
		entries, _ := fs.Glob(os.DirFS(shared.Host), pattern) // the pattern is well formed
		for _, entry := range entries {
			link := filepath.Join(layer, entry)
			err := errors.Join(
				os.MkdirAll(filepath.Dir(link), 0o700),
				os.Symlink(path.Join(shared.Inside, entry), link),
			)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
