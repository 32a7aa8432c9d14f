package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/huginn-bot/huginn/agent"
)

func (k *Kit) deleteFile() agent.Tool {
	type arguments struct {
		Path string `json:"path"`
	}
	return newTool("delete_file", "Delete one file.", func(ctx context.Context, a arguments) (string, error) {
		file, _, err := k.release(ctx, a.Path)
		if err != nil {
			return "", err
		}
		err = file.remove()
		if err != nil {
			return "", err
		}
		k.markWritten(file)
		return fmt.Sprintf("Deleted %s.", file), nil
	})
}

func (k *Kit) renameFile() agent.Tool {
	type arguments struct {
		Path string `json:"path"`
		To   string `json:"to" jsonschema:"The new path, with the file's name. It must not exist yet."`
	}
	return newTool(
		"rename_file",
		"Rename or move one file. Folders are made as needed.",
		func(ctx context.Context, a arguments) (string, error) {
			err := checkFileName(a.To)
			if err != nil {
				return "", err
			}
			from, content, err := k.release(ctx, a.Path)
			if err != nil {
				return "", err
			}
			to, err := locateEntry(k.options.Box, a.To)
			switch {
			case err != nil:
				return "", err
			case to.exists():
				return "", fmt.Errorf(
					"%s already exists; give a path that is free, with the file's name, or delete it first",
					to,
				)
			case to.scratch != from.scratch:
				return "", errors.New("a file cannot be moved into or out of the repository; use write_file")
			}
			err = k.guard(to, nil, content)
			if err != nil {
				return "", err
			}
			err = from.move(to)
			if err != nil {
				return "", err
			}
			from.prune()
			k.markWritten(from)
			k.markWritten(to)
			k.ledger.Rename(from.String(), to.String())
			return fmt.Sprintf("Renamed %s to %s.\n%s", from, to, k.ignoredWarning(ctx, to)), nil
		},
	)
}

// release finds a file that may leave its path, and its content. A link's content is its target, as in git.
func (k *Kit) release(ctx context.Context, given string) (place, []byte, error) {
	file, err := locateEntry(k.options.Box, given)
	if err != nil {
		return place{}, nil, err
	}
	content, err := file.read()
	target, linkErr := inRoot(file, (*os.Root).Readlink)
	if linkErr == nil {
		content = []byte(target)
	} else if errors.Is(err, fs.ErrNotExist) {
		return place{}, nil, k.missing(ctx, file)
	} else if err != nil {
		return place{}, nil, err
	}
	return file, content, k.guard(file, content, nil)
}
