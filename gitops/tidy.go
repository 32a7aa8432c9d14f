package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// markUsed dates the refs of a fetch, which git only writes when they move.
func (m *Mirror) markUsed(refs []string) {
	for _, ref := range refs {
		_ = os.Chtimes(
			filepath.Join(m.dir, keeper("fetched", ref)),
			time.Now(),
			time.Now(),
		) // at worst it is fetched again
	}
}

// Tidy packs the mirror. It forgets what was last fetched or pushed before a time, and removes the objects
// from before then that nothing else needs. No workspace or Tree of the mirror may be in use meanwhile.
func (m *Mirror) Tidy(ctx context.Context, before time.Time) error {
	expiry := before.UTC().Format(time.RFC3339)
	return m.locked(ctx, func() error {
		err := m.forget(before)
		if err != nil {
			return fmt.Errorf("remove the mirror's old refs: %w", err)
		}
		// What no ref leads to stays outside the packs, which Fork relies on.
		_, err = m.git().
			run(ctx, "repack", "-q", "-A", "-d", "--no-write-bitmap-index", "-n", "--unpack-unreachable="+expiry)
		if err != nil {
			return err
		}
		_, err = m.git().run(ctx, "prune", "--expire="+expiry)
		return err
	})
}

// forget removes old refs and killed processes' leftovers. The commit graph goes too, since it may name
// commits that are about to be removed. The next fetch writes another.
func (m *Mirror) forget(before time.Time) error {
	errs := []error{os.RemoveAll(filepath.Join(m.dir, "objects", "info", "commit-graphs"))}
	for _, folder := range []string{"refs/fetched", "refs/pushed", "."} {
		entries, _ := os.ReadDir(filepath.Join(m.dir, folder)) // there may have been no push
		for _, entry := range entries {
			isLeftover, _ := filepath.Match("index-*", entry.Name())
			info, err := entry.Info()
			if err == nil && info.ModTime().Before(before) && (folder != "." || isLeftover) {
				errs = append(errs, os.RemoveAll(filepath.Join(m.dir, folder, entry.Name())))
			}
		}
	}
	return errors.Join(errs...)
}
