package standin

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Files maps paths to contents.
type Files map[string]string

// Gone is the content that deletes a file.
const Gone = "\x00gone"

// NewRepo makes the repository example/name. Without files it is empty.
func (g *GitHub) NewRepo(name, defaultBranch string, files Files) *Repo {
	g.Lock()
	defer g.Unlock()
	r := &Repo{
		ID: g.nextID(), Name: name, Owner: user("example"), DefaultBranch: defaultBranch, hub: g,
		CloneURL: g.URL + "/git/" + name + ".git", bareRepo: bareRepo{filepath.Join(g.dir, name+".git")},
		Page: g.URL + "/example/" + name, renamed: map[string]string{}, statuses: map[string][]Status{},
		access: defaultAccess(),
	}
	g.repos[name] = r
	r.Git("init", "--bare", "--initial-branch", defaultBranch)
	if len(files) > 0 {
		r.Git("update-ref", "refs/heads/"+defaultBranch, r.commit("", files))
	}
	return r
}

func (r *Repo) commit(parent string, files Files) string {
	var stream strings.Builder
	message := fmt.Sprint("Change ", r.hub.nextID())
	fmt.Fprintf(
		&stream,
		"commit refs/scratch\ncommitter someone <someone@example.com> %d +0000\ndata %d\n%s\n",
		time.Now().Unix(),
		len(message),
		message,
	)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", r.Git("rev-parse", parent))
	}
	for path, content := range files {
		if content == Gone {
			fmt.Fprintf(&stream, "D %s\n", path)
		} else {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", path, len(content), content)
		}
	}
	r.feed(stream.String(), "fast-import", "--quiet", "--force")
	return r.Git("rev-parse", "refs/scratch")
}

// AddSubmodule commits another repository's default branch as a submodule of this one's.
func (r *Repo) AddSubmodule(path, address string, other *Repo) {
	modules := fmt.Sprintf("[submodule %q]\npath = %s\nurl = %s\n", path, path, address)
	old := r.Read(r.DefaultBranch, ".gitmodules")
	if old != Gone {
		modules = old + modules
	}
	r.feed(
		fmt.Sprintf(
			"commit refs/heads/%s\ncommitter someone <someone@example.com> %d +0000\ndata 0\nfrom %s\nM 160000 %s %s\nM 644 inline .gitmodules\ndata %d\n%s\n",
			r.DefaultBranch,
			time.Now().Unix(),
			r.Tip(r.DefaultBranch),
			other.Tip(other.DefaultBranch),
			path,
			len(modules),
			modules,
		),
		"fast-import",
		"--quiet",
	)
}

func (r *Repo) admits(request *http.Request, reached int64) bool {
	if reached == r.ID {
		return true
	}
	_, err := r.git("", "config", "standin.public")
	return err == nil && !strings.Contains(request.URL.RequestURI(), "git-receive-pack")
}

func (g *GitHub) serveGit(w http.ResponseWriter, request *http.Request) {
	_, token, _ := request.BasicAuth()
	g.Lock()
	r, reached := g.repos[strings.TrimSuffix(request.PathValue("repo"), ".git")], g.tokens[token]
	g.Unlock()
	program, err := exec.LookPath("git")
	if r == nil || !r.admits(request, reached) || err != nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	_, name, found := strings.Cut(request.URL.Path, lfsPath)
	if found {
		r.serveLFS(w, request, name)
		return
	}
	// CGI needs to know a body's length.
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.ContentLength = int64(len(body))
	request.TransferEncoding = nil
	(&cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Root: "/git", Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + g.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=huginn", "GIT_CONFIG_NOSYSTEM=1"},
	}).ServeHTTP(w, request)
	if strings.HasSuffix(request.URL.Path, "/git-receive-pack") {
		g.With(func() { r.followPush(cmp.Or(g.people[token], Bot)) })
	}
}

// followPush tells of the pull requests that someone's push has moved.
func (r *Repo) followPush(by string) {
	for _, d := range r.follow(by) {
		r.hub.echo(d)
	}
}
