package datadir

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox/proxy"
	"github.com/huginn-bot/huginn/internal/text"
)

// extras leaves most of a workspace's room for its build.
func (s *Dir) extras(remote gitops.Remote) gitops.Extras {
	return gitops.Extras{
		Remote:    remote,
		TimeLimit: 10 * time.Minute,
		MaxBytes:  int64(s.machine.Settings.DiskMB) << 20 / 10,
	}
}

// otherRemotes gives the submodules that the operator allows, as gitops.Extras asks for them.
func otherRemotes(access setup.Access) func(context.Context, string) (*gitops.Remote, error) {
	return func(ctx context.Context, name string) (*gitops.Remote, error) {
		other, err := access.Remote(ctx, name)
		if errors.Is(err, proxy.ErrNotAllowed) {
			return nil, nil
		}
		return &other, err
	}
}

// Unfetched fetches a commit's LFS objects and submodules. It says which of them its checkouts lack, and why.
func (s *Repo) Unfetched(ctx context.Context, commit string) (notes []string, err error) {
	const maxNotes, maxPart = 10, 300
	gaps, err := s.Mirror.Gaps(ctx, commit)
	if err != nil {
		return nil, fmt.Errorf("fetch LFS objects and submodules: %w", err)
	}
	for len(gaps) > 0 && len(notes) < maxNotes {
		var paths []string
		first := gaps[0]
		gaps = slices.DeleteFunc(slices.Clone(gaps), func(gap gitops.Gap) bool {
			alike := gap.Submodule == first.Submodule && gap.Reason == first.Reason
			if alike {
				paths = append(paths, gap.Path)
			}
			return alike
		})
		what := "These files are only Git LFS pointers"
		if first.Submodule {
			what = "These submodules are empty"
		}
		notes = append(
			notes,
			fmt.Sprintf(
				"%s: %s (%s).",
				what,
				text.Line(strings.Join(paths, ", "), maxPart),
				text.Line(first.Reason, maxPart),
			),
		)
	}
	return notes, nil
}
