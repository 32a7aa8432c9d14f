package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

// pageLines is how many lines are read when no end is given.
const pageLines = 400

// lineNumber also takes "42" and "42kx", which models send as readily as 42.
type lineNumber int

func (n *lineNumber) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	number, err := strconv.ParseInt(
		strings.TrimRight(strings.Trim(string(data), `"`), "abcdefghijklmnopqrstuvwxyz"),
		10,
		32,
	)
	if err != nil {
		return fmt.Errorf("%.20s is not a line number", data)
	}
	*n = lineNumber(number)
	return nil
}

func (k *Kit) readFile() agent.Tool {
	type arguments struct {
		Path   string     `json:"path" jsonschema:"Relative to the repository's root."`
		From   lineNumber `json:"from,omitempty" jsonschema:"First line number."`
		To     lineNumber `json:"to,omitempty" jsonschema:"Last line number. Default: 400 lines on."`
		Symbol string     `json:"symbol,omitempty" jsonschema:"Read only this definition, e.g. Parser.next."`
	}
	return newTool(
		"read_file",
		"Read a text file. Each line is shown as 42kx|text, where 42kx is the line's anchor for edit_file and not part of the file.",
		func(ctx context.Context, a arguments) (string, error) {
			file, content, err := k.view(ctx, a.Path)
			if err != nil {
				return "", err
			}
			opened, from := k.ledger.Open(file.String(), content), max(int(a.From), 1)
			to := cmp.Or(max(int(a.To), 0), from+pageLines-1)
			page := func(from, to, end int) string {
				shown, last := opened.Show(from, to)
				k.noteRead(file, content, opened, from, last)
				if last < end {
					shown += fmt.Sprintf("To read on, call read_file with from=%d.\n", last+1)
				}
				return shown
			}
			switch {
			case strings.TrimSpace(a.Symbol) != "":
				return outlineOf(file, content, opened).read(a.Symbol, from, page)
			case from > max(opened.Len(), 1):
				return "", fmt.Errorf("%s ends at line %d", file, opened.Len())
			case to < from:
				return "", fmt.Errorf(`"to" (%d) is before "from" (%d); both are line numbers`, to, from)
			case a.From == 0 && a.To == 0 && opened.Len() > pageLines:
				o := outlineOf(file, content, opened)
				if len(o.definitions) > 1 {
					return o.summary(), nil
				}
			}
			return page(from, to, min(cmp.Or(max(int(a.To), 0), opened.Len()), opened.Len())), nil
		},
	)
}

// pager shows lines, and says how to go on if they stop short of the end that is wanted.
type pager func(from, to, end int) string

// load reads a text file that must exist, in order to change it.
func (k *Kit) load(ctx context.Context, given string) (place, []byte, error) {
	file, content, err := k.loadBytes(ctx, given)
	if err == nil && isBinary(content) {
		err = fmt.Errorf(
			"%s is not text that this tool can work on (%d bytes, binary or UTF-16); use run_command",
			file,
			len(content),
		)
	}
	return file, content, err
}

// view is load for a file that is only shown, and may therefore be in UTF-16.
func (k *Kit) view(ctx context.Context, given string) (place, []byte, error) {
	file, content, err := k.loadBytes(ctx, given)
	shown := readable(content)
	if err == nil && isBinary(shown) {
		err = fmt.Errorf("%s is not text (%d bytes); use run_command", file, len(content))
	}
	return file, shown, err
}

// readable decodes UTF-16, and leaves any other content as it is.
func readable(content []byte) []byte {
	if !isBinary(content) {
		return content
	}
	return []byte(text.Unmarked(string(content)))
}

func (k *Kit) loadBytes(ctx context.Context, given string) (place, []byte, error) {
	file, err := locate(k.options.Box, given)
	if err != nil {
		return place{}, nil, err
	}
	content, err := file.read()
	if errors.Is(err, fs.ErrNotExist) {
		err = k.missing(ctx, file)
	}
	return file, content, err
}

// missing points to files of the same name, since it is mostly the folder that a model gets wrong.
func (k *Kit) missing(ctx context.Context, file place) error {
	const maxNamed = 5
	files, _ := k.files(ctx) // only for a hint
	var namesakes []string
	for _, name := range files {
		if name != file.name && strings.EqualFold(path.Base(name), path.Base(file.name)) {
			namesakes = append(namesakes, name)
		}
	}
	if len(namesakes) == 0 {
		return fmt.Errorf("%s does not exist; find the right path with list_files or search", file)
	}
	return fmt.Errorf("%s does not exist. Did you mean %s?", file, enumerate(namesakes, maxNamed))
}

// enumerate names the first few of a list.
func enumerate(items []string, limit int) string {
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	return strings.Join(items, ", ")
}
