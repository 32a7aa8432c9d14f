package standin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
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

// Gone is the content that deletes a file.
const Gone = "\x00gone"

// NewRepo makes the repository example/name. Without files it is empty.
func (g *GitHub) NewRepo(name, defaultBranch string, files Files) *Repo {
	g.Lock()
	defer g.Unlock()
	r := &Repo{
		ID: g.nextID(), Name: name, Owner: user("example"), DefaultBranch: defaultBranch, hub: g,
		CloneURL: g.URL + "/git/" + name + ".git", Dir: filepath.Join(g.dir, name+".git"),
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

func (r *Repo) git(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var complaint bytes.Buffer
	git := exec.CommandContext(
		ctx,
		"git",
		append([]string{"-c", "user.name=someone", "-c", "user.email=someone@example.com"}, args...)...)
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

// Publish lets anyone fetch from the repository.
func (r *Repo) Publish() { r.Git("config", "standin.public", "true") }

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

// Pointer is what a repository holds in place of a file in LFS.
func Pointer(content string) string {
	return fmt.Sprintf(
		"version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n",
		sha256.Sum256([]byte(content)),
		len(content),
	)
}

// StoreLFS puts an object on the repository's LFS server.
func (r *Repo) StoreLFS(content string) {
	r.Git(
		"update-ref",
		fmt.Sprintf("refs/lfs/%x", sha256.Sum256([]byte(content))),
		r.feed(content, "hash-object", "-w", "--stdin"),
	)
}

// serveLFS answers the batch API, and the downloads that it offers.
func (r *Repo) serveLFS(w http.ResponseWriter, request *http.Request, name string) {
	if name != "batch" {
		content, _ := r.git("", "cat-file", "blob", "refs/lfs/"+name)
		_, _ = io.WriteString(w, content)
		return
	}
	var batch struct {
		Objects []map[string]any `json:"objects"`
	}
	_ = json.NewDecoder(request.Body).Decode(&batch) // what does not parse asks for nothing
	for _, object := range batch.Objects {
		if _, err := r.git("", "cat-file", "-e", fmt.Sprint("refs/lfs/", object["oid"])); err != nil {
			object["error"] = map[string]any{
				"code":    http.StatusNotFound,
				"message": "Object does not exist on the server",
			}
			continue
		}
		object["actions"] = map[string]any{"download": map[string]any{
			"href": fmt.Sprint(
				r.CloneURL,
				lfsPath,
				object["oid"],
			),
			"header": map[string]string{"Authorization": request.Header.Get("Authorization")},
		}}
	}
	_ = json.NewEncoder(w).Encode(batch)
}

const lfsPath = "/info/lfs/objects/"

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
	request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(
		bytes.NewReader(body),
	), int64(
		len(body),
	), nil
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
