package probe

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// Reproduce runs the test of a finding, three times with the change and without. The repro's commit is the head with the
// test. It refuses a test that shows no wrong behaviour, and gives nil if there was no time to tell.
func (r *Runner) Reproduce(ctx context.Context, repro proof.Repro) (*review.Evidence, error) {
	timeout := r.run.Settings.Proof.TestTimeout
	experiment := prover.Experiment{Commit: repro.Commit, Files: repro.Files, Tests: repro.Tests, Timeout: timeout}
	var atBase, atHead prover.Observation
	err := r.within(ctx, 3*timeout, func(ctx context.Context, comparer *prover.Comparer) (err error) {
		atHead, err = repeated(ctx, comparer.AtHead, experiment, lang.Failed)
		if err != nil || atHead.Status != lang.Failed {
			return err
		}
		atBase, err = repeated(ctx, comparer.AtBase, experiment, lang.Passed)
		return err
	})
	switch {
	case errors.Is(err, errOutOfTime):
		return nil, nil
	case err != nil:
		return nil, err
	case atHead.Status != lang.Failed:
		return nil, agent.Refuse("That test shows no wrong behaviour. With the change: %s", describe(atHead))
	}
	evidence := &review.Evidence{Path: repro.Files[0], Failure: atHead.Output, AtBase: review.NotRun}
	switch atBase.Status {
	case lang.Passed:
		evidence.AtBase = review.Passes
	case lang.Failed:
		evidence.AtBase = review.Fails
	}
	evidence.Test, err = r.added(repro.Commit, evidence.Path)
	if err != nil {
		return nil, err
	}
	evidence.Repro, err = r.repo.PortableTest(ctx, r.run.Work.Head, repro)
	return evidence, err
}

type observer func(context.Context, prover.Experiment) (prover.Observation, error)

// repeated gives the first result that lacks the wanted status, or else the last. A flaky test shows nothing.
func repeated(ctx context.Context, observe observer, e prover.Experiment, wanted lang.Status) (prover.Observation, error) {
	const times = 3
	for done := 1; ; done++ {
		seen, err := observe(ctx, e)
		if err != nil || seen.Status != wanted || done == times {
			return seen, err
		}
	}
}

// added is what a draft adds to one of the head's files.
func (r *Runner) added(draft, name string) (string, error) {
	head, headErr := r.repo.Mirror.Tree(r.run.Work.Head)
	tree, draftErr := r.repo.Mirror.Tree(draft)
	err := errors.Join(headErr, draftErr)
	if err != nil {
		return "", err
	}
	before, _ := head.ReadFile(name)
	after, _ := tree.ReadFile(name)
	var parts []string
	for _, hunk := range shape.Hunks(before, after) {
		parts = append(parts, hunk.New)
	}
	return text.Cut(strings.Join(parts, "…\n"), role.MaxProse), nil
}

// maxRechecks bounds the tests of earlier findings that one review runs again.
const maxRechecks = 10

// Recheck runs the tests of earlier findings on the head. It gives each one's status by the finding's ID. That is
// empty for a test that cannot be run, or for which there was no time.
func (r *Runner) Recheck(ctx context.Context, findings []review.Finding) (map[string]lang.Status, error) {
	statuses := map[string]lang.Status{}
	findings = slices.DeleteFunc(slices.Clone(findings), func(f review.Finding) bool {
		return f.Check != "" || f.Evidence == nil || f.Evidence.Repro == nil
	})
	limit := r.run.Settings.Review.CheckTime
	if len(findings) == 0 || limit == 0 {
		return statuses, nil
	}
	for _, finding := range findings {
		statuses[finding.ID] = ""
	}
	err := r.within(ctx, limit, func(ctx context.Context, comparer *prover.Comparer) error {
		for _, finding := range findings[:min(len(findings), maxRechecks)] {
			seen, err := r.rerun(ctx, comparer, *finding.Evidence)
			if err != nil {
				return err
			}
			statuses[finding.ID] = seen.Status
		}
		return nil
	})
	if errors.Is(err, errOutOfTime) {
		err = nil
	}
	return statuses, err
}

func (r *Runner) rerun(ctx context.Context, comparer *prover.Comparer, e review.Evidence) (prover.Observation, error) {
	commit, err := r.placeAgain(ctx, e)
	if errors.Is(err, gitops.ErrBadPatch) {
		return prover.Observation{}, nil
	} else if err != nil {
		return prover.Observation{}, err
	}
	timeout := r.run.Settings.Proof.TestTimeout
	experiment := prover.Experiment{Commit: commit, Files: e.Repro.Files, Tests: e.Repro.Names, Timeout: timeout}
	return comparer.AtHead(ctx, experiment)
}

// placeAgain gives the head with a finding's test. The author may have taken that in, or written another of its name,
// which must not stand for it.
func (r *Runner) placeAgain(ctx context.Context, e review.Evidence) (commit string, err error) {
	head := r.run.Work.Head
	repro, err := r.repo.PlaceTest(ctx, head, *e.Repro)
	if !errors.Is(err, gitops.ErrBadPatch) {
		return repro.Commit, err
	}
	tree, err := r.repo.Mirror.Tree(head)
	if err != nil {
		return "", err
	}
	content, _ := tree.ReadFile(e.Path)
	if strings.Contains(string(content), e.Test) {
		return head, nil
	}
	withoutTheirs, err := r.repo.Mirror.Graft(ctx, head, r.run.ChangeBase(), e.Repro.Files)
	if err != nil {
		return "", err
	}
	withTest, err := r.repo.Mirror.Apply(ctx, withoutTheirs, e.Repro.Patch)
	if err != nil {
		return "", err
	}
	return r.repo.Draft(ctx, withTest, head)
}
