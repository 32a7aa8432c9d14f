package gitops_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
)

func child(t *testing.T, mirror *gitops.Mirror, parent, content string) string {
	t.Helper()
	tree, err := mirror.Edit(t.Context(), parent, map[string][]byte{"a": []byte(content)})
	must(t, err)
	id, err := mirror.Commit(t.Context(), gitops.Commit{Tree: tree, Parent: parent, Message: "Change", Author: gitops.Author{Name: "b", Email: "b@example.com"}})
	must(t, err)
	return id
}

func TestOddBranchNames(t *testing.T) {
	t.Parallel()
	h, ctx := newHost(t), t.Context()
	base, remote := commit(t, h.repo("app"), files{"a": ""}), h.remote("app")
	mirror := fetched(t, remote, base)
	for _, name := range []string{"feat(ui)/#12+a,b@c", "-n", "größe/é", "$(x);'y'", "refs/heads/main", base} {
		id := child(t, mirror, base, name)
		must(t, mirror.Push(ctx, remote, name, "", id))
		branches, err := mirror.Branches(ctx, remote)
		must(t, err)
		same(t, "the listed "+name, branches[name], id)
		same(t, "main beside "+name, branches["main"], base)
		tips, err := mirror.Fetch(ctx, remote, "refs/heads/"+name)
		must(t, err)
		same(t, "the fetched "+name, tips[0], id)
	}
	for _, ref := range []string{"refs/heads/absent", "refs/heads/*", "refs/heads/main:refs/x", strings.Repeat("1", 40)} {
		_, err := mirror.Fetch(ctx, remote, ref)
		if !errors.Is(err, gitops.ErrNoSuchRef) {
			t.Errorf("fetch %s: got %v", ref, err)
		}
	}
}

func TestAPushNeverOverwrites(t *testing.T) {
	t.Parallel()
	h, ctx := newHost(t), t.Context()
	base, remote := commit(t, h.repo("app"), files{"a": ""}), h.remote("app")
	mirror := fetched(t, remote, base)
	first := child(t, mirror, base, "first")
	second := child(t, mirror, first, "second")
	must(t, mirror.Push(ctx, remote, "fix", "", first))
	must(t, mirror.Push(ctx, remote, "fix", "", first)) // as after a crash

	theirs := sh(t, h.repo("app"), "git branch -f fix $(git commit-tree -m theirs -p fix fix^{tree}); git rev-parse fix")
	for _, old := range []string{"", first} {
		err := mirror.Push(ctx, remote, "fix", old, second)
		if !errors.Is(err, gitops.ErrBranchMoved) {
			t.Errorf("a push from %q: got %v", old, err)
		}
	}
	same(t, "the branch", sh(t, h.repo("app"), "git rev-parse fix"), theirs)

	sh(t, h.repo("app"), "git branch -D fix")
	err := mirror.Push(ctx, remote, "fix", first, second)
	if !errors.Is(err, gitops.ErrBranchMoved) {
		t.Errorf("a push to a deleted branch: got %v", err)
	}

	sh(t, h.repo("app"), `mkdir -p .git/hooks; printf '#!/bin/sh\necho signatures are required; exit 1' > .git/hooks/update; chmod +x .git/hooks/update`)
	err = mirror.Push(ctx, remote, "other", "", second)
	if !errors.Is(err, gitops.ErrRejected) || !strings.Contains(err.Error(), "signatures are required") {
		t.Errorf("a push that a hook refuses: got %v", err)
	}
}

func TestTheTokenIsRenewedAndNeverShown(t *testing.T) {
	t.Parallel()
	h, dir, ctx := newHost(t), t.TempDir(), t.Context()
	base, remote := commit(t, h.repo("app"), files{"a": ""}), h.remote("app")
	remote.Token = func(_ context.Context, renew bool) (string, error) {
		return map[bool]string{false: "expired", true: token}[renew], nil
	}
	mirror, err := gitops.OpenMirror(ctx, dir)
	must(t, err)
	_, err = mirror.Fetch(ctx, remote, "refs/heads/main")
	must(t, err)

	h.routes.HandleFunc("/echo.git/", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("no use for ", token, " or ", r.Header.Get("Authorization")), http.StatusInternalServerError)
	})
	encoded := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	_, err = mirror.Fetch(ctx, h.remote("echo"), "refs/heads/main")
	said := fmt.Sprint(err)
	if !strings.Contains(said, "no use for") || strings.Contains(said, token) || strings.Contains(said, encoded) {
		t.Errorf("want the server's words without the token, got: %s", said)
	}
	same(t, "files with the token", sh(t, os.TempDir(), `grep -rlF -e "$1" -e "$2" "$3" "$4" || test $? = 1`, token, encoded, dir, checkout(t, mirror, base).Root()), "")
}
