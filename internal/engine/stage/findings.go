package stage

import (
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/loop"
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

func (w *Worker) submitFindings() agent.Tool {
	type arguments struct {
		Summary  string     `json:"summary" jsonschema:"Your judgement, in a sentence or two."`
		Findings []reported `json:"findings"`
		Fixed    []string   `json:"fixed,omitempty" jsonschema:"The ids of earlier findings that no longer hold."`
		Wrong    string     `json:"blind_test_is_wrong,omitempty" jsonschema:"If a test that was written without sight of the change fails, and asks for the wrong thing: why. Otherwise it blocks."`
	}
	return closing(w, "submit_findings", "Hand in the review.", func(ctx context.Context, a arguments) (run.Result, error) {
		files, err := w.change(ctx)
		if err != nil {
			return nil, err
		}
		known := slices.Clone(w.Task.Dismissed)
		if w.Stage().Each == loop.Parts {
			known = append(known, slices.DeleteFunc(slices.Clone(w.Work.Review.Findings), func(f review.Finding) bool { return f.Status != review.Open })...)
		}
		result := run.Reviewed{Review: run.Review{Commit: w.Work.Head, Summary: prose(a.Summary)}, Fixed: a.Fixed}
		for _, said := range a.Findings {
			finding, err := w.finding(said, files)
			if err != nil {
				return nil, agent.Refuse("Not accepted: %w.", err)
			}
			twice := slices.ContainsFunc(result.Review.Findings, func(f review.Finding) bool { return f.ID == finding.ID })
			if !twice && !slices.ContainsFunc(known, finding.Repeats) {
				result.Review.Findings = append(result.Review.Findings, finding)
			}
		}
		blind := w.blindFinding()
		if blind != nil && strings.TrimSpace(a.Wrong) == "" {
			result.Review.Findings = append(result.Review.Findings, *blind)
		} else if blind != nil {
			result.Review.BlindTestIsWrong = prose(a.Wrong)
		}
		review.Sort(result.Review.Findings)
		return result, nil
	})
}

func (w *Worker) finding(said reported, files []review.File) (review.Finding, error) {
	severity, err := review.ParseSeverity(said.Severity)
	finding := review.Finding{
		Severity: severity, Path: w.tidyPaths([]string{text.Line(said.Path, 500)})[0], Line: said.Line,
		Title: text.Line(said.Title, 2*maxTitle), Body: prose(said.Body),
	}
	if said.StartLine > 0 && said.StartLine != said.Line {
		finding.StartLine, finding.Line = min(said.StartLine, said.Line), max(said.StartLine, said.Line)
	}
	if len(said.Suggestion) <= maxProse { // half a suggestion would damage the file
		finding.Suggestion = text.Clean(said.Suggestion)
	}
	finding.OnDiff = slices.ContainsFunc(files, func(file review.File) bool { return file.Holds(finding) })
	content, _ := scope.Text(w.desk.tree, finding.Path) // a finding about a file that is not there is still shown
	return finding.Pin(content), err
}
