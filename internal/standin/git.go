package standin

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Files maps paths to contents.
type Files map[string]string

// Gone, as a file's content, deletes it.
const Gone = "\x00gone"

// NewRepo makes the repository example/name. Without files it is empty.
func (g *GitHub) NewRepo(name, defaultBranch string, files Files) *Repo {
	g.Lock()
	defer g.Unlock()
	r := &Repo{
		ID: g.nextID(), Name: name, Owner: user("example"), DefaultBranch: defaultBranch, hub: g,
		CloneURL: g.URL + "/git/" + name + ".git", Dir: filepath.Join(g.dir, name+".git"),
	}
	g.repos[name] = r
	r.Git("init", "--bare", "--initial-branch", defaultBranch)
	if len(files) > 0 {
		r.Git("update-ref", "refs/heads/"+defaultBranch, r.commit("", files))
	}
	return r
}

func (r *Repo) git(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var complaint bytes.Buffer
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=someone", "-c", "user.email=someone@example.com"}, args...)...)
	git.Env = []string{"GIT_DIR=" + r.Dir, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	git.Stdin, git.Stderr = strings.NewReader(stdin), &complaint
	out, err := git.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, complaint.String())
	}
	return string(out), nil
}

// Git runs git in the repository. A stand-in has nobody to report to, so it panics if that fails.
func (r *Repo) Git(args ...string) string { return r.feed("", args...) }

func (r *Repo) feed(stdin string, args ...string) string {
	out, err := r.git(stdin, args...)
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(out)
}

// Tip is a branch's commit, or empty.
func (r *Repo) Tip(branch string) string {
	out, _ := r.git("", "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return strings.TrimSpace(out)
}

// Read gives a file at a revision, or Gone.
func (r *Repo) Read(revision, path string) string {
	content, err := r.git("", "cat-file", "blob", revision+":"+path)
	if err != nil {
		return Gone
	}
	return content
}

func (r *Repo) commit(parent string, files Files) string {
	var stream strings.Builder
	message := fmt.Sprint("Change ", r.hub.nextID())
	fmt.Fprintf(&stream, "commit refs/scratch\ncommitter someone <someone@example.com> %d +0000\ndata %d\n%s\n", time.Now().Unix(), len(message), message)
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

func (g *GitHub) serveGit(w http.ResponseWriter, request *http.Request) {
	_, token, _ := request.BasicAuth()
	g.Lock()
	r, reached := g.repos[strings.TrimSuffix(request.PathValue("repo"), ".git")], g.tokens[token]
	g.Unlock()
	program, err := exec.LookPath("git")
	if r == nil || reached != r.ID || err != nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	// CGI needs to know a body's length.
	body, _ := io.ReadAll(request.Body)
	request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	(&cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Root: "/git", Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + g.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=huginn", "GIT_CONFIG_NOSYSTEM=1"},
	}).ServeHTTP(w, request)
	if strings.HasSuffix(request.URL.Path, "/git-receive-pack") {
		g.With(r.followBot)
	}
}

func (r *Repo) followBot() {
	for _, d := range r.follow(Bot) {
		r.hub.echo(d)
	}
}
