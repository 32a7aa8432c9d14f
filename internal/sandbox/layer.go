package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// goCache is the folder of a cache whose files never change once they are written.
const goCache = "go-build"

// linkLayer stands in for an overlay. It fills a new layer with links to Go's read-only shared cache, without
// which each checkout would build the standard library.
func linkLayer(layer string, shared Folder) error {
	own := filepath.Join(layer, goCache)
	if err := os.Mkdir(own, 0o700); errors.Is(err, fs.ErrExist) {
		return nil // a command may have been at it, so it is not written again
	} else if err != nil {
		return err
	}
	entries, _ := fs.Glob(os.DirFS(filepath.Join(shared.Host, goCache)), "??/*-[ad]") // the pattern is well formed
	for _, entry := range entries {
		if err := errors.Join(os.MkdirAll(filepath.Join(own, path.Dir(entry)), 0o700), os.Symlink(path.Join(shared.Inside, goCache, entry), filepath.Join(own, entry))); err != nil {
			return err
		}
	}
	return nil
}
