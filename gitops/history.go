package gitops

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Has reports whether the mirror holds a commit.
func (m *Mirror) Has(commit string) bool {
	_, err := m.Tree(commit)
	return err == nil
}

// IsAncestor reports whether commit is ancestor, or has it in its history.
func (m *Mirror) IsAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	_, err := m.git().run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit)
	if answersNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Descends reports whether commit is known to be ancestor, or to have it in its history. It is also false if git fails,
// so use IsAncestor wherever a no has consequences.
func (m *Mirror) Descends(ctx context.Context, commit, ancestor string) bool {
	descends, _ := m.IsAncestor(ctx, ancestor, commit)
	return descends
}

// ReadCommit describes a commit that the mirror holds.
func (m *Mirror) ReadCommit(id string) (Commit, error) {
	stored, err := object.GetCommit(m.objects(), plumbing.NewHash(id))
	if err != nil {
		return Commit{}, fmt.Errorf("read the commit %.12s from the mirror: %w", id, err)
	}
	author := stored.Author
	commit := Commit{
		Tree:    stored.TreeHash.String(),
		Message: stored.Message,
		Author:  Author{author.Name, author.Email},
		Time:    author.When,
	}
	if len(stored.ParentHashes) > 0 {
		commit.Parent = stored.ParentHashes[0].String()
	}
	if len(stored.ParentHashes) > 1 {
		commit.Merged = stored.ParentHashes[1].String()
	}
	return commit, nil
}

// CommitTime tells when a commit was made. After a rebase, that is later than its author's time.
func (m *Mirror) CommitTime(id string) (time.Time, error) {
	stored, err := object.GetCommit(m.objects(), plumbing.NewHash(id))
	if err != nil {
		return time.Time{}, fmt.Errorf("read the commit %.12s from the mirror: %w", id, err)
	}
	return stored.Committer.When, nil
}

// Merge merges two commits into a tree. The files that conflict are in it with conflict markers.
func (m *Mirror) Merge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := m.git().
		run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--end-of-options", ours, theirs)
	fields := strings.Split(strings.TrimRight(out, "\x00"), "\x00")
	if err != nil && len(fields) < 2 { // conflicts end git with an error too
		return "", nil, err
	}
	return fields[0], slices.Compact(fields[1:]), nil
}

// LinesChanged counts the lines that are added or removed between two commits or trees.
func (m *Mirror) LinesChanged(ctx context.Context, from, to string) (lines int, err error) {
	entries, err := m.git().
		fields(ctx, "diff-tree", "-r", "-z", "--no-renames", "--numstat", "--end-of-options", from, to)
	for _, entry := range entries {
		for _, count := range strings.SplitN(entry, "\t", 3)[:2] {
			n, _ := strconv.Atoi(count) // a binary file has none
			lines += n
		}
	}
	return lines, err
}

// Pack gives what commit adds to parent, for a mirror that cannot fetch it.
func (m *Mirror) Pack(ctx context.Context, parent, commit string) ([]byte, error) {
	git := m.git()
	git.stdin = commit + "\n^" + parent + "\n"
	pack, err := git.run(ctx, "pack-objects", "--quiet", "--revs", "--stdout")
	return []byte(pack), err
}

// Unpack stores what Pack gave.
func (m *Mirror) Unpack(ctx context.Context, pack []byte) error {
	git := m.git()
	git.stdin = string(pack)
	_, err := git.run(ctx, "unpack-objects", "-q")
	return err
}

// Grep lists the text files of a commit or a tree that hold one of the strings, as a whole word if asked.
func (m *Mirror) Grep(ctx context.Context, id string, texts []string, wholeWords bool) ([]string, error) {
	texts = slices.DeleteFunc(
		slices.Clone(texts),
		func(text string) bool { return text == "" || strings.Contains(text, "\n") },
	)
	tree, err := m.Tree(id)
	if err != nil || len(texts) == 0 {
		return nil, err
	}
	args := []string{"grep", "-z", "-l", "-I", "-F", "-f", "-"}
	if wholeWords {
		args = append(args, "-w")
	}
	git := m.git()
	git.stdin = strings.Join(texts, "\n") + "\n"
	paths, err := git.fields(ctx, append(args, tree.ID(), "--")...)
	if answersNo(err) {
		return nil, nil
	}
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, tree.ID()+":")
	}
	return paths, err
}
