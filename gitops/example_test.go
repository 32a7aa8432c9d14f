package gitops_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/huginn-bot/huginn/gitops"
)

// got ends the example on an error.
func got[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Fetch a branch, change a file in a workspace, commit, and push without overwriting anyone.
func Example() {
	ctx, dir := context.Background(), got(os.MkdirTemp("", "gitops-"))
	defer func() { _ = gitops.RemoveAll(dir) }()
	remote := gitops.Remote{URL: filepath.Join(dir, "origin")} // or an https URL, with a Token
	got(exec.Command("git", "init", "--initial-branch=main", remote.URL).Output())
	got(exec.Command("git", "-C", remote.URL, "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "--no-gpg-sign", "--allow-empty", "-m", "Begin").Output())

	mirror := got(gitops.OpenMirror(ctx, filepath.Join(dir, "mirror")))
	base := got(mirror.Fetch(ctx, remote, "refs/heads/main"))[0]
	workspace := got(mirror.Checkout(ctx, filepath.Join(dir, "work"), base))
	err := os.WriteFile(filepath.Join(workspace.Dir(), "NEWS"), []byte("Nothing yet.\n"), 0o644)
	if err != nil {
		log.Fatal(err)
	}
	changes := got(workspace.Changes(ctx))
	commit := got(mirror.Commit(ctx, gitops.Commit{
		Tree: got(workspace.Snapshot(ctx, changes)), Parent: base, Message: "Add the news",
		Author: gitops.Author{Name: "Ada", Email: "ada@example.com"}, Time: time.Now(),
	}))
	fmt.Println(changes)
	fmt.Println("pushed:", mirror.Push(ctx, remote, "news", "", commit) == nil)

	// A push names the commit that it expects to find. This one expects no branch.
	fmt.Println("refused:", errors.Is(mirror.Push(ctx, remote, "news", "", base), gitops.ErrBranchMoved))
	fmt.Printf("%s", got(got(mirror.Tree(commit)).ReadFile("NEWS")))
	// Output:
	// [{NEWS added}]
	// pushed: true
	// refused: true
	// Nothing yet.
}
