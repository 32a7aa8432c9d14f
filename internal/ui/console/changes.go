package console

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/change"
	"github.com/huginn-bot/huginn/internal/ui/console/scoped"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

type changeQuery struct {
	ID   string `path:"id"`
	Of   string `query:"of" default:"all" doc:"all for the branch against its base or for a chat's writes, held for what the run holds back, or the id of one of its commits."`
	Path string `query:"path" doc:"One of the change's files."`
}

// Changes is a change, file by file.
type Changes struct {
	Files []File `json:"files"`
	// Wait is the seq of the wait that holds it back.
	Wait int `json:"wait,omitempty"`
	// Note says why files may be missing.
	Note string `json:"note,omitempty"`
}

// File is one file's part of a change.
type File struct {
	change.File
	// Cut is set if the diff goes on.
	Cut bool `json:"cut,omitempty"`
	// Whole is set if the file itself can be downloaded.
	Whole bool `json:"whole"`
	// Risk says why a write to a work tree deserves a closer look.
	Risk string `json:"risk,omitempty"`
	// Approved is a person's word on this file, once the run has heard it.
	Approved *bool `json:"approved,omitempty"`
}

// What a page is given of a change. Downloads have no such limits.
const (
	maxFiles      = 500
	maxFileDiff   = 100 << 10
	maxChangeDiff = 2 << 20
)

func (c caller) changes(ctx context.Context, q changeQuery) (Changes, error) {
	found, err := c.find(ctx, q)
	shown := Changes{Files: []File{}, Wait: found.wait, Note: found.Note}
	if len(found.Files) > maxFiles {
		total := text.Plural(len(found.Files), "file")
		shown.Note = "Only the first " + text.Number(maxFiles) + " of " + total + " are shown. The patch has them all."
		found.Files = found.Files[:maxFiles]
	}
	room := maxChangeDiff
	for _, each := range found.Files {
		file, diff := File{File: each, Whole: found.whole(each)}, c.masker.Mask(each.Diff)
		file.Diff = text.Head(diff, min(room, maxFileDiff))
		file.Cut = len(file.Diff) < len(diff)
		room -= len(file.Diff)
		if each.Write != nil {
			file.Risk = each.Write.Risk
		}
		approved, decided := found.verdicts[each.Path]
		if decided {
			file.Approved = &approved
		}
		shown.Files = append(shown.Files, file)
	}
	return shown, err
}

func (c caller) patch(ctx context.Context, q changeQuery) (download, error) {
	found, err := c.find(ctx, q)
	if err != nil {
		return download{}, err
	}
	patch, err := found.Patch(ctx, c.masker)
	if errors.Is(err, change.ErrIncomplete) {
		return download{}, problem(http.StatusConflict,
			"The patch would not apply, since this machine's data folder lacks the change and %s.", err)
	}
	if len(found.Files) == 0 && found.Note != "" {
		return download{}, problem(http.StatusConflict, "%s", found.Note)
	}
	return c.download(path.Base(cmp.Or(q.Path, q.ID))+".patch", patch), err
}

func (c caller) file(ctx context.Context, q changeQuery) (download, error) {
	if q.Path == "" {
		return download{}, problem(http.StatusBadRequest, "Name the file with path.")
	}
	found, err := c.find(ctx, q)
	if err != nil {
		return download{}, err
	}
	file := found.Files[0]
	if !found.whole(file) {
		return download{}, problem(http.StatusNotFound, "The file itself is not here. Download its patch.")
	} else if found.Mirror == nil {
		return c.download(path.Base(file.Path), string(file.Write.Content)), nil
	}
	tree, err := found.Mirror.Tree(found.Tree)
	if err != nil {
		return download{}, err
	}
	content, err := tree.ReadFile(file.Path)
	return c.download(path.Base(file.Path), string(content)), err
}

// download leaves every byte as it is, unless one of Huginn's own secrets is among them.
func (c caller) download(name, content string) download {
	if c.masker.Holds(content) {
		content = c.masker.Mask(content)
	}
	return download{name, content}
}

// located is the change that a query names. If it is held back, it has the wait's seq, and the verdicts on its files so
// far.
type located struct {
	change.Change
	wait     int
	verdicts map[string]bool
}

// whole reports whether a file can be had as the change leaves it. The journal leaves out large ones.
func (f located) whole(file change.File) bool {
	if f.Mirror == nil {
		return file.Write != nil && len(file.Write.Content) > 0
	}
	return file.Kind != "deleted" && !strings.Contains(file.Diff, "\n+Subproject commit ")
}

func (c caller) find(ctx context.Context, q changeQuery) (found located, err error) {
	source, err := read(ctx, c, q.ID, func(_ scoped.Run, s *story.Story) (change.Source, error) {
		r := s.Run
		switch {
		case q.Of == "all":
			return change.Whole(r), nil
		case q.Of == "held":
			if r.Wait != nil && r.Wait.Approval != nil {
				found.wait = r.Wait.Seq
				found.verdicts = maps.Clone(r.Wait.Files)
			}
			return change.ToApprove(r), nil
		case slices.ContainsFunc(r.Work.Commits, func(commit run.Commit) bool { return commit.ID == q.Of }),
			slices.ContainsFunc(s.Timeline, func(moment story.Moment) bool { return moment.Commit == q.Of }):
			return change.Commit(r, q.Of), nil
		}
		return change.Source{}, problem(http.StatusNotFound, "The run has made no such commit.")
	})
	if err != nil {
		return located{}, err
	}
	found.Change = source.Read(ctx, c.dataDir)
	if q.Path != "" {
		found.Files = slices.DeleteFunc(found.Files, func(file change.File) bool { return file.Path != q.Path })
		if len(found.Files) == 0 {
			return located{}, problem(http.StatusNotFound, "The change has no such file.")
		}
	}
	return found, nil
}
