package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/code/anchor"
	"github.com/huginn-bot/huginn/internal/text"
)

// target is the arguments that all three ways of writing share.
type target struct {
	Path   string `json:"path"`
	Insist bool   `json:"insist,omitempty" jsonschema:"Only if a refusal says so."`
}

func (k *Kit) writeFile() agent.Tool {
	type arguments struct {
		target
		Content string `json:"content" jsonschema:"The whole file, without anchors."`
	}
	return newTool("write_file", "Create a file, or replace all of one. Folders are made as needed. "+
		"To change part of a file use edit_file or replace_text. Put throwaway scripts under "+k.scratch+".",
		func(ctx context.Context, a arguments) (string, error) {
			err := checkFileName(a.Path)
			if err != nil {
				return "", err
			}
			file, err := locate(k.options.Box, a.Path)
			if err != nil {
				return "", err
			}
			before, err := file.read()
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return "", err
			}
			err = k.ledger.CheckText(a.Content, before)
			if err != nil {
				return "", err
			}
			after := []byte(a.Content)
			if !isBinary(before) {
				after = anchor.Conform(before, a.Content)
			}
			warning, err := k.save(ctx, file, before, after, a.Insist)
			if err != nil {
				return "", err
			}
			size := text.Plural(k.ledger.Open(file.String(), after).Len(), "line")
			switch {
			case before == nil:
				return fmt.Sprintf("Created %s (%s).\n%s%s", file, size, warning, k.ignoredWarning(ctx, file)), nil
			case string(after) != a.Content:
				warning += "Its line endings, byte order mark and final newline stay as they were. To change those, delete the file first.\n"
			}
			return fmt.Sprintf("Wrote %s (%s).\n%s", file, size, warning), nil
		})
}

func (k *Kit) replaceText() agent.Tool {
	type arguments struct {
		target
		Old string `json:"old" jsonschema:"Text that occurs exactly once in the file, with its indentation and without anchors."`
		New string `json:"new" jsonschema:"What takes its place."`
	}
	return newTool(
		"replace_text",
		"Replace one exact piece of text in a file.",
		func(ctx context.Context, a arguments) (string, error) {
			return k.edit(
				ctx,
				a.target,
				func(file *anchor.File) (*anchor.Change, error) { return file.ReplaceText(a.Old, a.New) },
			)
		},
	)
}

// anchorText also takes a bare number, so that the refusal can show the anchors at that line.
type anchorText string

func (a *anchorText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(a)) != nil {
		*a = anchorText(data)
	}
	return nil
}

func (k *Kit) editFile() agent.Tool {
	type edit struct {
		Op   anchor.Op  `json:"op" jsonschema:"replace, delete, before (insert above from) or after (insert below from)."`
		From anchorText `json:"from" jsonschema:"A line's anchor, such as 42kx."`
		To   anchorText `json:"to,omitempty" jsonschema:"The last line's anchor, to replace or delete several lines."`
		Text *string    `json:"text,omitempty" jsonschema:"The new lines: whole, indented, without anchors or unchanged neighbours. Not for delete."`
	}
	type arguments struct {
		target
		Edits []edit `json:"edits"`
	}
	return newTool(
		"edit_file",
		"Change lines of a file by the anchors that a tool has shown you. All edits are made or none, and they must not overlap. "+
			"Anchors of unchanged lines stay valid after an edit, so you need not read again. "+
			`Example: {"path":"fee.py","edits":[{"op":"replace","from":"42kx","to":"43ro","text":"    return n // 20"}]}`,
		func(ctx context.Context, a arguments) (string, error) {
			edits := make([]anchor.Edit, len(a.Edits))
			for i, e := range a.Edits {
				edits[i] = anchor.Edit{Op: e.Op, From: string(e.From), To: string(e.To), Text: e.Text}
			}
			return k.edit(ctx, a.target, func(file *anchor.File) (*anchor.Change, error) { return file.Edit(edits) })
		},
	)
}

func (k *Kit) edit(ctx context.Context, t target, plan func(*anchor.File) (*anchor.Change, error)) (string, error) {
	file, before, err := k.load(ctx, t.Path)
	if err != nil {
		return "", err
	}
	change, err := plan(k.ledger.Open(file.String(), before))
	if err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	if bytes.Equal(change.After, before) {
		return "", errors.New("the new text is the same as the old, so nothing was changed")
	}
	warning, err := k.save(ctx, file, before, change.After, t.Insist)
	if err != nil {
		return "", err
	}
	return "Edited. " + change.Commit() + warning, nil
}

// save writes a file's next version if every check lets it, and returns what they had to remark.
func (k *Kit) save(ctx context.Context, file place, before, after []byte, insist bool) (warning string, err error) {
	warning, err = k.check(ctx, file, before, after)
	doubted := errors.As(err, new(doubt))
	switch {
	case doubted && !insist:
		return "", fmt.Errorf( //nolint:staticcheck // sentences for the model
			`%w If you are sure that it is right as it is, repeat the call with "insist": true.`,
			err,
		)
	case err != nil && !doubted:
		return "", err
	}
	err = file.write(after)
	if err != nil {
		return "", err
	}
	k.markWritten(file)
	return warning, nil
}

// check puts a file's next version through all that may refuse it.
func (k *Kit) check(ctx context.Context, file place, before, after []byte) (warning string, err error) {
	if len(after) > maxFileBytes {
		return "", fmt.Errorf("the file would be over %d MB; make it with run_command", maxFileBytes>>20)
	}
	err = k.guard(file, before, after)
	if err != nil {
		return "", err
	}
	if !isBinary(before) {
		err := anchor.CheckStandIns(before, after)
		if err != nil {
			return "", err
		}
	}
	return checkSyntax(ctx, k.options.Box, file, before, after)
}

func (k *Kit) guard(file place, before, after []byte) error {
	if k.options.Guard == nil || file.scratch {
		return nil
	}
	return k.options.Guard(file.name, before, after)
}

// ignoredWarning speaks up for a new file that git does not see.
func (k *Kit) ignoredWarning(ctx context.Context, file place) string {
	if file.scratch {
		return ""
	}
	files, err := k.files(ctx)
	if err != nil || slices.Contains(files, file.name) {
		return ""
	} else if k.options.Uncommitted {
		return "Warning: git ignores this path, so the file stays in your copy, and the person does not get it.\n"
	}
	return "Warning: git ignores this path, so the file will not be committed. If it belongs to the change, put it elsewhere.\n"
}
