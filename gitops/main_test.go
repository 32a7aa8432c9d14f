package gitops_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
)

const token = "made-up-token"

type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func write(t *testing.T, dir string, contents files) {
	t.Helper()
	for name, content := range contents {
		name = filepath.Join(dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)))
	}
}

// read gives a file's content, or "absent".
func read(dir, name string) string {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return "absent"
	}
	return string(content)
}

// sh runs a script with git as a person would have it.
func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	command.Dir, command.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a", "EMAIL=a@example.com",
	}
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit adds files to the repository in dir, which it makes if need be.
func commit(t *testing.T, dir string, contents files) string {
	t.Helper()
	write(t, dir, contents)
	return sh(t, dir, "test -d .git || git init -qb main; git add --ignore-removal .; git commit -qm change; git rev-parse HEAD")
}

// fetched is a new mirror that holds a commit.
func fetched(t *testing.T, remote gitops.Remote, id string) *gitops.Mirror {
	t.Helper()
	mirror, err := gitops.OpenMirror(t.Context(), t.TempDir())
	must(t, err)
	_, err = mirror.Fetch(t.Context(), remote, id)
	must(t, err)
	return mirror
}

func checkout(t *testing.T, mirror *gitops.Mirror, id string) *gitops.Workspace {
	t.Helper()
	workspace, err := mirror.Checkout(t.Context(), filepath.Join(t.TempDir(), "workspace"), id)
	must(t, err)
	return workspace
}

// snapshot stores all that has changed in a workspace.
func snapshot(t *testing.T, workspace *gitops.Workspace) string {
	t.Helper()
	changes, err := workspace.Changes(t.Context())
	must(t, err)
	tree, err := workspace.Snapshot(t.Context(), changes)
	must(t, err)
	return tree
}

// host serves the repositories in its folder to those who have the token. Routes come before git.
type host struct {
	*httptest.Server
	dir      string
	routes   *http.ServeMux
	requests atomic.Int32
}

func newHost(t *testing.T) *host {
	t.Helper()
	program, err := exec.LookPath("git")
	must(t, err)
	h := &host{dir: t.TempDir(), routes: http.NewServeMux()}
	h.routes.Handle("/", &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + h.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=a", "GIT_CONFIG_NOSYSTEM=1"},
	})
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		_, password, _ := r.BasicAuth()
		if password != token {
			demandLogin(w, r)
			return
		}
		h.routes.ServeHTTP(w, r)
	}))
	t.Cleanup(h.Close)
	return h
}

func demandLogin(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
	w.WriteHeader(http.StatusUnauthorized)
}

func (h *host) repo(name string) string { return filepath.Join(h.dir, name+".git") }

func (h *host) remote(name string) gitops.Remote {
	return gitops.Remote{URL: h.URL + "/" + name + ".git", Token: func(context.Context, bool) (string, error) { return token, nil }}
}
