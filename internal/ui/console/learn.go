package console

import (
	"context"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/store"
)

// Knowledge is what is known of one repository.
type Knowledge struct {
	// Repos are all of which anything is known.
	Repos []store.Memory `json:"repos"`
	// Repo is the key of this one.
	Repo string `json:"repo"`
	// Facts are the newest thousand that hold the words.
	Facts  []store.Fact  `json:"facts"`
	Skills []store.Skill `json:"skills"`
	// Matches counts what holds the words, in each repository that has any.
	Matches []store.Memory `json:"matches"`
	// CanForget is set if you may change this one's.
	CanForget bool `json:"can_forget"`
}

const maxFacts = 1000

func (c caller) knowledge(ctx context.Context, in struct {
	Repo  string `query:"repo" doc:"A repository's key. By default it is the first that has a match."`
	Words string `query:"q" search:"true" doc:"Words that must each be in a fact or a skill, or in its id."`
}) (Knowledge, error) {
	repos, err := c.data.Memories(ctx, "")
	if err != nil {
		return Knowledge{}, err
	}
	known := Knowledge{Repos: repos, Repo: in.Repo, Facts: []store.Fact{}, Skills: []store.Skill{}, Matches: repos}
	if in.Words != "" {
		known.Matches, err = c.data.Memories(ctx, in.Words)
	}
	if err != nil || in.Repo == "" && len(repos) == 0 {
		return known, err
	}
	if in.Repo == "" {
		known.Repo = slices.Concat(known.Matches, repos)[0].Key
	}
	known.CanForget = c.data.CanForget(known.Repo)
	known.Facts, known.Skills, err = c.data.Known(ctx, known.Repo, in.Words, maxFacts)
	return known, err
}

func (c caller) forget(ctx context.Context, in struct {
	Repo string `path:"repo"`
	Name string `path:"name"`
}) (Done, error) {
	return Done{}, c.data.Forget(ctx, in.Repo, in.Name)
}

// Scorecard is what `huginn runs analyze --json` prints, with words for its causes.
type Scorecard struct {
	score.Card
	// Meanings says what happened in the runs of each cause, as a clause.
	Meanings map[score.Cause]string `json:"meanings"`
}

func (c caller) scorecard(ctx context.Context, in struct {
	Repo  string `query:"repo" doc:"owner/name, or the path of a clone."`
	Model string `query:"model"`
	Loop  string `query:"loop"`
	Days  int    `query:"days" max:"65535" doc:"Only the runs that ended in the last so many days."`
}) (Scorecard, error) {
	filter := score.Filter{Model: in.Model, Loop: in.Loop}
	if in.Repo != "" {
		filter.Repos = []string{in.Repo}
	}
	if in.Days > 0 {
		filter.Since = time.Now().AddDate(0, 0, -in.Days)
	}
	card, err := c.data.Scorecard(ctx, filter)
	meanings := map[score.Cause]string{}
	for cause := range card.Causes {
		meanings[cause] = cause.Words()
	}
	return Scorecard{card, meanings}, err
}
