package helper

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/branch"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// TryCandidates has several candidates each do the task, chooses one, and puts its commits on the branch.
func (s *Supervisor) TryCandidates(ctx context.Context) error {
	candidates, err := s.supervise(ctx, run.Candidates, func() (run.Spawned, error) {
		spawned, count := run.Spawned{Head: s.run.Work.Base, Afresh: true}, s.run.CandidatesWanted()
		for i := range count {
			spawned.Children = append(spawned.Children, run.Child{
				Name: fmt.Sprint("candidate", s.run.Children+i+1),
				Loop: s.run.Loop.ForCandidate(),
				Hint: fmt.Sprintf(
					"You are candidate %d of %d, each working alone. %s",
					i+1,
					count,
					angles[i%len(angles)],
				),
			})
		}
		return spawned, nil
	})
	if err != nil {
		return err
	}
	if s.run.Entry.Result == nil {
		choice, err := s.compare(ctx, candidates)
		if err != nil || choice.Winner == 0 {
			return err
		}
		err = s.run.Add(ctx, run.Chose{Choice: choice})
		if err != nil {
			return err
		}
	}
	return s.adopt(ctx, candidates[s.run.Work.Choice.Winner-1].Work)
}

// angles keep candidates apart even where the model would give the same reply to the same prompt.
var angles = []string{
	"Start from what the report describes.",
	"Start from the callers, and from the inputs that the report does not mention.",
	"Start from the documentation and the existing tests, and what they promise.",
	"Doubt the first explanation that comes to mind, and look for a second.",
}

// compare runs each candidate against the tests of all. Without a winner, none is better than what the branch has.
func (s *Supervisor) compare(ctx context.Context, candidates []*run.Run) (choice run.Choice, err error) {
	var eligible []int
	// Once one has seen a test fail, words alone are no fix.
	reproduced := slices.ContainsFunc(candidates, func(c *run.Run) bool { return c.Work.Red != nil })
	for i, candidate := range candidates {
		work := candidate.Work
		result := run.Candidate{Proven: work.Holds(), Outcome: string(candidate.Conclusion.Cause)}
		current := work.CurrentProof()
		if current != nil {
			result.Outcome = current.Verdict.Words()
			result.Proven = result.Proven && (current.Fixes() || !reproduced)
		}
		if len(work.Commits) > 0 {
			result.Passes, result.Lines, err = s.measure(ctx, work, candidates)
			if err != nil {
				return choice, err
			}
		}
		choice.Candidates = append(choice.Candidates, result)
		if result.Proven || len(work.Commits) > 0 && len(s.run.Work.Commits) == 0 {
			eligible = append(eligible, i)
		}
	}
	choice.Winner, choice.Reason = choose(choice.Candidates, eligible)
	return choice, nil
}

func (s *Supervisor) measure(
	ctx context.Context,
	work run.Work,
	candidates []*run.Run,
) (passes []int, lines int, err error) {
	for i, other := range candidates {
		if other.Work.Red == nil {
			continue
		}
		tests := other.Work.Red.Repro
		tests.Base = work.Head
		trial, err := s.repo.Prover().Try(ctx, tests)
		if err != nil {
			return nil, 0, err
		} else if len(trial.Green) == len(tests.Tests) {
			passes = append(passes, i+1)
		}
	}
	from := work.Base
	if work.Red != nil { // a thorough test is no reason to lose
		from = work.Red.Commit
	}
	lines, err = s.repo.Mirror.LinesChanged(ctx, from, work.Head)
	return passes, lines, err
}

// choose sizes the groups, and prefers a proof, then the larger group, then the smaller diff.
func choose(all []run.Candidate, eligible []int) (winner int, reason string) {
	for _, i := range eligible {
		for _, j := range eligible {
			if all[i].Proven == all[j].Proven && slices.Equal(all[i].Passes, all[j].Passes) {
				all[i].Group++
			}
		}
	}
	rank := func(c run.Candidate) int {
		switch {
		case c.Proven:
			return 0
		case c.Lines > 0:
			return 1
		}
		return 2 // it changed nothing but its test, so it has the smallest diff, and is no fix
	}
	slices.SortStableFunc(eligible, func(i, j int) int {
		a, b := all[i], all[j]
		return cmp.Or(rank(a)-rank(b), b.Group-a.Group, a.Lines-b.Lines)
	})
	if len(eligible) == 0 {
		return 0, ""
	}
	best, next := all[eligible[0]], run.Candidate{}
	if len(eligible) > 1 {
		next = all[eligible[1]]
	}
	// A proof also holds for prose and for a harmless change, which must not be called proven.
	among := "None is proven. It"
	if best.Proven {
		among = "Of those whose proof holds, it"
	}
	rivals := slices.ContainsFunc(
		eligible,
		func(i int) bool { return all[i].Proven == best.Proven && all[i].Group < best.Group },
	)
	switch {
	case best.Proven && !next.Proven:
		reason = "It is the only one whose proof holds."
	case next.Lines == 0:
		reason = among + " got furthest."
	case best.Group == next.Group && best.Lines == next.Lines:
		reason = among + " is the first of several that tie."
	case rivals:
		reason = among + " has the smallest diff in the largest group with the same test results."
	default:
		reason = among + " has the smallest diff."
	}
	return eligible[0] + 1, reason
}

// adopt lands the winner's commits one by one. One that is on the branch already changes nothing, and is passed over.
func (s *Supervisor) adopt(ctx context.Context, won run.Work) error {
	for _, commit := range won.Commits[s.run.Entry.Commits:] {
		if s.run.Shared { // a whole tree would undo what they did
			return run.Setback{
				Cause:  run.Overtaken,
				Reason: "Someone has pushed to " + s.run.Work.Branch + " while the chosen candidate was being put there.",
			}
		}
		// The run may have moved to a later base since the candidate began, and must not undo that.
		tree, conflicts, err := s.repo.Mirror.Merge(ctx, commit.ID, s.run.Work.Base)
		if err != nil {
			return err
		}
		if len(conflicts) > 0 {
			reason := "The chosen candidate conflicts with what " + s.run.Work.BaseBranch + " has gained meanwhile."
			return run.Setback{Cause: run.Overtaken, Reason: reason}
		}
		kind := branch.ChangeKind(s.run.Run)
		if won.Red != nil && commit.ID == won.Red.Commit {
			kind = branch.TestKind
		}
		if s.run.Entry.Commits == 0 && len(s.run.Work.Commits) > 0 {
			commit.Subject = text.Line("Start over. "+commit.Subject, branch.MaxSubject)
		}
		err = s.branch.Land(ctx, tree, kind, commit)
		if err != nil {
			return err
		}
	}
	return nil
}
