package role

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// Brief restates a run's record for the stage under way. Nothing that a model said in passing is in it.
type Brief struct {
	*run.Run
	// Size is roughly how many bytes it may have.
	Size int
	// Change is the diff to show, if the stage consumes it.
	Change []review.File
	// Test is the diff of the failing test, and Runs is set if the role can run it.
	Test string
	Runs bool
	// Compares is set if the role can have tests run without the change and with it.
	Compares bool
	// Unshown are the changed files that the review does not read.
	Unshown []review.File
	// Trusted is the default branch's files.
	Trusted *gitops.Tree
	// Map, if set, takes the place of the task's map.
	Map  string
	Code Code
	// Part tells the model its role, where the system prompt does not.
	Part string
}

// share is a section's limit, in percent of the whole.
func (b Brief) share(percent int) int { return b.Size * percent / 100 }

// Continued opens a stage within the conversation of earlier ones, which knows the task.
func (b Brief) Continued(role Role) string {
	return join(
		"\n\n",
		section(
			"A new stage begins",
			"The work tree is as the last commit has it. Your part from here on:",
			role.Prompt,
		),
		b.saidSince(),
		b.Stages(),
	)
}

// Stages is the part of the brief that differs from stage to stage.
func (b Brief) Stages() string { return b.stage(Shown(b.Run)) }

func (b Brief) stage(artifacts []loop.Artifact) string {
	var sections []string
	for _, artifact := range artifacts {
		show := map[loop.Artifact]func() string{
			loop.Repro: b.repro, loop.Plan: b.plan, loop.Proof: b.proof, loop.Findings: b.findings,
			loop.Change: b.change, loop.Leads: b.leads, loop.Answer: b.answer,
		}[artifact]
		content := b.Work.Documents[artifact]
		if show != nil {
			sections = append(sections, show())
		} else if content != "" {
			sections = append(sections, section(string(artifact), data("an earlier stage", content, b.share(20))))
		}
	}
	return join("\n\n", append(sections, b.history(), b.givenTest(), b.objection(), b.goal())...)
}

// Shown lists the artifacts in the brief: those that the stage consumes, those that say why a gate would send the run
// here, and its own if that is to be made anew.
func Shown(r *run.Run) []loop.Artifact {
	stage := r.Stage()
	shown := slices.Clone(stage.Consumes)
	add := func(artifact loop.Artifact) {
		if !slices.Contains(shown, artifact) {
			shown = append(shown, artifact)
		}
	}
	for _, other := range r.Loop.Stages {
		check := other.Gate.Check.Name
		switch {
		case other.Gate.OnFail != stage.ID:
		case check == loop.CheckProof, check == loop.CheckNoHarm:
			add(loop.Proof)
		case check == loop.CheckFindings:
			add(loop.Findings)
		}
	}
	if r.Entry.Count > 1 && (stage.Each == "" || r.Objection != nil) {
		add(stage.Produces)
	}
	return shown
}

func (b Brief) leads() string {
	if b.Leads == nil || len(b.Leads.Files) == 0 {
		return ""
	}
	return section("Where to start", data("a scout", Found(*b.Leads), b.share(5)))
}

// Found writes out what someone who only read has to tell.
func Found(found run.Found) string {
	lines := []string{found.Summary}
	for _, lead := range found.Files {
		lines = append(lines, "- "+join(": ", lead.Path, lead.Why))
	}
	return join("\n", lines...)
}

func (b Brief) answer() string {
	return section("The answer", optional(b.Answer, data("an earlier stage", b.Answer, b.share(20))))
}

func (b Brief) objection() string {
	o := b.Objection
	if o == nil {
		return ""
	}
	return section(
		"Why the stage "+o.Stage+" did not pass",
		"BLOCKING: "+o.Reason,
		optional(o.Words+o.Output, data("the gate", join("\n", o.Words, o.Output), b.share(12))),
	)
}

// Restated is what a model must still know when the middle of its conversation is gone. The brief itself stays.
func (b Brief) Restated(diff string) string {
	var stage string
	if b.Entry.Inherited > 0 { // only the first stage's brief stays
		stage = b.Stages()
	}
	return join("\n\n", stage, b.saidSince(),
		section("Your changes so far", optional(diff, data("git diff", diff, b.share(30)))), b.Focus())
}

