package memory_test

import (
	"log/slog"
	"os"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/learn/memory"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), config.Operator{DatabaseURL: pgtest.URL(t)}, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

var ours, theirs = store.Repo{Key: "1", Name: "example/ours"}, store.Repo{Key: "12", Name: "example/theirs"}

func fact(t *testing.T, kind store.FactKind, words string) store.Fact {
	t.Helper()
	made, err := memory.New(kind, words, "ada", "#1")
	must(t, err)
	return made
}
