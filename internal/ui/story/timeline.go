package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// Moment is one entry of a timeline.
type Moment struct {
	Place
	Tone Tone `json:"tone"`
	// Title is one line. Words are prose, and Output is a program's.
	Title  string `json:"title"`
	Words  string `json:"words,omitempty"`
	Output string `json:"output,omitempty"`
	// Markdown is set if a person or a model wrote the Words.
	Markdown bool `json:"markdown,omitempty"`
	// Commit is the id of the commit that was made.
	Commit string `json:"commit,omitempty"`
}

// Tone is how a moment should strike a reader.
type Tone string

// The tones.
const (
	Plain Tone = "plain"
	// Stage begins an entry into a stage.
	Stage Tone = "stage"
	Good  Tone = "good"
	Bad   Tone = "bad"
	// Person is a wait for one, or their word.
	Person Tone = "person"
)

// quoting gives a moment words that a person or a model wrote.
func (m Moment) quoting(words string) Moment {
	m.Words = words
	m.Markdown = words != ""
	return m
}

func goodIf(good bool) Tone {
	if good {
		return Good
	}
	return Bad
}

// describe gives no title for an event that is of no interest.
func describe(event run.Event, r *run.Run) Moment {
	switch e := event.(type) {
	case run.Started:
		return Moment{Title: asker(e.Task) + " asked for " + e.Task.Loop}.quoting(e.Task.Request.Text)
	case run.Entered:
		return Moment{Tone: Stage, Title: StageTitle(r)}
	case run.Left:
		if e.Ending == loop.Failed || e.Ending == loop.Halted {
			return setback(Bad, "The stage did not pass", e.Setback)
		}
	case run.Spawned:
		return Moment{Title: "Began " + joined(e.Children, ", ", func(child run.Child) string { return child.Name })}
	case run.Merging:
		return Moment{
			Title:  fmt.Sprintf("Merging %.7s, with %s", e.Base, text.Plural(len(e.Conflicts), "conflict")),
			Output: strings.Join(e.Conflicts, "\n"),
		}
	case run.Moved:
		return Moment{Tone: Person, Title: fmt.Sprintf("Someone moved the branch to %.7s", e.Head)}
	case run.Redirected:
		if e.Branch != "" {
			return Moment{Tone: Person, Title: "The branch is now " + e.Branch}
		}
		return Moment{Tone: Person, Title: "The base branch is now " + e.BaseBranch}
	case run.Committed:
		return Moment{Title: "Committed: " + e.Commit.Subject, Commit: e.Commit.ID}
	case run.ReleaseAsked:
		return Moment{Tone: Person, Title: "Held back for approval", Words: e.Approval.Reason}
	case run.Released:
		return Moment{Title: "Pushed " + text.Plural(len(e.IDs), "commit")}
	case run.Proved:
		return Moment{Tone: goodIf(r.Work.Holds()), Title: e.Proof.Verdict.Words(), Words: e.Proof.Reason}
	case run.Scoped:
		unread := joined(
			e.Review.Unread(),
			"\n",
			func(file run.Skipped) string { return file.Path + ": " + file.Reason },
		)
		return Moment{Tone: Bad, Title: e.Review.Shortfall(), Output: unread}
	case run.Inspected:
		failures := joined(e.Failures, "\n", func(failure proof.Failure) string { return failure.Summary })
		if failures+e.Unchecked != "" {
			return Moment{Tone: Bad, Title: "Ran the project's checks", Words: cmp.Or(failures, e.Unchecked)}
		}
	case run.Traced:
		found := e.History.Words(strconv.Quote)
		if found != "" {
			return Moment{Title: "Searched the history", Words: found}
		}
	case run.Doubted:
		if len(e.Doubts) > 0 {
			return Moment{
				Tone:  Bad,
				Title: "The blind tests raise doubts",
				Words: joined(e.Doubts, "\n", func(doubt proof.Remark) string { return doubt.Summary }),
			}
		}
	case run.Asked, run.Assessed:
		if r.Wait != nil {
			return Moment{
				Tone:  Person,
				Title: "Asked " + text.Plural(len(r.Wait.Questions), "question"),
			}.quoting(strings.Join(r.Wait.Questions, "\n\n"))
		}
	case run.ApprovalRequest:
		return Moment{
			Tone:   Person,
			Title:  "Held back for approval",
			Words:  e.Reason,
			Output: e.Command + joined(e.Writes, "\n", func(w run.Write) string { return w.Path }),
		}
	case run.Omitted:
		if len(e.Files) > 0 {
			left := joined(e.Files, "\n", func(file run.Omission) string { return file.Path + ": " + file.Reason })
			return Moment{Title: "Left " + text.Plural(len(e.Files), "file") + " out of the model's copy", Output: left}
		}
	case run.Applied:
		return outcomes("Wrote", e.Files)
	case run.Undone:
		return outcomes("Undid the changes to", e.Files)
	case run.Heard:
		return heard(e.Input)
	case run.Concluded:
		return setback(goodIf(e.State == run.Done), "The run ended: "+string(e.State), e.Setback)
	case run.Result:
		return result(e)
	}
	return Moment{}
}

