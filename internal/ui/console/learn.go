package console

import (
	"context"
	"time"

	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/store"
)

// Knowledge is what is known of one repository.
type Knowledge struct {
	// Repos are all of which anything is known.
	Repos []store.Memory `json:"repos"`
	// Repo is the key of this one.
	Repo string `json:"repo"`
	// Facts are the newest thousand.
	Facts  []store.Fact  `json:"facts"`
	Skills []store.Skill `json:"skills"`
}

func (c *Console) knowledge(ctx context.Context, in struct {
	Repo string `query:"repo" doc:"A repository's key. By default it is the first."`
}) (known Knowledge, err error) {
	known.Repos, err = c.Store.Knowledge.Memories(ctx)
	if err != nil {
		return known, err
	}
	known.Repo = in.Repo
	if in.Repo == "" && len(known.Repos) > 0 {
		known.Repo = known.Repos[0].Key
	}
	known.Facts, err = c.Store.Knowledge.Facts(ctx, known.Repo, 1000)
	if err == nil {
		known.Skills, err = c.Store.Knowledge.Skills(ctx, known.Repo)
	}
	return known, err
}

func (c *Console) forget(ctx context.Context, in struct {
	Repo string `path:"repo"`
	Name string `path:"name"`
}) (Done, error) {
	return Done{}, c.Store.Knowledge.Forget(ctx, in.Repo, in.Name)
}

// Scorecard is what `huginn runs analyze --json` prints, with words for its causes.
type Scorecard struct {
	score.Card
	// Meanings says what happened in the runs of each cause, as a clause.
	Meanings map[score.Cause]string `json:"meanings"`
}

func (c *Console) scorecard(ctx context.Context, in struct {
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
	card, err := learn.NewScores(c.Store, c.Log).Scorecard(ctx, filter)
	meanings := map[score.Cause]string{}
	for cause := range card.Causes {
		meanings[cause] = cause.Words()
	}
	return Scorecard{card, meanings}, err
}
