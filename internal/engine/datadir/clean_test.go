package datadir_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// data is a data folder.
type data struct {
	*datadir.Dir
	t   *testing.T
	dir string
}

func newData(t *testing.T) data {
	t.Helper()
	dir := t.TempDir()
	folder, err := datadir.New(t.Context(), config.Operator{DataDir: dir, Sandbox: sandboxtest.Settings})
	must(t, err)
	return data{folder, t, dir}
}

// open holds a repository that has a cache of a megabyte, and was last opened so many days ago.
func (d data) open(id int64, days int) *datadir.Repo {
	d.t.Helper()
	held, err := d.Open(d.t.Context(), run.Repo{ID: id}, gitops.Remote{})
	must(d.t, err)
	d.fill(filepath.Join(held.Installer.Shared, "cache"), 1<<20, days)
	d.fill(held.Installer.Shared, 0, days)
	return held
}

func (d data) fill(dir string, size, days int) {
	d.t.Helper()
	then := time.Now().AddDate(0, 0, -days)
	must(d.t, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "file"), make([]byte, size), 0o600), os.Chtimes(dir, then, then)))
}

// leaves cleans up, and checks which folders are then in one.
func (d data) leaves(keep config.Keep, dir, want string) {
	d.t.Helper()
	must(d.t, d.Clean(d.t.Context(), keep))
	entries, _ := os.ReadDir(filepath.Join(d.dir, dir))
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	got := strings.Join(names, " ")
	if got != want {
		d.t.Errorf("with %+v, %s holds %q, want %q", keep, dir, got, want)
	}
}

func TestCleanKeepsWhatIsRecentAndFits(t *testing.T) {
	t.Parallel()
	d := newData(t)
	for id, days := range map[int64]int{1: 3, 2: 1, 3: 2, 4: 40} {
		must(t, d.open(id, days).Close())
	}
	d.fill(filepath.Join(d.dir, "repositories/2/setup/old"), 0, 40)
	d.fill(filepath.Join(d.dir, "repositories/2/setup/recent"), 0, 2)
	d.leaves(config.Keep{RepositoryDays: 30, DiskMB: 100}, "repositories", "1 2 3")
	d.leaves(config.Keep{RepositoryDays: 30, DiskMB: 100}, "repositories/2/setup", "recent")
	d.leaves(config.Keep{RepositoryDays: 30, DiskMB: 3}, "repositories", "2 3")
	must(t, d.open(1, 0).Close())
	d.leaves(config.Keep{RepositoryDays: 30, DiskMB: 2}, "repositories", "1")
}

func TestCleanTakesNothingFromALiveRun(t *testing.T) {
	t.Parallel()
	d, nothing := newData(t), config.Keep{RepositoryDays: 1}
	live := d.open(1, 40)
	must(t, d.open(1, 40).Close()) // another run in the same repository
	d.fill(filepath.Join(live.Installer.Shared, "setup/old"), 0, 40)
	d.fill(filepath.Join(d.dir, "runs/dead/read-only"), 0, 0)
	must(t, os.Chmod(filepath.Join(d.dir, "runs/dead/read-only"), 0o500))
	d.leaves(nothing, "runs", filepath.Base(live.Installer.Private))
	d.leaves(nothing, "repositories/1/setup", "old")

	must(t, live.Close())
	d.leaves(nothing, "repositories", "")
	left, _ := os.ReadDir(filepath.Join(d.dir, "runs"))
	if len(left) > 0 {
		t.Errorf("runs holds %v", left)
	}
}

func TestWhatARunHoldsCountsTowardsTheLimit(t *testing.T) {
	t.Parallel()
	d := newData(t)
	live := d.open(1, 2)
	defer func() { must(t, live.Close()) }()
	must(t, d.open(2, 1).Close())
	d.leaves(config.Keep{RepositoryDays: 30, DiskMB: 2}, "repositories", "1")
}

func TestCleanPrunesAMirrorThatNoRunHolds(t *testing.T) {
	t.Parallel()
	d, keep := newData(t), config.Keep{RepositoryDays: 30, DiskMB: 100}
	held := d.open(1, 0)
	draft, err := held.Mirror.Commit(t.Context(), gitops.Commit{Message: "Draft"})
	must(t, err)
	then := time.Now().AddDate(0, 0, -40)
	for _, file := range []string{"HEAD", "objects/" + draft[:2] + "/" + draft[2:]} {
		must(t, os.Chtimes(filepath.Join(held.Installer.Shared, "mirror.git", file), then, then))
	}
	d.leaves(keep, "repositories", "1")
	if !held.Mirror.Has(draft) {
		t.Error("the mirror was pruned under a run")
	}
	must(t, held.Close())
	d.leaves(keep, "repositories", "1")
	if held.Mirror.Has(draft) {
		t.Error("the old draft is still there")
	}
}

func TestErasingWaitsForNoRunAndTakesNothingFromOne(t *testing.T) {
	t.Parallel()
	d, all := newData(t), config.Keep{RepositoryDays: 30, DiskMB: 100}
	must(t, d.open(2, 0).Close())
	live := d.open(1, 0)
	err := datadir.Erase(d.dir, run.Repo{ID: 1})
	if !errors.Is(err, datadir.ErrInUse) {
		t.Errorf("got %v", err)
	}
	d.leaves(all, "repositories", "1 2")
	must(t, errors.Join(live.Close(), datadir.Erase(d.dir, run.Repo{ID: 1}), datadir.Erase(d.dir, run.Repo{ID: 3})))
	d.leaves(all, "repositories", "2")
}
