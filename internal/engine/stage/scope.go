package stage

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// maxParts bounds what one review costs.
const maxParts = 12

var (
	// generatedMark is a comment near the top of a file.
	generatedMark = regexp.MustCompile(`(?im)^\s*(//|#|/?\*|--|<!--).*(generated.*do not edit|@generated)`)
)

// scope decides what the review reads, and carries the last review's findings over.
func (w *Worker) scope(ctx context.Context) error {
	files, err := w.change(ctx)
	if err != nil {
		return err
	}
	head, err := w.Site.Mirror.Tree(w.Work.Head)
	if err != nil {
		return err
	}
	whole, seen := run.Review{Commit: w.Work.Head, Findings: w.carried(head)}, w.seen()
	room := briefSize(w.model(ctx, "critic", w.Entry.Stage).Profile.Window) * role.DiffShare / 100
	var read []string
	left := 0
	for _, file := range byImportance(files) {
		fresh := unseen(file, seen)
		size, reason := len(fresh.String()), w.reasonToSkip(file, head)
		deserves := reason == ""
		switch isNews := len(fresh.Hunks) > 0 || len(seen) == 0; {
		case reason == "" && size > room:
			reason = "too large"
		case reason == "" && isNews && size > left && len(whole.Parts) == maxParts:
			reason = "past the size of one review"
		case reason == "" && isNews:
			if size > left {
				whole.Parts, left = append(whole.Parts, nil), room
			}
			last := &whole.Parts[len(whole.Parts)-1]
			*last, read, left = append(*last, file.Path), append(read, file.Path), left-size
		}
		if reason != "" {
			whole.Skipped = append(whole.Skipped, run.Skipped{Path: file.Path, Reason: reason, ForSize: deserves})
			continue
		}
		for _, hunk := range file.Hunks {
			whole.Seen = append(whole.Seen, hunk.Digest)
		}
	}
	if len(read) > 0 {
		diagnostics, err := w.Site.Prover().Diagnostics(ctx, w.Work.Base, w.Work.Head, read)
		if err != nil {
			return err
		}
		for _, diagnostic := range diagnostics[:min(len(diagnostics), 200)] {
			whole.Diagnostics = append(whole.Diagnostics, diagnostic.String())
		}
	}
	return w.Add(ctx, run.Scoped{Review: whole})
}

// carried are the last review's findings that were posted and have not been dismissed, as they stand at head.
func (w *Worker) carried(head *gitops.Tree) (findings []review.Finding) {
	if w.Task.Earlier == nil {
		return nil
	}
	for _, finding := range w.Task.Earlier.Findings {
		dismissed := slices.ContainsFunc(w.Task.Dismissed, func(f review.Finding) bool { return f.ID == finding.ID })
		if finding.Status.Stands() && finding.Severity != review.P3 && !dismissed {
			content, _ := head.ReadFile(finding.Path)
			findings = append(findings, finding.Follow(content))
		}
	}
	return findings
}

// seen is the set of hunks that need no second reading. A review that someone asks for reads them all.
func (w *Worker) seen() map[string]bool {
	seen := map[string]bool{}
	if w.Task.Earlier != nil && w.Task.Automatic {
		for _, digest := range w.Task.Earlier.Seen {
			seen[digest] = true
		}
	}
	return seen
}

func unseen(file review.File, seen map[string]bool) review.File {
	file.Hunks = slices.DeleteFunc(slices.Clone(file.Hunks), func(hunk review.Hunk) bool { return seen[hunk.Digest] })
	return file
}

// part is what the entry under way reads.
func (w *Worker) part(files []review.File) (part []review.File) {
	wanted, seen := map[string]bool{}, w.seen()
	for _, name := range w.Work.Review.Parts[w.Entry.Item-1] {
		wanted[name] = true
	}
	for _, file := range files {
		if wanted[file.Path] {
			part = append(part, unseen(file, seen))
		}
	}
	return byImportance(part)
}

// byImportance puts code before its tests, and those before the rest, in case not all can be read.
func byImportance(files []review.File) []review.File {
	var code, tests, rest []review.File
	for _, file := range files {
		switch class := project.Classify(file.Path); {
		case class == project.TestCode:
			tests = append(tests, file)
		case class == project.Prose, class == project.TestData, slices.Contains([]string{".txt", ".json", ".csv", ".svg", ".md"}, path.Ext(file.Path)):
			rest = append(rest, file)
		default:
			code = append(code, file)
		}
	}
	return slices.Concat(code, tests, rest)
}

func (w *Worker) reasonToSkip(file review.File, head *gitops.Tree) string {
	switch {
	case file.Binary:
		return "binary"
	case project.IsLockfile(file.Path):
		return "lockfile"
	case config.Matches(w.Settings.Review.Skip, file.Path):
		return "skipped by the settings"
	case project.IsGenerated(file.Path):
		return "generated"
	}
	content, _ := head.ReadFile(file.Path)
	if !generatedMark.MatchString(text.Head(string(content), 1000)) {
		return ""
	}
	// A change cannot excuse an old file from review by marking it.
	if base, err := w.Site.Mirror.Tree(w.Work.Base); err == nil {
		if content, err := base.ReadFile(file.Path); err == nil && !generatedMark.MatchString(text.Head(string(content), 1000)) {
			return ""
		}
	}
	return "generated"
}
