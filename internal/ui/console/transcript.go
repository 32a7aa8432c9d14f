package console

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/console/scoped"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

type transcriptQuery struct {
	ID    string `path:"id"`
	From  int    `query:"from" max:"2147483647" doc:"How many lines to leave out at the start."`
	Limit int    `query:"limit" default:"10000" max:"10000"`
	Head  int    `query:"head" max:"2147483647" doc:"The most bytes to give of each line's text. By default it is whole."`
}

// Transcript is a stretch of one. Lines never change once they are there.
type Transcript struct {
	Lines []Line `json:"lines"`
	Total int    `json:"total"`
}

// Line is one step of a transcript.
type Line struct {
	story.Line
	// Cut is set if the text goes on.
	Cut bool `json:"cut,omitempty"`
}

func (c caller) transcript(ctx context.Context, q transcriptQuery) (Transcript, error) {
	return read(ctx, c, q.ID, func(_ scoped.Run, s *story.Story) (Transcript, error) {
		wanted := s.Transcript[min(q.From, len(s.Transcript)):]
		lines := make([]Line, min(len(wanted), q.Limit))
		for i := range lines {
			line := wanted[i]
			line.Text = text.Head(line.Text, cmp.Or(q.Head, len(line.Text)))
			lines[i] = Line{line, len(line.Text) < len(wanted[i].Text)}
		}
		return Transcript{lines, len(s.Transcript)}, nil
	})
}

type searchQuery struct {
	ID     string `path:"id"`
	Phrase string `query:"q" search:"true" doc:"Text to find, in any letter case."`
}

// Matches are the first lines of a transcript that hold a phrase.
type Matches struct {
	Matches []story.Match `json:"matches,omitempty"`
	// Total counts all such lines.
	Total int `json:"total"`
}

const maxMatches = 200

func (c caller) search(ctx context.Context, q searchQuery) (Matches, error) {
	if strings.TrimSpace(q.Phrase) == "" {
		return Matches{}, problem(http.StatusBadRequest, "Give the text to find as q.")
	}
	return read(ctx, c, q.ID, func(_ scoped.Run, s *story.Story) (Matches, error) {
		matches, total := s.Search(q.Phrase, maxMatches)
		return Matches{matches, total}, nil
	})
}
