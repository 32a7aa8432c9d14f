package gitops

import (
	"context"
	"fmt"
	"unicode"
)

// Uncommitted lists the tracked files that differ from HEAD, and the untracked ones that are not ignored.
func (c Clone) Uncommitted(ctx context.Context) (changed, untracked []string, err error) {
	status, err := c.ask(
		ctx,
		"--no-optional-locks",
		"status",
		"-z",
		"--porcelain",
		"--no-renames",
		"--untracked-files=all",
		"--ignore-submodules=all",
	)
	if err != nil {
		return nil, nil, fmt.Errorf("ask git about %s: %w", c.Dir, err)
	}
	for _, entry := range names(status) {
		name := entry[len("XY "):]
		if entry[0] == '?' {
			untracked = append(untracked, name)
		} else {
			changed = append(changed, name)
		}
	}
	return changed, untracked, nil
}

// Files lists the paths that are tracked, or new and not ignored. It maps each to whether its owner has told git
// to overlook changes to it, as skip-worktree and assume-unchanged do. Like Follow, it refuses a mass of untracked
// files.
func (c Clone) Files(ctx context.Context) (overlooked map[string]bool, err error) {
	listed, err := c.ask(ctx, "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, fmt.Errorf("list the files of %s: %w", c.Dir, err)
	}
	overlooked = map[string]bool{}
	untracked := 0
	for _, entry := range names(listed) {
		tag := rune(entry[0])
		if tag == '?' {
			untracked++
		}
		overlooked[entry[len("T "):]] = tag == 'S' || unicode.IsLower(tag)
	}
	if untracked > maxUntracked {
		return nil, fmt.Errorf(
			"%s has more than %d untracked files; add what does not belong to the project to .gitignore",
			c.Dir,
			maxUntracked,
		)
	}
	return overlooked, nil
}
