package intake

import (
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/page"
	"github.com/huginn-bot/huginn/internal/github/thread"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/github/verb"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

// ownCheck is one of the checks that Huginn puts on a pull request.
type ownCheck struct {
	// name is the check's on GitHub. verb asks for it, and also names its loop.
	name, verb string
	start      func(context.Context, *trigger.Trigger, run.Task) error
}

var (
	proofCheck  = ownCheck{page.ProofName, "verify", verb.StartVerify}
	reviewCheck = ownCheck{page.ReviewName, "review", verb.StartReview}
	ownChecks   = []ownCheck{proofCheck, reviewCheck}
)

// waitingKey starts the key of a check that only says why it has not run.
const waitingKey = "waiting"

func hasRun(check *thread.Check) bool {
	return check != nil && !strings.HasPrefix(check.Key, waitingKey)
}

// whyNotAutomatic holds a reason, by its name, for each check that does not run on the pull request unless asked for.
func whyNotAutomatic(ctx context.Context, t *trigger.Trigger) (map[string]string, error) {
	both := func(why string) map[string]string {
		return map[string]string{proofCheck.name: why, reviewCheck.name: why}
	}
	if t.Thread.Author.IsBot {
		return both("A bot opened this pull request, and Huginn does not run a bot's code unasked."), nil
	}
	writer, err := t.GitHub.Writer(ctx, t.Thread.Author.Login)
	if err != nil || !writer {
		return both("The author has no write access, so Huginn does not run their code unasked."), err
	}
	settings, err := t.GitHub.Settings(ctx, t.Settings)
	why := map[string]string{}
	if settings.Verify != "auto" {
		why[proofCheck.name] = "The repository's settings do not have `verify: auto`."
	}
	if !settings.Review.Auto {
		why[reviewCheck.name] = "The repository's settings turn `review.auto` off."
	}
	return why, err
}

// explainRequired puts the reason for not running on each check that the base requires and the event's head lacks.
// GitHub would only show it as expected, for ever. A check that is not required gets nothing, and nor does a draft.
func explainRequired(ctx context.Context, t *trigger.Trigger, why map[string]string) error {
	pull := t.Event.Pull
	if len(why) == 0 || pull.Draft {
		return nil
	}
	required, err := t.GitHub.RequiredChecks(ctx, pull.BaseRef)
	if err != nil {
		return err
	}
	for _, check := range ownChecks {
		if why[check.name] == "" || !slices.Contains(required, check.name) {
			continue
		}
		shown, err := t.Thread.OwnCheck(ctx, pull.HeadSHA, check.name)
		if err == nil && shown == nil {
			err = check.showWaiting(ctx, t, pull.HeadSHA, why[check.name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c ownCheck) showWaiting(ctx context.Context, t *trigger.Trigger, commit, why string) error {
	return t.Thread.SetCheck(ctx, commit, waitingKey, page.WaitingCheck(c.name, why, t.Command(c.verb)))
}

// explainIfNotStarted follows a start for which GitHub already waits. A daily cap may have refused it.
func (c ownCheck) explainIfNotStarted(ctx context.Context, t *trigger.Trigger, commit string) error {
	started, err := t.Handled(ctx)
	if started || err != nil {
		return err
	}
	return c.showWaiting(ctx, t, commit, "Huginn could not start a run, as happens once a daily limit is reached.")
}

// rerun answers the Re-run button of one check, or of all, as it would the writer's command.
func rerun(ctx context.Context, t *trigger.Trigger) error {
	asked := t.Event.Check
	writer, err := t.ByWriter(ctx)
	if err != nil || !writer {
		return err
	}
	pull, err := t.Thread.Pull(ctx)
	if err != nil || !pull.Open || pull.HeadSHA != asked.HeadSHA {
		return err
	}
	t.Thread.Describe(pull)
	delivery := t.RequestID
	for _, check := range ownChecks {
		wanted := asked.Name == check.name
		if asked.Name == "" { // the whole suite
			shown, err := t.Thread.OwnCheck(ctx, asked.HeadSHA, check.name)
			if err != nil {
				return err
			}
			wanted = shown != nil
		}
		if !wanted || t.Has(check.underWay) { // a second click pays for no second run
			continue
		}
		t.RequestID = delivery + " " + check.verb
		err := check.start(ctx, t, run.Task{Request: run.Post{Author: t.Event.Sender.Login, Writer: true}})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c ownCheck) underWay(row store.Row) bool {
	return permit.Unfinished(row) && loop.KindOf(row.Loop) == loop.KindOf(c.verb)
}

// pullWithCommit finds the pull request of a check whose event names none, as for one from a fork.
func pullWithCommit(ctx context.Context, t *trigger.Trigger) (int, error) {
	return thread.OpenPullAt(ctx, t.GitHub, t.Event.Check.HeadSHA)
}
