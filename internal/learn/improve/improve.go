// Package improve turns a scorecard into candidate tunings, and lets a benchmark decide whether one is promoted.
//
// A candidate is a run.Tuning and nothing else, so it has no way to reach the proof, the sandbox or the grader.
package improve

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/bench"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/text"
)

// Scorer adds up past runs.
type Scorer interface {
	Scorecard(ctx context.Context, filter score.Filter) (score.Card, error)
}

// Promoter keeps promotions.
type Promoter interface {
	InForce(ctx context.Context, repo, model string) (Promotion, error)
	Promote(ctx context.Context, p Promotion, over string) error
}

// Round is one look at how a model does in a repository, and what came of it.
type Round struct {
	Repo  string `json:"repo"`
	Model string `json:"model"`
	// Runs counts the loop's runs under the promotion in force, or all of them if there is none.
	Runs       int       `json:"runs"`
	InForce    Promotion `json:"in_force,omitzero"`
	Candidates []Ruling  `json:"candidates"`
	// Promoted is the id of the promotion that the round has made, if any.
	Promoted string `json:"promoted,omitempty"`

	promoter Promoter
	setup    bench.Setup
	judged   bool
}

// Begin reads the scorecard, and proposes candidates.
func Begin(
	ctx context.Context,
	scores Scorer,
	promoter Promoter,
	repo string,
	setup bench.Setup,
) (r *Round, err error) {
	if setup.Loop.Prover() == "" {
		return nil, fmt.Errorf(
			`the loop %s runs no proof, so it could not show a false "proven"; use one such as fix`,
			setup.Loop.Name,
		)
	}
	r = &Round{Repo: repo, Model: setup.Model, Candidates: []Ruling{}, promoter: promoter, setup: setup}
	r.InForce, err = promoter.InForce(ctx, repo, r.Model)
	if err != nil {
		return nil, fmt.Errorf("read the promotions: %w", err)
	}
	card, err := scores.Scorecard(
		ctx,
		score.Filter{Repos: []string{repo}, Model: r.Model, Loop: setup.Loop.Name, Since: r.InForce.At},
	)
	if err != nil {
		return nil, fmt.Errorf("read the scorecard: %w", err)
	}
	r.Runs = card.Runs
	r.setup.Tuning = r.InForce.Candidate.Tuning
	for _, candidate := range propose(card.Figures, r.setup) {
		r.Candidates = append(r.Candidates, Ruling{Candidate: candidate})
	}
	return r, nil
}

// Judge runs the tasks under the baseline and each candidate, and promotes the winner if there is one.
// Results are kept below dir by their set-up, so a winner's serve as the next round's baseline.
func (r *Round) Judge(ctx context.Context, b *bench.Bench, dir string, tasks []bench.Task) error {
	measure := func(ctx context.Context, name string, tuning run.Tuning, tasks []bench.Task) ([]bench.Result, error) {
		setup := r.setup
		setup.Tuning = tuning
		folder := filepath.Join(dir, bench.Digest(setup))
		b.Say("Measuring %s on %s, in %s", name, text.Plural(len(tasks), "task"), folder)
		return b.Run(ctx, folder, setup, tasks)
	}
	winner, err := try(ctx, measure, r.setup.Tuning, r.Candidates, tasks)
	r.judged = true
	if err != nil || winner == nil {
		return err
	}
	promotion := Promotion{
		ID:        run.NewID(),
		Repo:      r.Repo,
		Model:     r.Model,
		Identity:  r.setup.Identity,
		Candidate: winner.Candidate,
		Evidence:  winner.Evidence,
	}
	err = r.promoter.Promote(ctx, promotion, r.InForce.ID)
	if err != nil {
		return err
	}
	r.Promoted = promotion.ID
	return nil
}

func (r *Round) String() string {
	var out strings.Builder
	fmt.Fprintf(
		&out,
		"%s has %s of %s with %s",
		text.Line(r.Repo, 200),
		text.Plural(r.Runs, "run"),
		r.setup.Loop.Name,
		text.Line(r.Model, 100),
	)
	if r.InForce.ID != "" {
		fmt.Fprintf(&out, " since %s was promoted", r.setup.Tuning)
	}
	out.WriteString(".\n")
	for _, c := range r.Candidates {
		fmt.Fprintf(&out, "\n%s  %s\n  %s\n", c.Name, c.Tuning, c.Why)
		if c.Reason != "" {
			fmt.Fprintf(&out, "  %s\n", c.Reason)
		}
		if c.Won {
			fmt.Fprintf(
				&out,
				"  It is promoted, and holds from the next run on. `huginn improve undo %s` takes it back.\n",
				r.Promoted,
			)
		}
	}
	switch {
	case r.Runs == 0 && r.InForce.ID == "":
		out.WriteString("So there is no candidate. Runs from GitHub are found with --repo owner/name.")
	case len(r.Candidates) == 0:
		out.WriteString("The figures speak for no candidate.")
	case !r.judged:
		out.WriteString(
			"\nNothing is promoted without a benchmark. Add --tasks FILE --out DIR; `huginn bench mine` makes the tasks.",
		)
	case r.Promoted == "":
		out.WriteString("\nNothing was promoted.")
	}
	return strings.TrimSpace(out.String())
}
