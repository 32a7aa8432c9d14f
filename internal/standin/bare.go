package standin

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// bareRepo is the git data of a Repo.
type bareRepo struct {
	Dir string `json:"-"`
}

func (r bareRepo) git(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var complaint bytes.Buffer
	git := exec.CommandContext(
		ctx,
		"git",
		append([]string{"-c", "user.name=someone", "-c", "user.email=someone@example.com"}, args...)...)
	git.Env = []string{"GIT_DIR=" + r.Dir, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	git.Stdin = strings.NewReader(stdin)
	git.Stderr = &complaint
	out, err := git.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, complaint.String())
	}
	return string(out), nil
}

// Git runs git in the repository. A stand-in has nobody to report to, so it panics if that fails.
func (r bareRepo) Git(args ...string) string { return r.feed("", args...) }

func (r bareRepo) feed(stdin string, args ...string) string {
	out, err := r.git(stdin, args...)
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(out)
}

// Tip is a branch's commit, or empty.
func (r bareRepo) Tip(branch string) string {
	out, _ := r.git("", "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return strings.TrimSpace(out)
}

// Read gives a file at a revision, or Gone.
func (r bareRepo) Read(revision, path string) string {
	content, err := r.git("", "cat-file", "blob", revision+":"+path)
	if err != nil {
		return Gone
	}
	return content
}

// Publish lets anyone fetch from the repository.
func (r bareRepo) Publish() { r.Git("config", "standin.public", "true") }

func (r bareRepo) resolve(revision string) (string, error) {
	id, err := r.git("", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(id), err
}

// changedFiles is given two arguments for git diff-tree.
func (r bareRepo) changedFiles(from, to string) []changedFile {
	statuses := map[string]string{"A": "added", "D": "removed", "M": "modified", "T": "changed"}
	files := []changedFile{}
	for line := range strings.Lines(r.Git("diff-tree", "-r", "--no-commit-id", "--name-status", from, to)) {
		status, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		diff := r.Git("diff-tree", "-p", "--no-commit-id", from, to, "--", name)
		file := changedFile{Name: name, Status: statuses[status]}
		_, hunks, isText := strings.Cut(diff, "\n@@")
		if isText {
			file.Patch = "@@" + hunks
		}
		files = append(files, file)
	}
	return files
}