func result(event run.Result) Moment {
	switch e := event.(type) {
	case run.Reproduced:
		return Moment{
			Tone:   Good,
			Title:  "Saw " + text.Plural(len(e.Red.Tests), "test") + " fail",
			Words:  strings.Join(e.Red.Tests, "\n"),
			Output: e.Red.Failure,
		}
	case run.Untestable:
		return Moment{Title: "No test applies"}.quoting(e.Reason)
	case run.Planned:
		return Moment{Title: "Planned " + text.Plural(len(e.Plan.Phases), "phase")}.quoting(e.Plan.Summary)
	case run.Scaffolded:
		return Moment{Title: "Began a project with " + text.Plural(len(e.Files), "file")}.quoting(e.Plan.Summary)
	case run.Found:
		return Moment{Title: "Found " + text.Plural(len(e.Files), "lead")}.quoting(e.Summary)
	case run.Judged:
		return setback(
			goodIf(e.Holds),
			map[bool]string{true: "The check holds", false: "The check does not hold"}[e.Holds],
			run.Setback{Reason: e.Reason, Words: e.Words, Output: e.Output},
		)
	case run.Finished:
		return Moment{Title: "Finished"}.quoting(e.Summary)
	case run.Cases:
		if len(e.Tests) > 0 {
			return Moment{Title: "Wrote " + text.Plural(len(e.Tests), "blind test")}
		}
	case run.Reviewed:
		blocking := len(review.Blocking(e.Review.Findings))
		return Moment{
			Tone:  goodIf(blocking == 0),
			Title: fmt.Sprintf("Reviewed: %s, %d blocking", text.Plural(len(e.Review.Findings), "finding"), blocking),
		}.quoting(e.Review.Summary)
	case run.Ruled:
		return Moment{
			Title: map[bool]string{true: "A finding was refuted", false: "A finding stands"}[e.Refuted],
		}.quoting(e.Reason)
	case run.Routed:
		return Moment{Title: "Read the request", Words: string(e.Action)}
	case run.Answered:
		return Moment{Title: "Answered"}.quoting(e.Text)
	case run.Disputed:
		return Moment{Tone: Bad, Title: "Disputed the failing test"}.quoting(e.Reason)
	case run.Chose:
		return Moment{
			Tone:  Good,
			Title: fmt.Sprintf("Chose candidate %d of %d", e.Choice.Winner, len(e.Choice.Candidates)),
		}.quoting(e.Choice.Reason)
	case run.Written:
		return Moment{
			Title: "Wrote the " + joined(
				slices.Sorted(maps.Keys(e.Documents)),
				", ",
				func(name loop.Artifact) string { return string(name) },
			),
		}
	case run.Stubbed:
		return Moment{
			Tone:   goodIf(len(e.Missed) == 0),
			Title:  "Tried the tests on a wrong implementation",
			Output: strings.Join(e.Missed, "\n"),
		}
	case run.Regressed:
		return Moment{Title: "Added a test for a finding", Words: strings.Join(e.Regression.Tests, "\n")}
	}
	return Moment{}
}

func heard(input run.Input) Moment {
	did := func(author, what, words string) Moment {
		return Moment{Tone: Person, Title: cmp.Or(author, "Someone") + " " + what}.quoting(words)
	}
	switch {
	case input.Words != nil:
		return did(input.Words.Author, "wrote", input.Words.Text)
	case input.Turn != nil && input.Turn.Undo:
		return did("The terminal", "asked to undo a turn", "")
	case input.Turn != nil:
		return did("The terminal", "asked", input.Turn.Words)
	case input.Go != nil:
		return did(input.Go.Author, "said go", "")
	case input.Step != nil:
		return did(input.Step.Words.Author, "asked for the stage "+input.Step.Stage+" again", input.Step.Words.Text)
	case input.Retest != nil:
		return did(input.Retest.Author, "asked for another test", input.Retest.Text)
	case input.Retry != nil:
		return did(input.Retry.Author, "asked for a retry", input.Retry.Text)
	case input.Decision != nil:
		verb := map[bool]string{true: "accepted ", false: "rejected "}[input.Decision.Approved]
		return did(input.Decision.Author, verb+cmp.Or(input.Decision.Path, "what was held back"), input.Decision.Words)
	case input.Dismiss != "":
		return did("", "dismissed the finding "+input.Dismiss, "")
	case input.Shown != nil && input.Shown.Trouble != "":
		return Moment{Tone: Bad, Title: "GitHub does not show the run", Words: input.Shown.Trouble}
	}
	return Moment{}
}

// outcomes tells what was done to a person's files, and why not to others.
func outcomes(verb string, files []run.Outcome) Moment {
	done := slices.DeleteFunc(slices.Clone(files), func(file run.Outcome) bool { return file.Refusal != "" })
	return Moment{
		Tone:  goodIf(len(done) == len(files)),
		Title: fmt.Sprintf("%s %d of %s", verb, len(done), text.Plural(len(files), "file")),
		Output: joined(
			files,
			"\n",
			func(file run.Outcome) string { return strings.TrimSuffix(file.Path+": "+file.Refusal, ": ") },
		),
	}
}

func asker(task run.Task) string {
	switch {
	case task.Scheduled:
		return "A schedule"
	case task.Automatic:
		return "A setting"
	}
	return cmp.Or(task.Request.Author, "Someone")
}

func setback(tone Tone, title string, s run.Setback) Moment {
	words := strings.TrimSpace(s.Reason + "\n" + s.Words)
	return Moment{Tone: tone, Title: title, Words: words, Markdown: s.Words != "", Output: s.Output}
}

func joined[T any](items []T, separator string, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return strings.Join(names, separator)
}
