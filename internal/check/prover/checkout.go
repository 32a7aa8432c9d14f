package prover

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// checkout is a workspace in which one version after another is tested.
type checkout struct {
	workspace *gitops.Workspace
	commit    string
	// dependencies is the commit whose set-up the box has, and date that set-up's time.
	dependencies string
	date         time.Time
	box          *sandbox.Box
	// setupBuilds make what the set-up was seen to build from the project's source.
	setupBuilds []lang.Step
	// built has an entry for each build that has run at the commit, which is nil if it succeeded.
	built map[buildKey]*lang.Failure
	// outputs are the untracked files after the builds. It is nil if the checkout must be built again for the next run.
	outputs []string
}

// buildKey names a build. A script may run the same line more than once, as it does to build, clean and build again.
type buildKey struct {
	dir, line string
	repeat    int
}

func keysOf(steps []lang.Step) (keys []buildKey) {
	seen := map[buildKey]int{}
	for _, step := range steps {
		key := buildKey{dir: step.Dir, line: step.Line}
		keys = append(keys, buildKey{step.Dir, step.Line, seen[key]})
		seen[key]++
	}
	return keys
}

// open cleans a checkout for a version. Versions share one, so that each build starts from the last. What outlasts the
// proof comes from another, in which none of the change's code has run.
func (l *lab) open(ctx context.Context, v version) (*checkout, error) {
	name, dependencies := cmp.Or(v.folder, workFolder), cmp.Or(v.dependencies, v.commit)
	c := l.checkouts[name]
	if c != nil && c.commit == v.commit && c.dependencies == dependencies && c.date.Equal(v.date) && c.outputs != nil {
		return c, c.keepOnlyOutputs(ctx)
	}
	if c == nil {
		workspace, err := l.Mirror.Checkout(ctx, filepath.Join(l.Dir, name), v.commit)
		if err != nil {
			return nil, err
		}
		c = &checkout{workspace: workspace}
		l.checkouts[name] = c
	} else {
		err := c.clean(ctx, v.commit)
		if err != nil {
			return nil, err
		}
	}
	*c = checkout{workspace: c.workspace, commit: v.commit, dependencies: dependencies, date: v.date}
	c.built = map[buildKey]*lang.Failure{}
	p := l.Prover
	if !v.date.IsZero() {
		p = l.Dated(v.date)
	}
	var err error
	c.box, err = p.Open(ctx, c.workspace, dependencies, v.untouched && l.sharesCache(ctx))
	if err == nil && p.Setup != nil {
		c.setupBuilds, err = p.Setup.Builds(ctx, dependencies)
	}
	return c, err
}

func (l *lab) sharesCache(ctx context.Context) bool {
	return l.Setup != nil && l.Setup.Shares(ctx, l.base)
}

func (c *checkout) clean(ctx context.Context, commit string) error {
	if c.box != nil {
		err := c.box.Forget()
		if err != nil {
			return err
		}
	}
	return c.workspace.Scrub(ctx, commit)
}

// keepOnlyOutputs undoes what tests did, and spares the next run at the same commit its build.
func (c *checkout) keepOnlyOutputs(ctx context.Context) error {
	untracked, err := c.workspace.Untracked(ctx)
	if err != nil {
		return err
	}
	tree, err := os.OpenRoot(c.workspace.Dir())
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, file := range untracked {
		_, isOutput := slices.BinarySearch(c.outputs, file)
		if !isOutput {
			_ = tree.RemoveAll(file) // Reset tries harder
		}
	}
	return errors.Join(c.workspace.Exclude(c.outputs), c.workspace.Reset(ctx, c.commit))
}

// buildsOf lists all that must run before a suite.
func (c *checkout) buildsOf(suite lang.Suite) []lang.Step {
	return slices.Concat(c.setupBuilds, suite.Build)
}

// build runs those of the steps that have not run at this commit. One that fails does not stop the others.
func (c *checkout) build(ctx context.Context, steps []lang.Step, timeout time.Duration, progress func(string)) error {
	before := len(c.built)
	for i, key := range keysOf(steps) {
		step := steps[i]
		_, done := c.built[key]
		if done {
			continue
		}
		progress("build: " + lang.FromRoot(step.Dir, step.Line))
		failure, err := testrun.Step(ctx, c.box, step, timeout)
		if err != nil {
			return err
		}
		c.built[key] = failure
	}
	if len(c.built) == before {
		return nil
	}
	return c.keepOutputs(ctx)
}

// keepOutputs has the files that builds and checks have made last as long as the commit is checked out.
func (c *checkout) keepOutputs(ctx context.Context) error {
	changes, err := c.workspace.Changes(ctx)
	if err != nil {
		return err
	}
	c.outputs = nil
	// Cleaning would undo a build that rewrites tracked files.
	if !slices.ContainsFunc(changes, func(change gitops.Change) bool { return change.Kind != gitops.Added }) {
		untracked, err := c.workspace.Untracked(ctx)
		c.outputs = lang.Distinct(append([]string{}, untracked...))
		return err
	}
	return nil
}

// failedBuilds are those that a suite needs.
func (c *checkout) failedBuilds(suite lang.Suite) (failed []lang.Failure) {
	for _, key := range keysOf(c.buildsOf(suite)) {
		failure := c.built[key]
		if failure != nil && !slices.Contains(failed, *failure) {
			failed = append(failed, *failure)
		}
	}
	return failed
}
