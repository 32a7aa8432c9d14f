package result

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

type reported struct {
	Severity   string        `json:"severity" jsonschema:"P0, P1, P2 or P3."`
	Path       string        `json:"path"`
	Line       int           `json:"line"`
	StartLine  int           `json:"start_line,omitempty" jsonschema:"For a range, of which line is the last."`
	Title      string        `json:"title" jsonschema:"What goes wrong, in one line."`
	Body       string        `json:"body"`
	Suggestion string        `json:"suggestion,omitempty" jsonschema:"Code that replaces exactly these lines, with its indentation."`
	Test       *reportedTest `json:"test,omitempty" jsonschema:"A new file with a test that fails because of it, the input, and the old and new result."`
}

type reportedTest struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Name    string `json:"name"`
	Input   string `json:"input,omitempty"`
	Old     string `json:"old,omitempty"`
	New     string `json:"new,omitempty"`
}

type submittedReview struct {
	Summary   string     `json:"summary" jsonschema:"What the change does, and your judgement, in two or three sentences."`
	LookFirst string     `json:"look_first,omitempty" jsonschema:"Where a person should start reading, and why."`
	Findings  []reported `json:"findings"`
	Fixed     []string   `json:"fixed,omitempty" jsonschema:"The ids of earlier findings that no longer hold."`
	Wrong     string     `json:"blind_test_is_wrong,omitempty" jsonschema:"If a test that was written without sight of the change fails, and asks for the wrong thing: why. Otherwise it blocks."`
}

func (t *Tools) submitFindings() agent.Tool {
	return closing(t.run, "submit_findings", "Hand in the review.", t.reviewed)
}

func (t *Tools) reviewed(ctx context.Context, a submittedReview) (run.Result, error) {
	findings, err := t.newFindings(ctx, a.Findings)
	if err != nil {
		return nil, err
	}
	for _, earlier := range t.run.CurrentInspection().StillFailing {
		repeats := func(f review.Finding) bool { return f.ID == earlier.ID || f.Repeats(earlier) }
		if !slices.Contains(a.Fixed, earlier.ID) && !slices.ContainsFunc(findings, repeats) {
			findings = append(findings, earlier)
		}
	}
	whole := run.Review{Commit: t.run.Work.Head, Summary: role.Prose(a.Summary), LookFirst: text.Line(a.LookFirst, 400)}
	blind := t.blindFinding()
	if blind != nil && strings.TrimSpace(a.Wrong) == "" {
		findings = append(findings, *blind)
	} else if blind != nil {
		whole.BlindTestIsWrong = role.Prose(a.Wrong)
	}
	review.Sort(findings)
	whole.Findings = findings
	return run.Reviewed{Review: whole, Fixed: slices.DeleteFunc(a.Fixed, t.seenToFail)}, nil
}

// seenToFail reports whether a run has shown that a finding still holds, which no reading can overrule.
func (t *Tools) seenToFail(id string) bool {
	finding := t.run.Work.FindingByID(id)
	return finding != nil && (finding.Check != "" || finding.StillFails)
}

// newFindings leaves out what has been said or dismissed before, and runs the tests of the rest.
func (t *Tools) newFindings(ctx context.Context, all []reported) (findings []review.Finding, err error) {
	files, err := t.Diffs.Change(ctx, t.run.Run)
	if err != nil {
		return nil, err
	}
	known := slices.Clone(t.run.Task.Dismissed)
	if t.run.Stage().Each == loop.Parts {
		known = append(known, t.run.Work.Review.Findings...)
		known = slices.DeleteFunc(known, func(f review.Finding) bool {
			return f.Status != review.Open && !t.run.Task.HasDismissed(f)
		})
	}
	var tests []*reportedTest
	for _, said := range all {
		finding, err := t.finding(said, files)
		if err != nil {
			return nil, agent.Refuse("Not accepted: %w.", err)
		}
		twice := slices.ContainsFunc(findings, func(f review.Finding) bool { return f.ID == finding.ID })
		if !twice && !slices.ContainsFunc(known, finding.Repeats) {
			findings = append(findings, finding)
			tests = append(tests, said.Test)
		}
	}
	return findings, t.addEvidence(ctx, findings, tests)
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
	const description = "Let the finding stand, with a test that fails because of it if you have one."
	return closing(t.run, "finish", description, func(ctx context.Context, a furtherTests) (run.Result, error) {
		ruling := run.Ruled{Reason: role.Prose(a.Summary)}
		if len(a.Files)+len(a.Tests) == 0 {
			return ruling, nil
		}
		repro, err := t.repro(ctx, a.Files, a.Tests)
		if err != nil {
			return nil, err
		}
		ruling.Evidence, err = t.Probes.Reproduce(ctx, repro)
		if agent.Refused(err) {
			return nil, agent.Refuse("%w\nMend it, finish without a test, or call refute.", err)
		}
		return ruling, err
	})
}

func (t *Tools) refute() agent.Tool {
	return closing(
		t.run,
		"refute",
		"Drop the finding, because it is wrong.",
		func(_ context.Context, a reason) (run.Result, error) {
			return run.Ruled{Refuted: true, Reason: role.Prose(a.Reason)}, nil
		},
	)
}

func (t *Tools) submitRegression() agent.Tool {
	const description = "Hand in the test. The harness runs it, and refuses it unless it fails."
	return closing(t.run, "submit_regression", description, t.regressed)
}

func (t *Tools) regressed(ctx context.Context, a failingTests) (run.Result, error) {
	repro, err := t.repro(ctx, a.Files, a.Tests)
	if err != nil {
		return nil, err
	}
	red, err := t.repo.Prover().Fails(ctx, repro)
	if err != nil {
		return nil, err
	}
	if red.Verdict != "" || len(red.Missing) > 0 || red.Unbuilt {
		reason := strings.Replace(red.Reason, " at the base", "", 1)
		const refusal = "That test shows no wrong behaviour. %s\n%s\nMend it, or call give_up."
		return nil, agent.Refuse(refusal, reason, red.Failure)
	}
	i := slices.IndexFunc(repro.Files, t.run.Frozen)
	if i >= 0 {
		return nil, agent.Refuse("%s is frozen. Restore it, and put your test in another file.", repro.Files[i])
	}
	regression := run.Regression{Files: repro.Files, Tests: repro.Tests}
	if t.run.Stage().Each == loop.BlockingFindings {
		regression.Finding = t.run.Finding().Title
	} else if t.run.Task.Test != nil {
		regression.Finding = t.run.Task.Test.Finding
	}
	return run.Regressed{Regression: regression}, nil
}
