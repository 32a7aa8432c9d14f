//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
)

// TestScorecard times `huginn runs analyze --json` from start to exit. Each run has the counts of one scripted fix.
// They are spread over 50 repositories, 4 models and a year, and two in three have a merged pull request.
func TestScorecard(t *testing.T) {
	first := servetest.Start(t, servetest.Sample(nil), servetest.Honest(nil), nil)
	first.Ask("@huginn fix")
	records, err := first.DB.Journals.Records(t.Context(), first.Ends(1, run.Done).ID)
	servetest.Must(t, err)
	tally, err := score.Count(records)
	servetest.Must(t, err)

	// Each run has that fix's tally. They spread over 50 repositories, 4 models and a year, and two in three have a
	// pull request.
	scorecard := func(runs int) func() time.Duration {
		w := servetest.New(t, nil, nil, nil)
		w.Exec(fmt.Sprintf(`
			INSERT INTO runs (id, origin, loop, installation, repo_id, repo, number, title, automatic, ended_at, state, cause, verdict, pull, prompt_tokens, cost, model)
			SELECT md5(n::text), n, 'fix', 1, n %% 50, 'acme/' || n %% 50, 2 * n, 'A bug', false, now() - n %% 365 * interval '1 day',
				(ARRAY['failed', 'done', 'done'])[n %% 3 + 1], (ARRAY['stuck', 'completed', 'completed'])[n %% 3 + 1], 'proven', sign(n %% 3) * (2 * n + 1), 50000, 0.1, 'model-' || n / 50 %% 4
			FROM generate_series(1, %d) n`, runs))
		w.Exec(`INSERT INTO fates SELECT repo_id, pull, 'merged' FROM runs WHERE pull > 0; INSERT INTO reverts SELECT repo_id, pull FROM runs WHERE pull % 100 = 1`)
		failed := tally
		failed.Cause = score.Lost
		_, err := w.SQL.Exec(t.Context(), `INSERT INTO tallies SELECT id, $1, ended_at, cause, CASE state WHEN 'done' THEN $2::json ELSE $3::json END FROM runs`, score.Version, tally, failed)
		servetest.Must(t, err)
		w.Exec(`VACUUM ANALYZE`)
		return func() time.Duration {
			var printed string
			took := timed(func() { printed, _, _ = w.Run("", nil, "runs", "analyze", "--json") })
			var card score.Card
			err := json.Unmarshal([]byte(printed), &card)
			if err != nil || card.Runs != runs || card.Stages["implement"].Entries != runs {
				t.Fatalf("%d of %d runs were counted: %v", card.Runs, runs, err)
			}
			return took
		}
	}
	large, small := interleave(5, scorecard(100_000), scorecard(10_000))
	figure{"Scorecard over 100,000 runs", seconds, large.seconds(), small.seconds(), "10,000 runs"}.wantRatioAtMost(t, 12)
}
