package datadir

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// sharedFolder is where a data folder keeps what a repository's runs share.
func sharedFolder(dataDir string, repo run.Repo) string {
	key := fmt.Sprint(repo.ID)
	if repo.ID == 0 {
		key = fmt.Sprintf("clone-%x", sha256.Sum256([]byte(repo.Name)))[:22]
	}
	return filepath.Join(dataDir, "repositories", key)
}

// FindMirror opens a repository's mirror for reading, if the data folder holds one. The clean-up may remove it at any
// time.
func FindMirror(ctx context.Context, dataDir string, repo run.Repo) (*gitops.Mirror, error) {
	return findMirror(ctx, filepath.Join(sharedFolder(dataDir, repo), "mirror.git"))
}

func findMirror(ctx context.Context, dir string) (*gitops.Mirror, error) {
	_, err := os.Stat(filepath.Join(dir, "HEAD"))
	if err != nil {
		return nil, err
	}
	return gitops.OpenMirror(ctx, dir)
}
