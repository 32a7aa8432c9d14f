// Package sandboxtest gives tests a real repository, workspace and sandbox.
package sandboxtest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Files maps paths to contents.
type Files map[string]string

// Deleted is the content that removes a file.
const Deleted = "\x00deleted"

// emptyTree is known to git without being stored.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Settings are the operator's defaults, with bubblewrap as the tier.
var Settings = config.Sandbox{
	Tier:      sandbox.Bubblewrap,
	MemoryMB:  8192,
	Processes: 4096,
	DiskMB:    20_000,
	Policy:    "sandbox",
}

var probe = sync.OnceValues(func() (*sandbox.Sandbox, error) { return sandbox.New(context.Background(), Settings) })

// Sandbox is the machine's sandbox.
func Sandbox(t testing.TB) *sandbox.Sandbox {
	t.Helper()
	found, err := probe()
	must(t, err)
	return found
}

// CacheDir is a build cache that all tests share and that outlasts them, since a cold Go build takes half a minute.
func CacheDir(t testing.TB) string {
	t.Helper()
	dir, err := os.UserCacheDir()
	must(t, err)
	return filepath.Join(dir, "huginn-tests")
}

// Repo is a mirror that a test fills with commits.
type Repo struct {
	*gitops.Mirror
	t testing.TB
}

// NewRepo makes an empty repository.
func NewRepo(t testing.TB) Repo {
	t.Helper()
	mirror, err := gitops.OpenMirror(t.Context(), filepath.Join(t.TempDir(), "mirror.git"))
	must(t, err)
	return Repo{mirror, t}
}

// Add commits files on top of parent, which may be empty, and returns the commit.
func (r Repo) Add(parent string, files Files) string {
	r.t.Helper()
	ctx, author := r.t.Context(), gitops.Author{Name: "maintainer", Email: "maintainer@example.com"}
	empty, err := r.Commit(ctx, gitops.Commit{Tree: emptyTree, Message: "Start", Author: author})
	must(r.t, err)
	if parent == "" {
		parent = empty
	}
	var deleted []string
	written := map[string][]byte{}
	for path, content := range files {
		if content == Deleted {
			deleted = append(deleted, path)
		} else {
			written[path] = []byte(content)
		}
	}
	tree, err := r.Edit(ctx, parent, written)
	must(r.t, err)
	if len(deleted) > 0 {
		tree, err = r.Graft(ctx, tree, empty, deleted)
		must(r.t, err)
	}
	commit, err := r.Commit(ctx, gitops.Commit{Tree: tree, Parent: parent, Message: "Change files", Author: author})
	must(r.t, err)
	return commit
}

// Open checks commit out and puts a box round it, which writes to the shared cache.
func (r Repo) Open(commit string) (*gitops.Workspace, *sandbox.Box) {
	r.t.Helper()
	workspace, err := r.Checkout(r.t.Context(), filepath.Join(r.t.TempDir(), "workspace"), commit)
	must(r.t, err)
	r.t.Cleanup(func() { must(r.t, workspace.Remove()) })
	box, err := Sandbox(r.t).Open(workspace, sandbox.Options{Cache: sandbox.Store{Dir: CacheDir(r.t), Write: true}})
	must(r.t, err)
	return workspace, box
}

// Open gives a workspace that holds files, committed, and a box round it.
func Open(t testing.TB, files Files) (*gitops.Workspace, *sandbox.Box) {
	t.Helper()
	repo := NewRepo(t)
	return repo.Open(repo.Add("", files))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
