package tool

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxListed = 200
	// surveyTimeout bounds a look at the whole work tree, where a command may have left anything.
	surveyTimeout = 30 * time.Second
)

// scope is the arguments that choose files.
type scope struct {
	Path string `json:"path,omitempty" jsonschema:"A folder or file. Default: the whole repository."`
	Glob string `json:"glob,omitempty" jsonschema:"Only files that match, such as *.py or src/**/*_test.go."`
}

func (t searchTools) listFiles() agent.Tool {
	return newTool(
		"list_files",
		"List the repository's files, except those that git ignores. Large folders are shown as a count.",
		func(ctx context.Context, a scope) (string, error) {
			top, names, err := t.choose(ctx, a)
			if err != nil {
				return "", err
			}
			if top.scratch {
				return top.String(), nil
			}
			return listing(top.name, names), nil
		},
	)
}

// listing shows files as many folders deep as will fit.
func listing(top string, names []string) string {
	if len(names) <= maxListed {
		return strings.Join(names, "\n")
	}
	depth := strings.Count(path.Join(top, "file"), "/") + 1
	entries := collapse(names, depth)
	for deeper := entries; len(deeper) <= maxListed; deeper = collapse(names, depth) {
		entries = deeper
		depth++
	}
	footer := fmt.Sprintf("%d files in all. To see more, give a path or a glob.", len(names))
	if len(entries) > maxListed {
		// Folders say more about a repository than the first of a thousand files.
		isFile := func(entry string) bool { _, found := slices.BinarySearch(names, entry); return found }
		folders := slices.DeleteFunc(slices.Clone(entries), isFile)
		footer = fmt.Sprintf("… and %d more entries. %s", len(entries)-maxListed, footer)
		entries = append(folders, slices.DeleteFunc(entries, func(entry string) bool { return !isFile(entry) })...)[:maxListed]
	}
	return strings.Join(entries, "\n") + "\n" + footer
}

// collapse turns the sorted names that are more than depth parts long into one entry for each folder.
func collapse(names []string, depth int) []string {
	var entries []string
	for len(names) > 0 {
		entry, count := names[0], 1
		parts := strings.SplitAfterN(entry, "/", depth+1)
		if len(parts) > depth {
			folder := strings.Join(parts[:depth], "")
			for count < len(names) && strings.HasPrefix(names[count], folder) {
				count++
			}
			entry = fmt.Sprintf("%s (%s)", folder, text.Plural(count, "file"))
		}
		entries = append(entries, entry)
		names = names[count:]
	}
	return entries
}

// choose gives the place that a scope names and, sorted, its files. A file that is named outright is chosen even if
// ignored.
func (t searchTools) choose(ctx context.Context, s scope) (top place, names []string, err error) {
	top, err = locate(t.options.Box, s.Path)
	if err != nil {
		return top, nil, err
	}
	switch info, err := top.stat(); {
	case err != nil && strings.Contains(s.Path, "*"):
		return top, nil, fmt.Errorf(`%s does not exist; a pattern goes in "glob"`, top)
	case err != nil:
		return top, nil, t.missing(ctx, top)
	case !info.IsDir():
		return top, []string{top.name}, nil
	case top.scratch:
		return top, nil, fmt.Errorf("%s is not in the repository; name one file in it, or use run_command", top)
	case !doublestar.ValidatePattern(s.Glob):
		return top, nil, fmt.Errorf("%.100q is not a valid glob; write one like *.py or src/**/*.{js,ts}", s.Glob)
	}
	names, err = t.files(ctx)
	if err != nil {
		return top, nil, err
	}
	names, err = inRoot(top, func(root *os.Root, folder string) ([]string, error) {
		return slices.DeleteFunc(names, func(name string) bool {
			if !s.holds(folder, name) {
				return true
			}
			_, err := root.Lstat(name) // git still lists a tracked file that was deleted
			return err != nil
		}), nil
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf(
			"no file matches in %s/. Files that git ignores are left out; to see those, use run_command",
			top,
		)
	}
	return top, names, err
}

// holds reads the glob from the root, from the folder, and as a file's name, since a model may mean any of them.
func (s scope) holds(folder, name string) bool {
	below, inside := strings.CutPrefix(name, folder+"/")
	matches := func(name string) bool { return doublestar.MatchUnvalidated(strings.TrimPrefix(s.Glob, "./"), name) }
	return (inside || folder == ".") && (s.Glob == "" || matches(name) || matches(below) || matches(path.Base(name)))
}

func (k *Kit) files(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	return k.options.Workspace.Files(ctx)
}
