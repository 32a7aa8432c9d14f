// Package refine proposes edits to a loop's file, from the figures of its runs.
//
// It is given counts and the file, and never what anyone said in a run, so nobody can write into a loop by way of an
// issue. It only gives text: applying that is up to a person.
package refine

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// Scorer adds runs up.
type Scorer interface {
	Scorecard(ctx context.Context, filter score.Filter) (score.Card, error)
}

// Proposal is a loop's next version. Without edits there is none.
type Proposal struct {
	Loop string `json:"loop"`
	// Version is the one in force, and Runs counts those that it has had.
	Version int    `json:"version"`
	Runs    int    `json:"runs"`
	Edits   []Edit `json:"edits"`
	// ByHand are those that cannot be made in the file as it is written.
	ByHand []Edit `json:"by_hand,omitempty"`
	Path   string `json:"path"`
	// New is set if the loop is Huginn's own, which the file would replace.
	New     bool   `json:"new_file"`
	Diff    string `json:"diff"`
	Content []byte `json:"-"`
}

// Edit is one change, with the figures behind it.
type Edit struct {
	What string `json:"what"`
	Why  string `json:"why"`

	// write makes it in a file, and mean in what that file should come to.
	write []writing
	mean  func(*loop.Loop)
}

// Propose reads a loop from a catalog, and goes by the repositories' runs of that version of it.
func Propose(ctx context.Context, from catalog.Catalog, name string, scores Scorer, repos ...string) (Proposal, error) {
	file, before, err := from.Source(name)
	if err != nil {
		return Proposal{}, err
	}
	now, err := from.Parse(file, before)
	if err != nil {
		return Proposal{}, err
	}
	card, err := scores.Scorecard(ctx, score.Filter{Repos: repos, Loop: now.Name, LoopVersion: now.Version})
	if err != nil {
		return Proposal{}, err
	}
	p := Proposal{
		Loop:    now.Name,
		Version: now.Version,
		Runs:    card.Runs,
		Edits:   []Edit{},
		Path:    path.Join(catalog.LoopsDir, path.Base(file)),
	}
	p.New = p.Path != file
	if card.Runs < score.Enough {
		return p, nil
	}
	// The new version keeps these figures from speaking for the same edits again.
	d := draft{catalog: from, file: file, content: before, loop: now}
	bumped := d.make(
		Edit{write: []writing{set(now.Version+1, "name", "version")}, mean: func(l *loop.Loop) { l.Version++ }},
	)
	for _, edit := range edits(now, card.Figures) {
		if bumped && d.make(edit) {
			p.Edits = append(p.Edits, edit)
		} else {
			p.ByHand = append(p.ByHand, edit)
		}
	}
	if len(p.Edits) > 0 {
		p.Content, p.Diff = d.content, diff(p.Path, p.New, string(before), string(d.content))
	}
	return p, nil
}

func diff(file string, isNew bool, before, after string) string {
	header, old := fmt.Sprintf("diff --git a/%s b/%[1]s\n", file), "a/"+file
	if isNew {
		header = header + "new file mode 100644\n"
		old = "/dev/null"
		before = ""
	}
	return header + udiff.Unified(old, "b/"+file, before, after)
}

// Title is for a commit or a pull request.
func (p Proposal) Title() string { return fmt.Sprintf("Refine the loop %s", p.Loop) }

// Name tells the proposal from those for other loops and versions.
func (p Proposal) Name() string { return fmt.Sprintf("%s-v%d", p.Loop, p.Version+1) }

// Text explains it in a terminal.
func (p Proposal) Text() string { return p.explain(text.Terminal) }

// Markdown is Text for a pull request.
func (p Proposal) Markdown() string { return p.explain(markdown.Inline) }

func (p Proposal) explain(safe func(string) string) string {
	runs := fmt.Sprintf("Version %d of the loop %s has had %s", p.Version, p.Loop, text.Plural(p.Runs, "run"))
	if p.Runs < score.Enough {
		return fmt.Sprintf("%s here. Nothing is proposed before %d.", runs, score.Enough)
	} else if len(p.Edits)+len(p.ByHand) == 0 {
		return runs + ", and their figures speak for no edit."
	}
	var parts []string
	list := func(heading string, edits []Edit) {
		for _, edit := range edits {
			heading += "\n- " + safe(edit.What+" "+edit.Why)
		}
		if len(edits) > 0 {
			parts = append(parts, heading)
		}
	}
	list(runs+". Their figures speak for these edits, which no run has tried yet:\n", p.Edits)
	list(
		map[bool]string{true: runs + ". "}[len(p.Edits) == 0]+"These edits cannot be made in the file as it is written, so they are left to you:\n",
		p.ByHand,
	)
	if p.New && len(p.Edits) > 0 {
		parts = append(
			parts,
			"The new file takes the place of Huginn's own loop, and so gets none of its later changes.",
		)
	}
	return strings.Join(parts, "\n\n")
}
