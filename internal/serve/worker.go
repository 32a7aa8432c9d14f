package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/gateway"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/github/publish"
	"github.com/huginn-bot/huginn/internal/github/thread"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// A run is ended once it has taken so many workers with it, or has failed so often in a row (about eight minutes).
	maxCrashes  = 5
	maxFailures = 10

	recoveryInterval = 3 * time.Minute
	cleaningInterval = 15 * time.Minute
	retryInterval    = 20 * time.Second
)

// worker does the jobs.
type worker struct {
	Service
	engine    engine.Engine
	app       *api.App
	db        *store.Store
	scores    learn.Scores
	intake    intake.Intake
	publisher publish.Publisher
	gateway   gateway.Gateway
	meters    *meters
	// refused is set while GitHub refuses the App's credentials, or has no deliveries to poll.
	refused atomic.Bool
}

func (s Service) newWorker(ctx context.Context) (w *worker, err error) {
	if s.Settings.GitHub.AppID == 0 && s.Settings.GitHub.PrivateKeyFile == "" {
		return nil, errors.New(
			"no GitHub App is set up; run `huginn setup`, or set HUGINN_GITHUB_APP_ID, HUGINN_GITHUB_PRIVATE_KEY_FILE and HUGINN_GITHUB_WEBHOOK_SECRET",
		)
	}
	problems := []error{s.Settings.CheckGitHub(), s.Settings.CheckModel(), s.Settings.CheckChat()}
	if s.Role == All && s.Settings.GitHub.Poll == 0 {
		problems = append(problems, s.Settings.CheckWebhook())
	}
	err = errors.Join(problems...)
	if err != nil {
		return nil, err
	}
	w = &worker{Service: s, engine: engine.Engine{Settings: s.Settings, Log: s.Log}, meters: newMeters()}
	w.app, err = api.New(s.Settings.GitHub, s.Masker)
	if err != nil {
		return nil, err
	}
	w.engine.Models, err = model.New(s.Settings.Model, s.Log)
	if err != nil {
		return nil, err
	}
	w.engine.Data, err = datadir.New(ctx, s.Settings, s.Hidden...)
	return w, err
}

func (w *worker) connect(db *store.Store) {
	w.db = db
	w.scores = learn.NewScores(db, w.Log)
	w.engine.Experience = learn.NewExperience(db)
	w.intake = intake.Intake{Store: db, App: w.app, Settings: w.Settings, Masker: w.Masker, Log: w.Log}
	w.gateway = gateway.Gateway{
		Services: gateway.Services(w.Settings), Store: db, GitHub: w.intake,
		Settings: w.Settings, Masker: w.Masker, Log: w.Log,
	}
	w.publisher = publish.Publisher{
		Store: db, App: w.app, Handle: w.Settings.GitHub.Handle, Console: w.Settings.ConsoleHome(),
	}
}

func (w *worker) run(ctx context.Context, db *store.Store) error {
	w.Log.Info("working", "workers", w.Settings.Workers, "labels", strings.Join(w.Settings.WorkerLabels, ","),
		"sandbox", w.engine.Data.Tier(), "model", w.Settings.Model.Name)

	ctx, cancel := context.WithCancel(ctx)
	var rounds sync.WaitGroup
	defer rounds.Wait()
	defer cancel()
	rounds.Go(func() { w.fetchDeliveries(ctx) })
	rounds.Go(func() { w.keepTime(ctx) })
	rounds.Go(func() { w.gateway.Run(ctx) })
	rounds.Go(func() {
		w.repeat(ctx, cleaningInterval, "clean up", func(ctx context.Context) error {
			return errors.Join(
				w.scores.CountAll(ctx),
				db.Prune(ctx, w.Settings.Keep),
				w.engine.Data.Clean(ctx, w.Settings.Keep),
			)
		})
	})
	capacity := store.Capacity{Runs: w.Settings.Workers, Labels: w.Settings.WorkerLabels, Drain: w.Settings.Drain}
	return db.Queue.Work(ctx, capacity, w.do)
}

// fetchDeliveries asks GitHub for what has not come by webhook.
func (w *worker) fetchDeliveries(ctx context.Context) {
	var since, swept time.Time
	w.repeat(
		ctx,
		max(cmp.Or(w.Settings.GitHub.Poll, recoveryInterval), time.Second),
		"fetch deliveries",
		func(ctx context.Context) error {
			began := time.Now()
			if began.Sub(swept) > time.Hour { // in case it was later still
				since = time.Time{}
				swept = began
			}
			err := w.intake.Recover(ctx, since)
			status := api.Status(err)
			w.refused.Store(
				status == http.StatusUnauthorized || status == http.StatusNotFound && w.Settings.GitHub.Poll > 0,
			)
			if err == nil {
				since = began.Add(-intake.ListingLag)
			}
			return err
		},
	)
}

