package gitops

import (
	"context"
	"fmt"
	"strings"
)

// isRegular tells a file's mode from that of a symbolic link or a submodule.
func isRegular(mode string) bool { return strings.HasPrefix(mode, "100") }

// Blobs maps the paths of the regular files in a commit or a tree to the ids of their contents.
func (m *Mirror) Blobs(ctx context.Context, id string) (map[string]string, error) {
	return treeBlobs(ctx, m.git(), id)
}

func treeBlobs(ctx context.Context, git command, id string) (map[string]string, error) {
	entries, err := git.fields(ctx, "ls-tree", "-r", "-z", "--end-of-options", id)
	blobs := make(map[string]string, len(entries))
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		if isRegular(about) {
			blobs[path] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	return blobs, err
}

// Blobs is Clone.Blobs for a workspace.
func (w *Workspace) Blobs(ctx context.Context) (map[string]string, error) {
	blobs, err := treeBlobs(ctx, w.git(), "HEAD")
	if err != nil {
		return nil, err
	}
	changes, err := w.Changes(ctx)
	for _, change := range changes {
		blobs[change.Path] = ""
	}
	return blobs, err
}

// Blobs maps the paths in the work tree that are tracked, or new and not ignored, to the ids of their
// contents. The id is empty unless the path is known to hold a regular file as it was staged.
func (c Clone) Blobs(ctx context.Context) (map[string]string, error) {
	staged, err := c.ask(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, fmt.Errorf("list the files of %s: %w", c.Dir, err)
	}
	changed, err := c.ask(ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return nil, fmt.Errorf("list the changes in %s: %w", c.Dir, err)
	}
	blobs := map[string]string{}
	for entry := range strings.SplitSeq(staged, "\x00") {
		about, path, _ := strings.Cut(entry, "\t")
		blobs[path] = ""
		// Any tag but H marks a file that is in conflict, or that git was told not to look at.
		fields := strings.Fields(about)
		if len(fields) == 4 && fields[0] == "H" && isRegular(fields[1]) {
			blobs[path] = fields[2]
		}
	}
	for path := range strings.SplitSeq(changed, "\x00") {
		blobs[path] = ""
	}
	delete(blobs, "")
	return blobs, nil
}
