package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// guard refuses a tool's write to the frozen tests, or to a file that only people may change.
func (c *Checkout) guard(path string, before, after []byte) error {
	switch {
	case run.ForPeopleOnly(path):
		if after != nil {
			c.proposed[path] = after
		}
		return errors.New(
			"only people change workflows and Huginn's settings. Go on without it: your proposal is shown to the maintainers",
		)
	case c.run.Frozen(path) && !bytes.Equal(prover.Refreeze(path, before, after), after):
		redo := ""
		if c.run.CanRedoTest() {
			redo = "; if the test itself is wrong, call redo_test"
		}
		return fmt.Errorf(
			"the tests in %s were seen to fail and are frozen. Put further tests in another file%s",
			path,
			redo,
		)
	}
	return nil
}

// WithoutForbidden undoes what commands did to the frozen tests and to people's own files, and says so in commit.
func (c *Checkout) WithoutForbidden(ctx context.Context, whole string, commit *run.Commit) (string, error) {
	mirror := c.repo.Mirror
	changes, err := mirror.Changes(ctx, c.Commit, whole)
	if err != nil {
		return "", err
	}
	now, err := mirror.Tree(whole)
	if err != nil {
		return "", err
	}
	var undone []string
	proposed, refrozen := maps.Clone(c.proposed), map[string][]byte{}
	for _, path := range datadir.PathsOf(changes) {
		if !run.ForPeopleOnly(path) && !c.run.Frozen(path) {
			continue
		}
		before, beforeErr := datadir.ContentOf(c.Tree, path)
		after, afterErr := datadir.ContentOf(now, path)
		allowed := prover.Refreeze(path, before, after)
		switch {
		case run.ForPeopleOnly(path):
			undone = append(undone, path)
			if after != nil {
				proposed[path] = after
			}
		case beforeErr != nil, afterErr != nil, bytes.Equal(allowed, before):
			undone = append(undone, path)
		case !bytes.Equal(allowed, after):
			refrozen[path] = allowed
		}
	}
	delete(proposed, run.PlanFile)
	commit.LeftOut = slices.Compact(
		slices.Sorted(
			slices.Values(
				slices.Concat(undone, slices.Collect(maps.Keys(refrozen)), slices.Collect(maps.Keys(proposed))),
			),
		),
	)
	if len(commit.LeftOut) == 0 {
		return whole, nil
	}
	// A proposal that git cannot store, such as a file in place of a folder, is only named.
	wanted, err := mirror.Edit(ctx, c.Commit, proposed)
	if err == nil {
		diff, _ := mirror.Diff(ctx, c.Commit, wanted)
		commit.Proposal = text.Cut(credential.Mask(diff), role.MaxProse)
	}
	tree, err := mirror.Graft(ctx, whole, c.Commit, undone)
	if err != nil {
		return "", err
	}
	return mirror.Edit(ctx, tree, refrozen)
}
