package datadir

import (
	"os"
	"path/filepath"
)

// passedFile exists while the repository's tests are known to run. It lies among the results, and expires as they do.
func (s *Repo) passedFile() string { return filepath.Join(s.Installer.Shared, "results", "passed") }

// TestsPassed reports whether tests have passed on the default branch with no recipe,
// and no run has ended for its environment since.
func (s *Repo) TestsPassed() bool {
	_, err := os.Stat(s.passedFile())
	return err == nil
}

// SetTestsPassed records that. A record that cannot be written only costs a later run some time.
func (s *Repo) SetTestsPassed(passed bool) {
	if !passed {
		_ = os.Remove(s.passedFile())
		return
	}
	_ = os.MkdirAll(filepath.Dir(s.passedFile()), 0o700)
	_ = os.WriteFile(s.passedFile(), nil, 0o600)
}
