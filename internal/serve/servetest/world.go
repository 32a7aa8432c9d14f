// Package servetest runs the real binary between the stand-ins, on real Postgres, git and sandbox.
package servetest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/standin/githubtest"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

// binaryVariable carries the binary's path from Main to the tests.
const binaryVariable = "SERVETEST_BINARY"

// Main builds Huginn, with the race detector if the tests have it, and runs the tests beside a throwaway cluster.
func Main(m *testing.M, buildFlags ...string) int {
	dir, err := os.MkdirTemp("", "servetest-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "huginn")
	build, _ := debug.ReadBuildInfo()
	race := slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	args := slices.Concat(
		[]string{"build", fmt.Sprint("-race=", race), "-ldflags=-s -w", "-o", binary}, // symbols are slow to link
		buildFlags,
		[]string{"github.com/huginn-bot/huginn/cmd/huginn"},
	)
	said, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s%v\n", said, err)
		return 1
	}
	return MainWith(m, binary)
}

// MainWith is Main for a binary that has been built.
func MainWith(m *testing.M, binary string) int {
	binary, err := filepath.Abs(binary)
	err = errors.Join(err, os.Setenv(binaryVariable, binary))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return pgtest.Main(m)
}

// Binary is the path of the Huginn under test.
func Binary() string { return os.Getenv(binaryVariable) }

// World is one test's GitHub, model, database and service.
type World struct {
	*standin.Repo
	Hub   *standin.GitHub
	Model *standin.Model
	// Binary is the program that its commands run.
	Binary string
	// Env is what each process of the service is given.
	Env Env
	DB  *store.Store
	SQL *pgxpool.Pool
	// Service is the process that Start began.
	Service *Process

	t   testing.TB
	dir string
}

// Env holds variables.
type Env map[string]string

// Start makes a world and starts the service in it.
func Start(t testing.TB, files standin.Files, script standin.Script, env Env) *World {
	t.Helper()
	w := New(t, files, script, env)
	w.Service = w.Serve(nil)
	return w
}

// New makes a world in which nothing runs yet. When the test ends, it checks that no secret was shown anywhere.
func New(t testing.TB, files standin.Files, script standin.Script, env Env) *World {
	t.Helper()
	dir, err := os.MkdirTemp("", "world-")
	Must(t, err)
	t.Cleanup(func() { Must(t, gitops.RemoveAll(dir)) })
	w := &World{t: t, dir: dir, Binary: Binary(), Model: standin.NewModel(script.Play)}
	t.Cleanup(w.Model.Close)
	w.Hub = githubtest.New(t, dir)
	w.Repo = w.Hub.NewRepo("ranges", "trunk", files)
	w.Env = Env{
		"HUGINN_DATABASE_URL": pgtest.URL(t),
		"HUGINN_DATA_DIR":     filepath.Join(dir, "data"),
		"HUGINN_LISTEN":       FreeAddress(t),
		"HUGINN_CONFIG":       os.DevNull,
	}
	for _, more := range []Env{{"HUGINN_CONSOLE_LISTEN": FreeAddress(t)}, w.Hub.Env(), w.Model.Env(), env} {
		maps.Copy(w.Env, more)
	}
	w.Hub.DeliverTo("http://" + w.Env["HUGINN_LISTEN"] + "/webhook")
	w.DB, err = store.Open(
		t.Context(),
		config.Operator{DatabaseURL: w.Env["HUGINN_DATABASE_URL"]},
		slog.New(slog.DiscardHandler),
	)
	Must(t, err)
	w.SQL, err = pgxpool.New(context.Background(), w.Env["HUGINN_DATABASE_URL"])
	Must(t, err)
	t.Cleanup(func() {
		w.checkSecrets()
		w.SQL.Close()
		Must(t, w.DB.Close())
	})
	return w
}

