//go:build soak

// Package soak_test takes many runs through the service while its parts keep failing.
package soak_test

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

var (
	total = flag.Int("runs", 200, "how many runs to ask for")
	seed  = flag.Uint64("seed", 1, "the seed of the dice that pick failing calls")
)

const (
	repositories = 20
	// The service comes to rest after each wave, so that its vitals can be compared.
	waves = 5
	// inFlight keeps a queue in front of the workers' six places.
	inFlight = 10
	// Faults follow the runs rather than the clock, so that a slow machine gets as many as a fast one.
	killEvery, crashEvery = 5, 20
	// patience is how long it may take for one more run to end. Missed deliveries are looked for every three minutes.
	patience = 10 * time.Minute
)

func TestMain(m *testing.M) { os.Exit(servetest.Main(m, "-overlay", "testdata/overlay.json")) }

type soak struct {
	*servetest.World
	t     *testing.T
	repos []*standin.Repo
	asked []request
	// The web process and the first worker are never killed, since a leak only shows in a process that lives.
	web     *member
	workers [3]*member

	kills, crashes int
}

func TestSoak(t *testing.T) {
	s := &soak{World: servetest.New(t, servetest.Sample(nil), nil, nil), t: t}
	s.repos = []*standin.Repo{s.Repo}
	for n := 1; n < repositories; n++ {
		s.repos = append(s.repos, s.Hub.NewRepo(fmt.Sprint("ranges-", n), "main", servetest.Sample(nil)))
	}
	github, model := newFaults(*seed, 0), newFaults(*seed, 1)
	s.Hub.Intercept(github.intercept)
	s.Model.Answer(model.before(play))
	s.web = s.start("web", s.Env["HUGINN_LISTEN"], s.Folder())
	for i := range s.workers {
		s.workers[i] = s.start("worker", servetest.FreeAddress(t), s.Folder())
	}

	began := time.Now()
	var web, worker []vitals
	for wave := 1; wave <= waves; wave++ {
		for len(s.asked) < *total*wave/waves {
			s.waitForRuns(len(s.asked) - inFlight + 1)
			s.askAmidFaults()
		}
		s.waitForRuns(len(s.asked))
		s.Settle(len(s.asked))
		web, worker = append(web, s.web.vitals(t)), append(worker, s.workers[0].vitals(t))
		t.Logf("%3d runs in %v; worker: %v; web: %v", len(s.asked), time.Since(began).Round(time.Second), worker[wave-1], web[wave-1])
	}

	t.Logf("%d workers killed, %d crashes of Postgres; failed on purpose: %v GitHub calls, %v model calls", s.kills, s.crashes, github, model)
	s.audit()
	flat(t, "worker", worker)
	flat(t, "web process", web)
}

func (s *soak) askAmidFaults() {
	// Five deaths within one stage set a run aside, by design. On a slow machine chance alone would get there.
	s.Wait("the unluckiest run to end its stage", func() bool { return s.Count(`SELECT count(*) FROM runs WHERE crashes >= 3`) == 0 })
	n := len(s.asked)
	switch {
	case n%crashEvery == crashEvery/2:
		s.crashes++
		s.CrashDatabase(func() {
			s.ask() // its delivery is refused, and has to be recovered
			time.Sleep(2 * time.Second)
		})
	case n%killEvery == killEvery-1:
		s.replace(1 + s.kills%2)
		fallthrough
	default:
		s.ask()
	}
}

func (s *soak) waitForRuns(count int) {
	const ended = `SELECT count(*) FROM runs WHERE state NOT IN ('queued', 'running')`
	for seen, since := 0, time.Now(); seen < count; time.Sleep(200 * time.Millisecond) {
		now := s.Count(ended)
		if now > seen {
			seen, since = now, time.Now()
		} else if time.Since(since) > patience {
			s.audit()
			s.t.Fatalf("%d of %d runs have ended, and none in the last %v", seen, len(s.asked), patience)
		}
	}
}