// saidSince repeats the words of the talk. Its images are not sent again.
func (b Brief) saidSince() string {
	var links []run.Link
	for _, remark := range b.Talk {
		links = append(links, remark.Links...)
	}
	links = slices.DeleteFunc(links, func(link run.Link) bool { return link.Image != nil })
	return join("\n\n", section("Said since the run began", Talk(b.Talk, b.share(10))), Linked(links, b.Size/2))
}

// Focus recalls the task in a line or two.
func (b Brief) Focus() string {
	goal, _, _ := strings.Cut(strings.TrimSpace(b.Stage().Goal), "\n")
	return join("\n", "Keep to the task:", data("the title", text.SpellOut(b.Task.Title), 300), b.phase(), goal)
}

func (b Brief) task() string {
	var parts []string
	if !strings.HasPrefix(b.Task.Request.Text, b.Task.Title) { // in a terminal, it is the request's first line
		parts = append(parts, data("the title", text.SpellOut(b.Task.Title), 1000))
	}
	for i, p := range fitPosts(b.earlier(), b.share(15)) {
		limit := b.share(8)
		if i == 0 { // the report
			limit = b.share(20)
		}
		if strings.TrimSpace(p.Text) != "" {
			parts = append(parts, post(p, limit))
		}
	}
	parts = append(parts, b.conversation())
	if b.Task.Request.Text != "" {
		parts = append(parts, "The request:", post(b.Task.Request, b.share(15)))
	}
	parts = append(parts, b.threads())
	failed := b.Task.FailedCheck
	if failed != nil {
		parts = append(
			parts,
			"This check fails on the pull request, and not on its base. Mend what the change caused; if it caused none of it, give up and say so.",
			data(failed.Name, failed.Log, b.share(20)),
		)
	}
	if b.Work.Harmless {
		parts = append(
			parts,
			"This change fixes no bug, so it has no failing test. Every test that passes now must still pass.",
		)
	}
	task := join("\n\n", section("Task", parts...), Linked(b.Links(), b.Size))
	return join("\n", task, spellingNote(task))
}

// fitPosts keeps the report, and of the comments as many as fit: writers' first, and the newest first.
func fitPosts(posts []run.Post, room int) []run.Post {
	kept := make([]run.Post, len(posts))
	for _, writers := range []bool{true, false} {
		for i, p := range slices.Backward(posts) {
			if i == 0 {
				kept[i] = p
			} else if p.Writer == writers && room > 0 {
				kept[i] = p
				room -= len(p.Text)
			}
		}
	}
	for i := 1; i < len(kept); i++ {
		if kept[i] != posts[i] && kept[i-1] == posts[i-1] {
			kept[i] = run.Post{Author: "Huginn", Text: "[Comments are left out here for lack of room.]"}
		}
	}
	return kept
}

func (b Brief) repository() string {
	c := b.Context
	return section(
		"Repository",
		instructions(c.GuidanceFrom, c.Guidance, b.share(15)),
		onlyIf(!b.placed(), data("the list of files", c.Layout, b.share(8))),
		onlyIf(b.Runs || b.Compares, c.Testing),
		strings.Join(c.Notes, "\n"),
	)
}

func (b Brief) repro() string {
	red := b.Work.Red
	switch {
	case red == nil:
		return section("No test applies", optional(b.Work.NoTest, data("an earlier stage", b.Work.NoTest, 2000)))
	case b.Stage().Produces == loop.Repro:
		return section("The last failing test, which is to be corrected", b.test(),
			optional(b.Retest, data("the reason", b.Retest, b.share(5))))
	}
	return section("The failing test", "The harness saw it fail before any fix. Its files are frozen.",
		b.test(), data("its output", red.Failure, b.share(8)))
}

func (b Brief) test() string {
	red := b.Work.Red
	lines := []string{"Tests: " + strings.Join(red.Tests, ", "), "Files: " + strings.Join(red.Files, ", ")}
	for _, regression := range b.Work.Regressions {
		lines = append(
			lines,
			fmt.Sprintf("For the finding %q: %s", regression.Finding, strings.Join(regression.Tests, ", ")),
		)
	}
	return data("the test", join("\n", append(lines, b.Test)...), b.share(10))
}