func (w *World) checkSecrets() {
	var journals string
	Must(
		w.t,
		w.SQL.QueryRow(context.Background(), `SELECT coalesce(string_agg(data, ''), '') FROM events`).Scan(&journals),
	)
	log, _ := os.ReadFile(w.logFile())
	shown := map[string]string{
		"the log":   string(log),
		"a journal": journals,
		"a commit":  w.Git("log", "--branches=huginn/*", "--not", "--branches=trunk*", "--patch"),
	}
	for _, turn := range w.Model.Turns("") {
		if len(shown["a prompt"]) < 8<<20 {
			shown["a prompt"] += turn.Text()
		}
	}
	for _, pull := range w.Pulls() {
		shown["a post"] += w.Shown(1).Text() + w.Shown(pull.Number).Text()
	}
	for place, content := range shown {
		isLeaked := func(secret string) bool { return strings.Contains(content, secret) }
		if slices.ContainsFunc(append(w.Hub.Secrets(), standin.ModelKey), isLeaked) {
			w.t.Errorf("a secret is in %s", place)
		}
	}
	if strings.Contains(string(log), "DATA RACE") || strings.Contains(string(log), "panic: ") || w.t.Failed() {
		w.t.Errorf("the service's log ends:\n%s", log[max(len(log)-6000, 0):])
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Wait waits for something that has to happen. Its limit only keeps a broken test from hanging.
func (w *World) Wait(what string, happened func() bool) {
	w.t.Helper()
	for began := time.Now(); !happened(); time.Sleep(25 * time.Millisecond) {
		if time.Since(began) > 4*time.Minute {
			w.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// Count runs a query that gives one number.
func (w *World) Count(query string) (count int) {
	w.t.Helper()
	Must(w.t, w.SQL.QueryRow(w.t.Context(), query).Scan(&count))
	return count
}

// Exec runs statements.
func (w *World) Exec(statements string) {
	w.t.Helper()
	_, err := w.SQL.Exec(w.t.Context(), statements)
	Must(w.t, err)
}

// Ask opens the sample's issue as a stranger, has a maintainer comment on it, and gives its number.
func (w *World) Ask(comment string) int {
	number := w.OpenIssue(
		standin.Stranger,
		"clamp lets large values through",
		"clamp(9, 0, 5) gives 9, and should give 5.",
	)
	w.Comment(number, standin.Maintainer, comment)
	return number
}

// Settle waits until the service has nothing left to do, and gives the newest run. There must be just so many.
func (w *World) Settle(count int) store.Row {
	w.t.Helper()
	w.Wait("the service to rest", func() bool {
		return w.Count(
			`SELECT (SELECT count(*) FROM chores) + (SELECT count(*) FROM runs WHERE state IN ('queued', 'running'))`,
		) == 0
	})
	rows, err := w.DB.Ledger.Runs(w.t.Context(), 1000)
	Must(w.t, err)
	if len(rows) != count {
		w.t.Fatalf("there are %d runs, want %d: %+v", len(rows), count, rows)
	} else if count == 0 {
		return store.Row{}
	}
	return rows[0]
}

// Ends is Settle for a newest run that must be in a state.
func (w *World) Ends(count int, state run.State) store.Row {
	w.t.Helper()
	row := w.Settle(count)
	if row.State != state {
		w.t.Fatalf(
			"the run is %s, want %s: %s\n%s",
			row.State,
			state,
			row.Reason,
			w.Shown(max(row.Pull, row.Number)).Text(),
		)
	}
	return row
}

// Proven is Ends for a run whose pull request must be ready, with a successful check on its head.
func (w *World) Proven(count int) standin.Shown {
	w.t.Helper()
	pull := w.Shown(w.Ends(count, run.Done).Pull)
	check := w.Conclusion(pull.Head.SHA, "huginn/proof")
	if pull.Draft || check != "success" {
		w.t.Fatalf("the pull request's draft is %t and its check %q:\n%s", pull.Draft, check, pull.Body)
	}
	return pull
}

// Unproven is Ends for a partial run, whose pull request must claim nothing.
func (w *World) Unproven(count int) standin.Shown {
	w.t.Helper()
	pull := w.Shown(w.Ends(count, run.Partial).Pull)
	check := w.Conclusion(pull.Head.SHA, "huginn/proof")
	if !pull.Draft || check != "failure" || strings.Contains(pull.Body, "Fixes #") {
		w.t.Fatalf("the pull request's draft is %t and its check %q:\n%s", pull.Draft, check, pull.Body)
	}
	return pull
}
