package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Merge is a pull request that was merged.
type Merge struct {
	Number int
	// Base and Head are its two ends. Commit is what the merge made of the branch that it went Into.
	Base, Head, Commit, Into string
	// Remarks must all be writers'.
	Remarks []Remark
}

// Remark is a review or a comment, perhaps on a line of the head.
type Remark struct {
	Author, Text string
	Path         string
	Line         int
}

// Evidence is all that the model is shown of a merge. It has no place for an issue's title or text, nor for anything
// that a model wrote and nobody merged: a plan, a summary, a command or a finding may repeat what a stranger told it.
type Evidence struct {
	source  string
	remarks []remark
	// The rest is only set for Huginn's own work on the default branch.
	diff    string
	changed []string
	merged  Tree
	trail   []step
	// consulted are the skills that the work read.
	consulted []string
}

// remark is a writer's own words, with the merged lines that they are about.
type remark struct {
	run.Post
	code string
}

// step is a call that the harness carried out. Its path is empty unless the merged tree has it.
type step struct{ stage, tool, path string }

const (
	// Less than minWords, such as a bare command or a word of thanks, states no preference.
	minWords   = 4
	maxRemarks = 40
	maxChanged = 200
)

// Gather reads a merge from a mirror that holds its commits. The journal is that of the runs that made its branch, if
// Huginn did.
func Gather(
	ctx context.Context,
	mirror *gitops.Mirror,
	repo run.Repo,
	merge Merge,
	journal []run.Record,
) (Evidence, error) {
	e := Evidence{source: fmt.Sprint("#", merge.Number)}
	head, err := mirror.Tree(merge.Head)
	if err != nil {
		return e, err
	}
	for _, said := range merge.Remarks {
		words := ownWords(said.Text)
		if len(strings.Fields(words)) >= minWords && len(e.remarks) < maxRemarks {
			e.remarks = append(
				e.remarks,
				remark{run.Post{Author: said.Author, Writer: true, Text: words}, excerpt(head, said.Path, said.Line)},
			)
		}
	}
	if len(journal) == 0 || merge.Into != repo.DefaultBranch {
		return e, nil
	}
	merged, err := mirror.Tree(merge.Commit)
	if err != nil {
		return e, err
	}
	base, err := mirror.MergeBase(ctx, merge.Base, merge.Head)
	if err != nil {
		return e, err
	}
	changes, err := mirror.Changes(ctx, base, merge.Head)
	for _, change := range changes {
		// An unfinished branch still holds its plan, which nobody merges for what it says.
		if merged.Mode(change.Path) != "" && change.Path != run.PlanFile && utf8.ValidString(change.Path) &&
			len(e.changed) < maxChanged {
			e.changed = append(e.changed, change.Path)
		}
	}
	if err != nil || len(e.changed) == 0 {
		return e, err
	}
	e.merged = merged
	e.follow(journal, merged)
	e.diff, err = mirror.Diff(ctx, base, merge.Head, e.changed...)
	return e, err
}

func excerpt(head Tree, path string, line int) string {
	content, err := head.ReadFile(path)
	if err != nil || path == run.PlanFile {
		return ""
	}
	lines := strings.Split(string(content), "\n")
	if line < 1 || line > len(lines) {
		return path
	}
	return path + "\n" + strings.Join(lines[max(line-4, 0):min(line+2, len(lines))], "\n")
}

// follow takes from a journal the names of stages, tools and files, each of which the harness can vouch for.
func (e *Evidence) follow(journal []run.Record, merged *gitops.Tree) {
	var stage string
	var open []agent.Call
	for _, record := range journal {
		event, _ := record.Event() // one that cannot be read leaves a gap
		switch event := event.(type) {
		case run.Entered:
			stage = event.Stage
		case run.Consulted:
			e.consulted = append(e.consulted, event.Skill)
		case run.Said:
			message := event.Message
			if message.Role == agent.RoleAssistant {
				open = message.Calls
			} else if message.Role == agent.RoleTool && len(open) > 0 {
				call := open[0]
				open = open[1:]
				if message.Refused || message.CallID != call.ID {
					continue
				}
				var arguments struct{ Path string }
				if json.Unmarshal([]byte(call.Arguments), &arguments) != nil || merged.Mode(arguments.Path) == "" {
					arguments.Path = ""
				}
				e.trail = append(e.trail, step{stage, call.Tool, arguments.Path})
			}
		}
	}
	e.trail = slices.Compact(e.trail)
}