// trouble is why the worker could do no run now, or empty.
func (w *worker) trouble() string {
	if w.refused.Load() {
		return "GitHub refuses the App's credentials, or the list of its deliveries"
	} else if !w.engine.Data.Writable() {
		return "the data folder cannot be written"
	}
	return ""
}

func (w *worker) repeat(ctx context.Context, interval time.Duration, what string, do func(context.Context) error) {
	for ctx.Err() == nil {
		wait := interval
		err := do(ctx)
		if err != nil && ctx.Err() == nil {
			w.Log.Warn("could not "+what, "error", err)
			wait = min(wait, retryInterval)
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

func (w *worker) do(ctx context.Context, job store.Job) error {
	switch job.Kind {
	case store.Deliver:
		return w.intake.Handle(ctx, job.Key)
	case store.Show:
		return w.publisher.Show(ctx, job.Key)
	case store.HandleChat:
		return w.gateway.Handle(ctx, job.Key)
	case store.ShowChat:
		return w.gateway.Show(ctx, job.Key)
	case store.Learn:
		return w.learn(ctx, job)
	case store.Listen:
		return w.db.Leases.Listen(ctx, job.Key, func(ctx context.Context, lease store.Lease) error {
			defer w.scores.CountIfEnded(ctx, lease.Run)
			return engine.Listen(ctx, w.journal(lease))
		})
	case store.Drive:
		return w.db.Leases.Drive(ctx, job.Key, w.Settings.Caps, func(ctx context.Context, lease store.Lease) error {
			defer w.scores.CountIfEnded(ctx, lease.Run)
			return w.drive(ctx, lease, job.Failures)
		})
	}
	return fmt.Errorf("only a newer Huginn can do a job of the kind %q", job.Kind)
}

func (w *worker) journal(lease store.Lease) *run.Journal {
	lease.Masker = w.Masker
	measure := w.meters.watch(lease.Run)
	lease.Watch = func(event run.Event, r *run.Run) {
		measure(event, r)
		if w.Watch != nil {
			w.Watch(event, r)
		}
		switch event := event.(type) {
		case run.Entered:
			w.Log.Info("entered a stage", "run", r.ID, "stage", event.Stage)
		case run.Concluded:
			w.Log.Info("a run ended", "run", r.ID, "state", event.State, "cause", event.Cause,
				"tokens", r.Spend.Tokens())
		}
	}
	return lease.Journal
}

func (w *worker) drive(ctx context.Context, lease store.Lease, failures int) error {
	j := w.journal(lease)
	if lease.Crashes >= maxCrashes && j.Conclusion == nil {
		reason := fmt.Sprintf("%d workers in a row died while they had this run, so it was set aside.", lease.Crashes)
		return j.Add(ctx, j.Conclude(run.Setback{Cause: run.Fault, Reason: reason}))
	}
	repo, err := w.app.Locate(ctx, j.Task.Repo)
	if err == nil {
		host := repo.Host(w.Settings)
		host.Allowance = w.allowance(j.Task.Repo.ID)
		host.PullOf = func(ctx context.Context, commit string) int { return thread.FirstPullOf(ctx, repo, commit) }
		err = w.engine.Drive(ctx, j, host)
	}
	_, postponed := store.Postponed(err)
	if err == nil || postponed || ctx.Err() != nil || errors.Is(err, run.ErrJournal) || failures < maxFailures {
		return err
	}
	return j.Add(
		ctx,
		j.Conclude(run.Setback{Cause: run.Fault, Reason: "The run kept failing.", Output: text.Cut(err.Error(), 2000)}),
	)
}

// allowance is nil unless a cap limits what the model may be used for in a day.
func (w *worker) allowance(repo int64) func(context.Context) error {
	caps := w.Settings.Caps
	if caps.Repository == (config.Share{Runs: caps.Repository.Runs}) &&
		caps.Total == (config.Share{Runs: caps.Total.Runs}) {
		return nil
	}
	return func(ctx context.Context) error {
		reached, err := w.db.Ledger.Exhausted(ctx, caps, repo, 0, false)
		if reached == "" {
			return err
		}
		return run.Setback{Cause: run.Budget, Reason: "The operator's limit of " + reached + " was reached."}
	}
}
