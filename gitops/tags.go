package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// tagTimeLimit bounds the update of a mirror's tags, which a fetch can do without.
const tagTimeLimit = 2 * time.Minute

// packedRefs is git's file of many refs. Mirrors and workspaces keep their tags in it and nothing else,
// so that thousands of tags are replaced in one step.
const packedRefs = "packed-refs"

// tag is one of a remote's tags.
type tag struct {
	ref string
	// object is an annotated tag's own id. For a lightweight tag it is the same as target.
	object string
	target string
}

// updateTags replaces the mirror's tags with those of the remote that point at commits in the mirror.
// No history is fetched for a tag. The caller holds the mirror's lock.
func (m *Mirror) updateTags(ctx context.Context, remote Remote) error {
	ctx, cancel := context.WithTimeout(ctx, tagTimeLimit)
	defer cancel()
	listing, err := m.git().talk(ctx, remote, "ls-remote", "--tags", "--end-of-options", remote.URL)
	if err != nil {
		return err
	}
	tags := parseTags(listing)
	types, err := m.objectTypes(ctx, tags)
	if err != nil {
		return err
	}
	var kept, lacking []tag
	for _, tag := range tags {
		if types[tag.target] != "commit" {
			continue
		}
		kept = append(kept, tag)
		if types[tag.object] == "" {
			lacking = append(lacking, tag)
		}
	}
	annotated := m.fetchAnnotations(ctx, remote, lacking) == nil
	var refs strings.Builder
	for _, tag := range kept {
		if types[tag.object] == "" && !annotated {
			tag.object = tag.target // it still names its commit, and the next fetch tries again
		}
		fmt.Fprintf(&refs, "%s %s\n", tag.object, tag.ref)
	}
	err = writeTags(m.dir, refs.String())
	if err != nil || len(kept) == 0 {
		return err
	}
	return m.indexHistory(ctx)
}

// parseTags reads what ls-remote printed, where an annotated tag's line is followed by one for its target.
func parseTags(listing string) []tag {
	var tags []tag
	for line := range strings.Lines(listing) {
		id, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		last := len(tags) - 1
		switch {
		case !plumbing.IsHash(id) || !strings.HasPrefix(ref, "refs/tags/"):
		case last >= 0 && ref == tags[last].ref+"^{}":
			tags[last].target = id
		case plumbing.ReferenceName(ref).Validate() == nil:
			tags = append(tags, tag{ref: ref, object: id, target: id})
		}
	}
	return tags
}

// objectTypes gives the type of each of the tags' objects and targets that the mirror holds, by id.
func (m *Mirror) objectTypes(ctx context.Context, tags []tag) (map[string]string, error) {
	if len(tags) == 0 {
		return nil, nil
	}
	var ids strings.Builder
	for _, tag := range tags {
		ids.WriteString(tag.object + "\n" + tag.target + "\n")
	}
	git := m.git()
	git.stdin = ids.String()
	out, err := git.run(ctx, "cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)")
	types := map[string]string{}
	for line := range strings.Lines(out) {
		id, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		if kind != "missing" {
			types[id] = kind
		}
	}
	return types, err
}

// fetchAnnotations brings the objects of annotated tags.
func (m *Mirror) fetchAnnotations(ctx context.Context, remote Remote, tags []tag) error {
	if len(tags) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, tag := range tags {
		ids.WriteString(tag.object + "\n")
	}
	git := m.git()
	git.stdin = ids.String()
	_, err := git.talk(ctx, remote, "fetch", "--quiet", "--stdin", "--no-tags", "--no-recurse-submodules",
		"--no-write-fetch-head", "--end-of-options", remote.URL)
	return err
}

// indexHistory adds new commits to git's commit graph, with which a checkout finds its tags quickly.
func (m *Mirror) indexHistory(ctx context.Context) error {
	// No other process is at work here, so this lock is a killed one's.
	_ = os.Remove(filepath.Join(m.dir, "objects", "info", "commit-graphs", "commit-graph-chain.lock"))
	_, err := m.git().run(ctx, "commit-graph", "write", "--reachable", "--split", "--no-progress")
	return err
}

// showTags gives the workspace those of the mirror's tags that are in the history of commit, and no others.
func (w *Workspace) showTags(ctx context.Context, commit string) error {
	gitDir := filepath.Join(w.root, "git")
	_, err := os.Stat(filepath.Join(w.mirror.dir, packedRefs))
	if err != nil {
		return writeTags(gitDir, "")
	}
	format := "--format=%(objectname) %(refname)"
	refs, err := w.mirror.git().run(ctx, "for-each-ref", "--merged="+commit, format, "refs/tags")
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		refs = "" // a checkout without tags is better than none
	}
	return writeTags(gitDir, refs)
}

// writeTags replaces the tags in a git directory. Each line of refs is an id and a ref's full name.
func writeTags(gitDir, refs string) error {
	name := filepath.Join(gitDir, packedRefs)
	draft := name + ".draft"
	if refs == "" {
		err := os.Remove(name)
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	_ = os.Remove(draft) // a link by that name must not be followed
	err := os.WriteFile(draft, []byte(refs), 0o644)
	if err != nil {
		return fmt.Errorf("write the tags: %w", err)
	}
	return os.Rename(draft, name)
}
