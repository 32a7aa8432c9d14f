package datadir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Clean removes what dead workers left, what has not been used for too long, and then the least recently used
// repositories until the rest fit. It packs the mirrors that stay, and passes over whatever a run holds.
func (s *Dir) Clean(ctx context.Context, keep config.Keep) error {
	errs := []error{removeDeadRuns(s.dir)}
	oldest, room := time.Now().AddDate(0, 0, -keep.RepositoryDays), int64(keep.DiskMB)<<20
	var idle []folder
	for _, repository := range folders(filepath.Join(s.dir, "repositories")) {
		held := true
		errs = append(errs, unlessHeld(repository.path, func() error {
			held = false
			idle = append(idle, repository)
			if repository.used.Before(oldest) { // it goes as a whole
				return nil
			}
			return errors.Join(dropOld(repository.path, oldest), tidyMirror(ctx, repository.path, oldest))
		}))
		if held { // it stays, so it takes its room first
			room -= sandbox.DiskUse(repository.path)
		}
	}
	for _, repository := range idle {
		if ctx.Err() != nil {
			break
		}
		size := sandbox.DiskUse(repository.path)
		if size <= room && repository.used.After(oldest) {
			room -= size
			continue
		}
		errs = append(errs, unlessHeld(repository.path, func() error { return gitops.RemoveAll(repository.path) }))
	}
	return errors.Join(errs...)
}

// Due reports whether a process that does not run for long should clean up now. It says so to one of them in each
// interval.
func (s *Dir) Due(interval time.Duration) bool {
	stamp := filepath.Join(s.dir, "cleaned")
	info, err := os.Stat(stamp)
	if err == nil && time.Since(info.ModTime()).Abs() < interval {
		return false
	}
	return os.WriteFile(stamp, []byte(time.Now().Format(time.RFC3339)+"\n"), 0o600) == nil
}

// ErrInUse means that a run holds a repository's folder.
var ErrInUse = errors.New("a run or a chat is using the repository's folder")

// Erase removes all that a data folder holds of a repository, and whatever dead runs have left.
func Erase(dataDir string, repo run.Repo) error {
	shared := sharedFolder(dataDir, repo)
	errs := []error{removeDeadRuns(dataDir)}
	for _, found := range folders(filepath.Dir(shared)) {
		if !strings.HasPrefix(found.path+accessMark, shared+accessMark) {
			continue
		}
		held := ErrInUse
		err := unlessHeld(found.path, func() error {
			held = nil
			return gitops.RemoveAll(found.path)
		})
		errs = append(errs, err, held)
	}
	return errors.Join(errs...)
}

func removeDeadRuns(dataDir string) error {
	var errs []error
	for _, left := range folders(filepath.Join(dataDir, "runs")) {
		errs = append(
			errs,
			unlessHeld(
				left.path,
				func() error { return errors.Join(gitops.RemoveAll(left.path), os.Remove(left.path+lockSuffix)) },
			),
		)
	}
	return errors.Join(errs...)
}

// tidyMirror packs and prunes a repository's mirror, once a day at most. The date of its HEAD says when that was last
// tried.
func tidyMirror(ctx context.Context, dir string, oldest time.Time) error {
	const interval, timeLimit = 24 * time.Hour, 5 * time.Minute // a run waits ten for the folder
	head := filepath.Join(dir, "mirror.git", "HEAD")
	info, _ := os.Stat(head) // there may be no mirror
	if info == nil || time.Since(info.ModTime()) < interval || ctx.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	mirror, err := gitops.OpenMirror(ctx, filepath.Dir(head))
	if err != nil {
		return err
	}
	return errors.Join(os.Chtimes(head, time.Now(), time.Now()), mirror.Tidy(ctx, oldest))
}

// dropOld removes a repository's set-ups, test results and chats' versions that nothing has used since a time. The
// map's cache bounds itself.
func dropOld(dir string, oldest time.Time) (err error) {
	for _, kind := range []string{"setup", "results", "versions"} {
		entries, _ := os.ReadDir(filepath.Join(dir, kind))
		for _, entry := range entries {
			if modified(entry).Before(oldest) {
				err = errors.Join(err, gitops.RemoveAll(filepath.Join(dir, kind, entry.Name())))
			}
		}
	}
	return err
}

func unlessHeld(dir string, remove func() error) error {
	lock := flock.New(dir + lockSuffix)
	free, err := lock.TryLock()
	if !free {
		return err
	}
	return errors.Join(remove(), lock.Close())
}

type folder struct {
	path string
	used time.Time
}

// folders lists those in dir, the most recently used first.
func folders(dir string) (found []folder) {
	entries, _ := os.ReadDir(dir) // none before the first run
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, folder{filepath.Join(dir, entry.Name()), modified(entry)})
		}
	}
	slices.SortFunc(found, func(a, b folder) int { return b.used.Compare(a.used) })
	return found
}

func modified(entry fs.DirEntry) time.Time {
	info, err := entry.Info()
	if err != nil {
		return time.Now()
	}
	return info.ModTime()
}