func (b Brief) plan() string {
	if b.Work.Plan == nil {
		return ""
	}
	if b.Phase() > 0 && len(b.Work.Plan.Phases) == 1 { // its one phase is the stage's goal
		return section("The plan", data("the planner", b.Work.Plan.Summary, b.share(12)))
	}
	return section("The plan", data("the planner", Plan(*b.Work.Plan), b.share(12)))
}

// Plan writes a plan and its progress out.
func Plan(plan run.Plan) string {
	lines := []string{plan.Summary, ""}
	for i, phase := range plan.Phases {
		lines = append(lines, fmt.Sprintf("- [%s] %d. %s", cmp.Or(onlyIf(phase.Done, "x"), " "), i+1, phase.Title),
			"  "+strings.ReplaceAll(cmp.Or(phase.Summary, phase.Goal), "\n", "\n  "))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (b Brief) proof() string {
	current := b.Work.CurrentProof()
	if current == nil {
		return ""
	}
	var remarks []string
	for _, remark := range slices.Concat(current.Remarks, b.Work.Doubts) {
		weight := "Note: "
		if remark.Blocks {
			weight = "BLOCKING: "
		}
		remarks = append(remarks, join("\n", weight+remark.Summary, strings.Join(remark.Items, "\n"), remark.Detail))
	}
	return section(
		"What the harness's own test runs showed",
		data(
			"the proof",
			join("\n\n", append([]string{current.Verdict.Words() + ". " + current.Reason}, remarks...)...),
			b.share(15),
		),
	)
}

func (b Brief) findings() string {
	if b.Work.Review == nil {
		return ""
	}
	if b.Stage().Each == loop.BlockingFindings {
		return section("The finding", data("the reviewer", describe(*b.Finding()), b.share(10)))
	}
	var listed []string
	for _, f := range b.Work.Review.Findings {
		concernsPart := f.Status == review.Open && f.Check == "" && b.shows(f.Path)
		if f.Status.Stands() && (b.Stage().Each != loop.Parts || concernsPart) {
			listed = append(listed, describe(f))
		}
	}
	if listed == nil {
		return ""
	}
	return section(
		"Findings of the last review",
		onlyIf(
			b.Stage().Each == loop.Parts,
			`Do not repeat these. If the code now answers one, give its id under "fixed".`,
		),
		data("the reviewer", strings.Join(listed, "\n\n"), b.share(12)),
		optional(b.Summary, data("whoever last changed the code", b.Summary, b.share(4))),
	)
}

func describe(f review.Finding) string {
	return join(
		"\n",
		fmt.Sprintf(
			"%s%s [id %s] %s: %s",
			onlyIf(f.Severity.Blocks(), "BLOCKING "),
			f.Severity,
			f.ID,
			f.Place(),
			f.Title,
		),
		f.Body,
		optional(f.Suggestion, "Suggested:\n"+f.Suggestion),
		describeEvidence(f),
	)
}

func (b Brief) goal() string {
	goal := join("\n\n", b.Part, strings.TrimSpace(b.Stage().Goal), b.phase(), b.Hint)
	if b.Merge != nil {
		goal += "\n" + data("the files with conflicts", strings.Join(b.Merge.Conflicts, "\n"), b.share(5))
	}
	repeat := b.Work.Repeat
	if repeat > 0 && b.Stage().Produces == loop.Repro {
		goal += fmt.Sprintf(
			"\nThe bug is intermittent: the harness runs your test up to %d times, and one failure is enough.",
			repeat,
		)
	}
	return section("Your stage: "+b.Entry.Stage, goal)
}

func (b Brief) phase() string {
	if b.Phase() == 0 {
		return ""
	}
	phase := b.Work.Plan.Phases[b.Phase()-1]
	return fmt.Sprintf("Phase %d of %d: %s\n%s", b.Phase(), len(b.Work.Plan.Phases), phase.Title, phase.Goal)
}

// section is empty if it has no parts.
func section(title string, parts ...string) string {
	body := join("\n", parts...)
	return optional(body, "# "+title+"\n"+body)
}

// optional is text, unless what it is about is empty.
func optional(about, text string) string { return onlyIf(about != "", text) }

func onlyIf(holds bool, text string) string {
	if !holds {
		return ""
	}
	return text
}

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
