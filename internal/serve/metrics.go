package serve

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
)

// meters count what this process's runs do.
type meters struct {
	runs, tokens, cost *prometheus.CounterVec
	stages             *prometheus.HistogramVec
}

func newMeters() *meters {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &meters{
		runs:   counter("huginn_runs_total", "Runs that ended.", "loop", "state", "cause"),
		tokens: counter("huginn_tokens_total", "Tokens used.", "model", "kind"),
		cost:   counter("huginn_cost_dollars_total", "What the tokens cost, where prices are set.", "model"),
		stages: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "huginn_stage_seconds",
			Help:    "Time spent in a stage, without waits for people.",
			Buckets: prometheus.ExponentialBuckets(1, 3, 9),
		}, []string{"loop", "stage"}),
	}
}

// watch follows a run from where it stands.
func (m *meters) watch(from *run.Run) func(run.Event, *run.Run) {
	spend, entered := from.Spend, from.Worked
	return func(event run.Event, r *run.Run) {
		if r.Spend.Tokens() > spend.Tokens() {
			m.tokens.WithLabelValues(r.Model, "prompt").Add(float64(max(r.Spend.Prompt-spend.Prompt, 0)))
			m.tokens.WithLabelValues(r.Model, "completion").Add(float64(max(r.Spend.Completion-spend.Completion, 0)))
			m.cost.WithLabelValues(r.Model).Add(max(r.Spend.Cost-spend.Cost, 0))
			spend = r.Spend
		}
		switch event := event.(type) {
		case run.Entered:
			entered = r.Worked
		case run.Left:
			m.stages.WithLabelValues(r.Task.Loop, r.Visits[len(r.Visits)-1].Stage).
				Observe((r.Worked - entered).Seconds())
		case run.Concluded:
			m.runs.WithLabelValues(r.Task.Loop, string(event.State), string(event.Cause)).Inc()
		}
	}
}

func metricsHandler(db *store.Store, w *worker) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		queueGauges(db),
	)
	if w != nil {
		registry.MustRegister(w.meters.runs, w.meters.tokens, w.meters.cost, w.meters.stages, rateGauge(w.app))
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// queueGauges count for all machines. Without a database, their series are absent.
func queueGauges(db *store.Store) prometheus.CollectorFunc {
	describe := func(name, label, help string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, []string{label}, nil)
	}
	depth := describe("huginn_queue_depth", "kind", "Jobs that are still to be done, on all machines.")
	age := describe("huginn_queue_age_seconds", "kind", "The age of the oldest of them.")
	runs := describe("huginn_queue_runs", "worker_label",
		"Runs that have or need a worker with a label, on all machines.")
	return func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		backlogs, _ := db.Queue.Backlogs(ctx)
		for _, backlog := range backlogs {
			out <- gauge(depth, string(backlog.Kind), float64(backlog.Depth))
			out <- gauge(age, string(backlog.Kind), backlog.Oldest.Seconds())
		}
		demands, _ := db.Queue.Demands(ctx)
		for _, demand := range demands {
			out <- gauge(runs, demand.Label, float64(demand.Runs))
		}
	}
}

func gauge(described *prometheus.Desc, label string, value float64) prometheus.Metric {
	return prometheus.MustNewConstMetric(described, prometheus.GaugeValue, value, label)
}

func rateGauge(app *api.App) prometheus.CollectorFunc {
	remaining := prometheus.NewDesc(
		"huginn_github_rate_limit_remaining",
		"Requests left, as of GitHub's last answer.",
		[]string{"installation"},
		nil,
	)
	return func(out chan<- prometheus.Metric) {
		for installation, left := range app.Allowances() {
			out <- gauge(remaining, fmt.Sprint(installation), float64(left))
		}
	}
}
