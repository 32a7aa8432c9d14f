// Package bench measures Huginn on tasks in SWE-bench's format: it mines them from a history, has a loop attempt them,
// grades patches by their hidden tests, and compares results.
//
// It keeps everything in files. Its runs reach neither the scorecard nor memory, and learn nothing from either.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// Options say where a bench finds repositories, and how it works.
type Options struct {
	Settings config.Operator
	Masker   *text.Masker
	Log      *slog.Logger
	// From is the path or URL of the tasks' repositories. It may hold {owner} and {name}.
	From string
	// Hidden are further paths that hold answers.
	Hidden   []string
	Parallel int
	// TestTimeout, if set, bounds one run of the hidden tests in place of the repository's limit.
	TestTimeout time.Duration
	// Say is told what goes on, a line at a time and from several goroutines.
	Say func(format string, args ...any)
}

// Bench is a place to run and grade tasks.
type Bench struct {
	Options
	data *datadir.Dir
	// outcomes holds a outcome by task and tree, so that the real fix is tried once however many answers are graded.
	outcomes sync.Map
}

// New finds a sandbox that keeps the answers out of sight.
func New(ctx context.Context, options Options) (b *Bench, err error) {
	if options.Settings.Sandbox.Tier == sandbox.None {
		return nil, errors.New(
			"a benchmark needs a sandbox, or the model could read the answers; set HUGINN_SANDBOX_TIER to auto",
		)
	}
	if !strings.Contains(options.From, "://") {
		options.From, err = filepath.Abs(options.From)
		if err != nil {
			return nil, err
		}
	}
	options.Hidden = append(options.Hidden, clones(options.From)...)
	// Another model would answer under this one's name, and an MCP server could look the fix up.
	options.Settings.Model.Fallback = config.Model{}.Fallback
	options.Settings.MCP = nil
	b = &Bench{Options: options}
	b.data, err = datadir.New(ctx, options.Settings, options.Hidden...)
	return b, err
}

// clones lists the folders on this machine that from can stand for.
func clones(from string) []string {
	pattern := strings.NewReplacer("{owner}", "*", "{name}", "*", `\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).
		Replace(strings.TrimPrefix(from, "file://"))
	found, _ := filepath.Glob(pattern) // it is sound, since all else is escaped
	return found
}

// openRepo opens the folder in which a repository is graded and mined. Its mirror holds the answers, so no run works
// there.
func (b *Bench) openRepo(ctx context.Context, repo, commit string) (*datadir.Repo, error) {
	owner, name, _ := strings.Cut(repo, "/")
	from := strings.NewReplacer("{owner}", owner, "{name}", name).Replace(b.From)
	s, err := b.data.Open(ctx, run.Repo{Name: "bench " + repo + " " + from}, gitops.Remote{URL: from})
	if err != nil {
		return nil, err
	}
	err = s.Need(ctx, commit)
	if err != nil {
		return nil, errors.Join(
			fmt.Errorf(
				"commit %.12s of %s is not to be had from %s; name its clone with --from: %w",
				commit,
				repo,
				from,
				err,
			),
			s.Close(),
		)
	}
	return s, nil
}

const settingsFile, otherSettingsFile = ".huginn/config.yml", ".huginn/config.yaml"

// settings are those that the task brings along, or else its base's.
func (b *Bench) settings(s *datadir.Repo, task Task) (config.Repository, error) {
	base, err := s.Mirror.Tree(task.Base)
	if err != nil {
		return config.Repository{}, err
	}
	settings, err := project.Settings(func(path string) ([]byte, error) {
		switch {
		case task.Settings == "":
			return base.ReadFile(path)
		case path == settingsFile:
			return []byte(task.Settings), nil
		}
		return nil, fs.ErrNotExist
	}, b.Settings.Run)
	settings.Proof.SuiteTimeout = cmp.Or(b.TestTimeout, settings.Proof.SuiteTimeout)
	return settings, err
}

func commit(ctx context.Context, s *datadir.Repo, parent, tree string) (string, error) {
	return s.Mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: parent, Message: "Under test"})
}

// each works on so many items at once, and stops at the first error.
func each[T any](ctx context.Context, parallel int, items []T, work func(context.Context, T) error) error {
	group, within := errgroup.WithContext(ctx)
	group.SetLimit(max(parallel, 1))
	for _, item := range items {
		group.Go(func() error {
			if within.Err() != nil { // it may have waited for its turn
				return nil
			}
			return work(within, item)
		})
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return errors.New("interrupted; what is finished is kept, and the same command goes on from there")
	}
	return err
}
