package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// ErrBadPatch means that a patch is malformed, or was made for other files.
var ErrBadPatch = errors.New("the patch does not apply")

// Patch is a diff that loses nothing: Apply makes the same tree of it. It is valid UTF-8, whatever the files hold.
func (m *Mirror) Patch(ctx context.Context, from, to string) (string, error) {
	git, args := m.git(), []string{
		"diff-tree",
		"-r",
		"--patch",
		"--binary",
		"--no-renames",
		"--end-of-options",
		from,
		to,
	}
	patch, err := git.run(ctx, args...)
	if err != nil || utf8.ValidString(patch) && !strings.Contains(patch, "\x00") {
		return patch, err
	}
	// Git writes binary files in ASCII, and only a file of attributes can tell it that all are such.
	attributes, err := os.CreateTemp(m.dir, "attributes-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(attributes.Name()) }()
	_, err = attributes.WriteString("* binary\n")
	err = errors.Join(err, attributes.Close())
	if err != nil {
		return "", err
	}
	return git.run(
		ctx,
		append([]string{"-c", "core.attributesFile=" + attributes.Name(), "-c", "core.quotePath=true"}, args...)...)
}

// Apply returns the tree of onto with a patch applied, which may be empty.
func (m *Mirror) Apply(ctx context.Context, onto, patch string) (string, error) {
	return writeTree(ctx, m.git(), onto, func(git command) error {
		git.stdin = patch
		if strings.TrimSpace(patch) == "" {
			return nil
		} else if !strings.HasSuffix(patch, "\n") {
			git.stdin += "\n"
		}
		_, err := git.run(ctx, "apply", "--cached", "--whitespace=nowarn")
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("%w: %w", ErrBadPatch, err)
		}
		return err
	})
}

// Logged is a commit that has been made.
type Logged struct {
	ID string
	Commit
}

// Log lists the newest commits in tip's history, merges aside.
func (m *Mirror) Log(ctx context.Context, tip string, limit int) ([]Logged, error) {
	const format, width = "--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%ct%x00%B", 7
	fields, err := m.git().
		fields(ctx, "log", "-z", "--no-merges", "--max-count="+strconv.Itoa(limit), format, "--end-of-options", tip, "--")
	var log []Logged
	for f := fields; len(f) >= width; f = f[width:] {
		seconds, _ := strconv.ParseInt(f[5], 10, 64) // a broken date is none
		log = append(
			log,
			Logged{
				f[0],
				Commit{
					Tree:    f[1],
					Parent:  f[2],
					Author:  Author{f[3], f[4]},
					Time:    time.Unix(seconds, 0).UTC(),
					Message: f[6],
				},
			},
		)
	}
	return log, err
}
