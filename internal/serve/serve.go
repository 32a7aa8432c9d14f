// Package serve is the long-running service: it takes webhooks in, and wakes whatever has work to do.
package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/serve/listen"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/webhook"
)

// Role is what one process of the service does.
type Role string

// The roles. Any number of processes can share a database, and need share nothing else.
const (
	All Role = "all"
	// Web only stores deliveries, so it needs neither the App's key nor a sandbox.
	Web    Role = "web"
	Worker Role = "worker"
)

// Service is one process's part.
type Service struct {
	Settings config.Operator
	Role     Role
	Log      *slog.Logger
	Masker   *text.Masker
	// Hidden are further files that no sandbox may show.
	Hidden []string
	// Beside is what runs for as long as the service does. An error from one ends them all.
	Beside []func(context.Context, Shared) error
	// Watch, if set, is shown each event that this process stores. It must not wait.
	Watch func(run.Event, *run.Run)
}

// Shared is what the service shares with whatever runs beside it.
type Shared struct {
	Store *store.Store
	// Intake is nil in a process that lacks the App's key.
	Intake *intake.Intake
}

// Run serves until ctx ends, and then saves what is under way.
func (s Service) Run(ctx context.Context) (err error) {
	var w *worker
	switch s.Role {
	case Web:
		err = s.Settings.CheckWebhook()
	case All, Worker:
		w, err = s.newWorker(ctx)
	default:
		err = fmt.Errorf("there is no role %q; use web, worker or all", s.Role)
	}
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Settings.Listen)
	if err != nil {
		return fmt.Errorf("%w; set HUGINN_LISTEN to a free host:port", err)
	}
	defer listener.Close()
	db, err := store.Open(ctx, s.Settings, s.Log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	routes, err := s.routes(db, w)
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.answer(ctx, listener, routes) })
	if s.Settings.MetricsListen != "" {
		group.Go(func() error { return s.offerMetrics(ctx, db, w) })
	}
	shared := Shared{Store: db}
	if w != nil {
		w.connect(db)
		shared.Intake = &w.intake
		group.Go(func() error { return w.run(ctx, db) })
	} else {
		shared.Intake = s.webIntake(db)
	}
	for _, beside := range s.Beside {
		group.Go(func() error { return beside(ctx, shared) })
	}
	s.Log.Info("serving", "address", listener.Addr().String(), "role", s.Role)
	return group.Wait()
}

// webIntake lets the console of a process that does no work start runs, if that process has been given the App's key.
func (s Service) webIntake(db *store.Store) *intake.Intake {
	if s.Settings.GitHub.PrivateKeyFile == "" {
		return nil
	}
	app, err := api.New(s.Settings.GitHub, s.Masker)
	if err != nil {
		s.Log.Warn("this process cannot start runs", "error", err)
		return nil
	}
	return &intake.Intake{Store: db, App: app, Settings: s.Settings, Masker: s.Masker, Log: s.Log}
}

func (s Service) offerMetrics(ctx context.Context, db *store.Store, w *worker) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Settings.MetricsListen)
	if err != nil {
		return fmt.Errorf("%w; set HUGINN_METRICS_LISTEN to a free host:port, other than HUGINN_LISTEN", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metricsHandler(db, w))
	return s.answer(ctx, listener, routes)
}

func (s Service) routes(db *store.Store, worker *worker) (http.Handler, error) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		// The route is public, so it repeats no error.
		trouble := db.Trouble(r.Context())
		if trouble == "" && worker != nil {
			trouble = worker.trouble()
		}
		if trouble != "" {
			http.Error(w, trouble, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	secrets := s.Settings.GitHub.WebhookSecrets()
	if s.Role == Worker || len(secrets) == 0 {
		return routes, nil
	}
	hook, err := webhook.NewHandler(db.Deliveries, secrets...)
	if err == nil {
		routes.Handle("POST /webhook", hook)
	}
	return routes, err
}

func (s Service) answer(ctx context.Context, listener net.Listener, routes http.Handler) error {
	server := &http.Server{
		Handler:      routes,
		WriteTimeout: 40 * time.Second,
		ErrorLog:     slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
	}
	return listen.Serve(
		ctx,
		server,
		listener,
		10*time.Second,
	) // what it cuts off was not acknowledged, and is recovered
}
