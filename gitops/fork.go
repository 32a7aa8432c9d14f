package gitops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Fork makes another mirror in dir, with what this one has fetched and pushed, and without its other commits and trees.
// From then on neither sees what the other stores. Where the file system allows it, their files are shared by hard
// links.
func (m *Mirror) Fork(ctx context.Context, dir string) (*Mirror, error) {
	fork, err := OpenMirror(ctx, dir)
	if err != nil {
		return nil, err
	}
	err = m.locked(ctx, func() error {
		for _, name := range []string{"objects/pack", "refs", packedRefs, "shallow", "lfs", "modules.git"} {
			err := linkAll(m.dir, fork.dir, name)
			if err != nil {
				return err
			}
		}
		// Small fetches lie outside the packs, among the objects that no ref leads to.
		pack, err := m.git().
			run(ctx, "pack-objects", "--quiet", "--all", "--unpacked", "--non-empty", "--window=0", "--stdout")
		if err != nil || pack == "" {
			return err
		}
		git := fork.git()
		git.stdin = pack
		_, err = git.run(ctx, "index-pack", "--stdin")
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("fork the mirror: %w", err)
	}
	return fork, nil
}

// linkAll gives one folder a file or folder of another, if that has it. Git never changes a file in place.
func linkAll(from, to, name string) error {
	return fs.WalkDir(os.DirFS(from), name, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			err = os.MkdirAll(filepath.Join(to, file), 0o700)
		case !strings.HasSuffix(file, ".lock"):
			err = linkOrCopy(filepath.Join(from, file), filepath.Join(to, file))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
