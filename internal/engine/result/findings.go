package result

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

type reported struct {
	Severity   string `json:"severity" jsonschema:"P0, P1, P2 or P3."`
	Path       string `json:"path"`
	Line       int    `json:"line"`
	StartLine  int    `json:"start_line,omitempty" jsonschema:"For a range, of which line is the last."`
	Title      string `json:"title" jsonschema:"What goes wrong, in one line."`
	Body       string `json:"body"`
	Suggestion string `json:"suggestion,omitempty" jsonschema:"Code that replaces exactly these lines, with its indentation."`
}

func (t *Tools) submitFindings() agent.Tool {
	type arguments struct {
		Summary  string     `json:"summary" jsonschema:"Your judgement, in a sentence or two."`
		Findings []reported `json:"findings"`
		Fixed    []string   `json:"fixed,omitempty" jsonschema:"The ids of earlier findings that no longer hold."`
		Wrong    string     `json:"blind_test_is_wrong,omitempty" jsonschema:"If a test that was written without sight of the change fails, and asks for the wrong thing: why. Otherwise it blocks."`
	}
	return closing(
		t.run,
		"submit_findings",
		"Hand in the review.",
		func(ctx context.Context, a arguments) (run.Result, error) {
			files, err := t.diffs.Change(ctx, t.run.Run)
			if err != nil {
				return nil, err
			}
			known := slices.Clone(t.run.Task.Dismissed)
			if t.run.Stage().Each == loop.Parts {
				known = append(
					known,
					slices.DeleteFunc(
						slices.Clone(t.run.Work.Review.Findings),
						func(f review.Finding) bool { return f.Status != review.Open },
					)...)
			}
			result := run.Reviewed{
				Review: run.Review{Commit: t.run.Work.Head, Summary: role.Prose(a.Summary)},
				Fixed:  a.Fixed,
			}
			for _, said := range a.Findings {
				finding, err := t.finding(said, files)
				if err != nil {
					return nil, agent.Refuse("Not accepted: %w.", err)
				}
				twice := slices.ContainsFunc(
					result.Review.Findings,
					func(f review.Finding) bool { return f.ID == finding.ID },
				)
				if !twice && !slices.ContainsFunc(known, finding.Repeats) {
					result.Review.Findings = append(result.Review.Findings, finding)
				}
			}
			blind := t.blindFinding()
			if blind != nil && strings.TrimSpace(a.Wrong) == "" {
				result.Review.Findings = append(result.Review.Findings, *blind)
			} else if blind != nil {
				result.Review.BlindTestIsWrong = role.Prose(a.Wrong)
			}
			review.Sort(result.Review.Findings)
			return result, nil
		},
	)
}

func (t *Tools) finding(said reported, files []review.File) (review.Finding, error) {
	severity, err := review.ParseSeverity(said.Severity)
	finding := review.Finding{
		Severity: severity, Path: t.checkout.TidyPaths([]string{text.Line(said.Path, 500)})[0], Line: said.Line,
		Title: text.Line(said.Title, 2*maxTitle), Body: role.Prose(said.Body),
	}
	if said.StartLine > 0 && said.StartLine != said.Line {
		finding.StartLine = min(said.StartLine, said.Line)
		finding.Line = max(said.StartLine, said.Line)
	}
	if len(said.Suggestion) <= role.MaxProse { // half a suggestion would damage the file
		finding.Suggestion = text.Clean(said.Suggestion)
	}
	finding.OnDiff = slices.ContainsFunc(files, func(file review.File) bool { return file.Holds(finding) })
	content, _ := scope.Text(t.checkout.Tree, finding.Path) // a finding about a file that is not there is still shown
	return finding.Pin(content), err
}

// blindFinding turns blind tests that fail with the change into a finding that blocks. It is nil if none fails.
func (t *Tools) blindFinding() *review.Finding {
	at := slices.IndexFunc(t.run.Work.Doubts, func(r proof.Remark) bool { return r.Kind == proof.DoubtKind })
	if at < 0 || t.run.Cases == nil || len(t.run.Cases.Files) == 0 {
		return nil
	}
	doubt := t.run.Work.Doubts[at]
	path := slices.Min(slices.Collect(maps.Keys(t.run.Cases.Files)))
	code := text.Cut(string(t.run.Cases.Files[path]), role.MaxProse)
	finding := review.Finding{
		Severity: review.P1,
		Path:     path,
		Title:    "A test that was written without sight of the change fails with it",
		Body:     "The review gave no reason why this test is wrong. It is not part of the change.",
		Evidence: &review.Evidence{Path: path, Test: code, Failure: doubt.Detail},
	}
	return new(finding.Pin(nil))
}

func (t *Tools) uphold() agent.Tool {
	return closing(
		t.run,
		"finish",
		"Let the charge stand, with a test that fails because of it if you have one.",
		func(ctx context.Context, a furtherTests) (run.Result, error) {
			if len(a.Files)+len(a.Tests) == 0 {
				return run.Ruled{Reason: role.Prose(a.Summary)}, nil
			}
			repro, red, err := t.shownToFail(ctx, a.Files, a.Tests, "Mend it, finish without a test, or call refute.")
			if err != nil {
				return nil, err
			}
			tree, err := t.repo.Mirror.Tree(repro.Commit)
			if err != nil {
				return nil, err
			}
			// Of a file that was there, only what was added is shown.
			before, _ := t.checkout.Tree.ReadFile(repro.Files[0])
			after, _ := tree.ReadFile(repro.Files[0])
			var added []string
			for _, hunk := range shape.Hunks(before, after) {
				added = append(added, hunk.New)
			}
			evidence := &review.Evidence{
				Path:    repro.Files[0],
				Test:    text.Cut(strings.Join(added, "…\n"), role.MaxProse),
				Failure: red.Failure,
			}
			return run.Ruled{Reason: role.Prose(a.Summary), Evidence: evidence}, nil
		},
	)
}

func (t *Tools) refute() agent.Tool {
	return closing(
		t.run,
		"refute",
		"Drop the charge, because it is wrong.",
		func(_ context.Context, a reason) (run.Result, error) {
			return run.Ruled{Refuted: true, Reason: role.Prose(a.Reason)}, nil
		},
	)
}

func (t *Tools) submitRegression() agent.Tool {
	return closing(
		t.run,
		"submit_regression",
		"Hand in the test. The harness runs it, and refuses it unless it fails.",
		func(ctx context.Context, a failingTests) (run.Result, error) {
			repro, _, err := t.shownToFail(ctx, a.Files, a.Tests, "Mend it, or call give_up.")
			if err != nil {
				return nil, err
			}
			i := slices.IndexFunc(repro.Files, t.run.Frozen)
			if i >= 0 {
				return nil, agent.Refuse("%s is frozen. Restore it, and put your test in another file.", repro.Files[i])
			}
			return run.Regressed{
				Regression: run.Regression{Finding: t.run.Finding().Title, Files: repro.Files, Tests: repro.Tests},
			}, nil
		},
	)
}
