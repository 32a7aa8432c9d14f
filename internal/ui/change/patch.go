package change

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
)

// ErrIncomplete means that no patch which applies can be made of what this machine has.
var ErrIncomplete = errors.New("the journal's copy of the change is cut, or lacks a binary file")

// cutMark is what text.Cut leaves in a diff. No line of a whole one starts like that.
var cutMark = regexp.MustCompile(`(?m)^\[… .* left out …\]$`)

// Patch gives the change's Files for `git apply`, binary ones too. A text file that holds one of the masker's secrets
// is never encoded, so that the secret can still be masked.
func (c Change) Patch(ctx context.Context, masker *text.Masker) (string, error) {
	var patch strings.Builder
	fromGit := map[string]bool{}
	for _, file := range c.Files {
		switch {
		case c.Mirror != nil && !masker.Holds(file.Patch):
			fromGit[file.Path], fromGit[file.OldPath] = true, true
		case file.Binary || cutMark.MatchString(file.Patch):
			return "", ErrIncomplete
		default:
			patch.WriteString(file.Patch)
		}
	}
	if len(fromGit) == 0 {
		return patch.String(), nil
	}
	whole, err := c.Mirror.Patch(ctx, c.From, c.Tree)
	for _, file := range parseDiff(whole) {
		if fromGit[file.Path] {
			patch.WriteString(file.Patch)
		}
	}
	return patch.String(), err
}
