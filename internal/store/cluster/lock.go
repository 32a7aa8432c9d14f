package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// lockFolder waits for the exclusive lock on a folder.
func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	lock := folderLock(dir)
	err := poll(ctx, func() (bool, error) { return tryLock(lock) })
	return lock, err
}

// tryLock takes the exclusive lock if it is free. If it was a shared lock, that is lost either way.
func tryLock(lock *flock.Flock) (bool, error) {
	locked, err := lock.TryLock()
	if err != nil {
		return false, lockError(lock.Path(), err)
	}
	return locked, nil
}

func lockError(path string, err error) error {
	return fmt.Errorf("lock %s: %w; HUGINN_DATA_DIR must be on a local disk", path, err)
}

// lockForChild waits for the exclusive lock on a folder, and gives the open folder. A child process that inherits
// it keeps the lock after this one has closed it or died. Package flock does not give out its file, so this makes
// the same system call itself.
func lockForChild(ctx context.Context, dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	err = poll(ctx, func() (bool, error) {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
			return false, lockError(dir, err)
		}
		return err == nil, nil
	})
	if err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

// vacant reports whether no Postgres process of ours is at work in dir.
func vacant(dir string) (bool, error) {
	lock := folderLock(dir)
	defer lock.Close()
	return tryLock(lock)
}

// poll asks until done, eagerly at first: most waits are over within a millisecond.
func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		ok, err := done()
		if ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
