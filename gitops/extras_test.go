package gitops_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/gitops"
)

const attributes = "*.bin filter=lfs\n"

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func pointer(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", digest(content), len(content))
}

// serveLFS offers objects from a store of their own, as GitHub does. It maps what is asked for to what is sent.
func (h *host) serveLFS(t *testing.T, repo string, objects map[string]string) {
	routes := http.NewServeMux()
	store := httptest.NewServer(routes)
	t.Cleanup(store.Close)
	offers := []string{fmt.Sprintf(`{"oid": %q, "error": {"code": 404}}`, digest("gone"))}
	for asked, sent := range objects {
		offers = append(offers, fmt.Sprintf(`{"oid": %q, "actions": {"download": {"href": "%s/%[1]s?signed", "header": {"Pass": "yes"}}}}`, digest(asked), store.URL))
		routes.HandleFunc("/"+digest(asked), func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" || r.Header.Get("Pass") != "yes" {
				t.Errorf("the store was sent %v", r.Header)
			} else if sent == "" {
				panic(http.ErrAbortHandler)
			}
			_, _ = io.WriteString(w, sent)
		})
	}
	h.routes.HandleFunc("POST /"+repo+".git/info/lfs/objects/batch", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"objects": [%s]}`, strings.Join(offers, ","))
	})
}

// addModule commits a submodule, and gives the commit.
func addModule(t *testing.T, dir, path, address, id string) string {
	t.Helper()
	return sh(t, dir, `git config -f .gitmodules "submodule.$1.path" "$1"; git config -f .gitmodules "submodule.$1.url" "$2"; git add .gitmodules
		git update-index --add --cacheinfo "160000,$3,$1"; git commit -qm module; git rev-parse HEAD`, path, address, id)
}

func extras(remote gitops.Remote) gitops.Extras {
	return gitops.Extras{Remote: remote, TimeLimit: 5 * time.Minute, MaxBytes: 1 << 20}
}

// lacks checks that just these paths are missing, each for a reason that holds the given words.
func lacks(t *testing.T, mirror *gitops.Mirror, id string, want map[string]string) {
	t.Helper()
	gaps, err := mirror.Gaps(t.Context(), id)
	must(t, err)
	for _, gap := range gaps {
		if want[gap.Path] == "" || !strings.Contains(gap.Reason, want[gap.Path]) || strings.Contains(gap.Reason, "signed") {
			t.Errorf("%s is missing since %q, want %q", gap.Path, gap.Reason, want[gap.Path])
		}
	}
	if len(gaps) != len(want) {
		t.Errorf("got the gaps %v, want %v", gaps, want)
	}
}

func TestLFSFilesAreWholeInACheckoutAndPointersInACommit(t *testing.T) {
	t.Parallel()
	h, other, huge := newHost(t), newHost(t), strings.Repeat("x", 2<<20)
	h.serveLFS(t, "app", map[string]string{"one": "one", "two": "two", "right": "wrong", "cut": "", huge: huge})
	first := commit(t, h.repo("app"), files{
		".gitattributes": attributes, ".lfsconfig": "[lfs]\nurl = " + other.URL, "data/a b.bin": pointer("one"), "copy.bin": pointer("one"), "example.txt": pointer("one"),
		"plain.bin": "plain", "gone.bin": pointer("gone"), "wrong.bin": pointer("right"), "cut.bin": pointer("cut"), "huge.bin": pointer(huge),
		"broken.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:../x\nsize 1\n",
	})
	second := commit(t, h.repo("app"), files{"copy.bin": pointer("two")})
	mirror := fetched(t, h.remote("app"), second).WithExtras(extras(h.remote("app")))
	lacks(t, mirror, first, map[string]string{"gone.bin": "404", "wrong.bin": "not what the pointer names", "cut.bin": "EOF", "huge.bin": "only 1 MB", "broken.bin": "not well formed"})

	workspace := checkout(t, mirror, first)
	for name, want := range (files{"data/a b.bin": "one", "copy.bin": "one", "example.txt": pointer("one"), "plain.bin": "plain", "wrong.bin": pointer("right")}) {
		same(t, name, read(workspace.Dir(), name), want)
	}
	tree, err := mirror.Tree(first)
	must(t, err)
	same(t, "which are pointers", [3]bool{tree.IsPointer("copy.bin"), tree.IsPointer("plain.bin"), tree.IsPointer("gone.bin")}, [3]bool{false, false, true})
	same(t, "the status", sh(t, workspace.Dir(), "git status --short; echo spoilt > 'data/a b.bin'"), "")
	same(t, "the snapshot", snapshot(t, workspace), tree.ID())

	must(t, workspace.Scrub(t.Context(), second))
	same(t, "the files at another commit", read(workspace.Dir(), "data/a b.bin")+read(workspace.Dir(), "copy.bin"), "onetwo")
	same(t, "requests to the host in .lfsconfig", other.requests.Load(), 0)
}

func TestSubmodulesComeOnlyFromTheSameHost(t *testing.T) {
	t.Parallel()
	h, other, app := newHost(t), newHost(t), "org/app"
	h.routes.HandleFunc("/org/private.git/", demandLogin)
	h.routes.Handle("/org/moved.git/", http.RedirectHandler(other.URL+"/moved.git/info/refs?service=git-upload-pack", http.StatusMovedPermanently))
	h.serveLFS(t, "org/lib", map[string]string{"one": "one"})
	unknown := func(digit string) string { return strings.Repeat(digit, 40) }

	commit(t, h.repo("org/lib"), files{"a": "lib", ".gitattributes": attributes, "a.bin": pointer("one")})
	addModule(t, h.repo("org/lib"), "far", other.URL+"/far.git", unknown("1"))
	lib := addModule(t, h.repo("org/lib"), "inner", "git@127.0.0.1:org/inner.git", commit(t, h.repo("org/inner"), files{"a": "inner"}))
	commit(t, h.repo("org/lib"), files{"a": "newer than what is pinned"})
	bare := commit(t, h.repo(app), files{"a": ""})
	addModule(t, h.repo(app), "private", h.URL+"/org/private.git", unknown("2"))
	addModule(t, h.repo(app), "moved", "../moved.git", unknown("3"))
	addModule(t, h.repo(app), "rewritten", "../lib.git", unknown("4"))
	addModule(t, h.repo(app), "file", h.repo("org/lib"), lib)
	head := addModule(t, h.repo(app), "vendor/lib", "../lib.git", lib)

	plain := fetched(t, h.remote(app), head)
	mirror := plain.WithExtras(extras(h.remote(app)))
	lacks(t, mirror, head, map[string]string{"private": "private or gone", "moved": "301", "rewritten": "no commit 4444", "file": "own host", "vendor/lib/far": "own host"})
	same(t, "requests to the other host", other.requests.Load(), 0)

	asked, workspace := h.requests.Load(), checkout(t, mirror, head)
	contents := func() string { return sh(t, workspace.Dir(), "cd vendor/lib; cat a a.bin inner/a; ls") }
	const whole = "liboneinnera\na.bin\nfar\ninner"
	same(t, "the submodule", contents(), whole)
	outside := t.TempDir()
	for _, work := range []string{"cd vendor/lib; echo x > a; touch new; git init -q", "rm -r vendor; ln -s " + outside + " vendor"} {
		sh(t, workspace.Dir(), work)
		if !strings.Contains(work, outside) {
			same(t, "the snapshot", snapshot(t, workspace), sh(t, h.repo(app), "git rev-parse HEAD^{tree}"))
		}
		must(t, workspace.Reset(t.Context(), head))
		same(t, "the submodule after "+work, contents(), whole)
	}
	same(t, "files outside", sh(t, outside, "ls -A"), "")
	must(t, workspace.Scrub(t.Context(), bare))
	same(t, "files at a commit without submodules", sh(t, workspace.Dir(), "ls"), "a")
	same(t, "requests after the first fetch", h.requests.Load(), asked)
}

func TestAHostThatHangsIsGivenUp(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then is a client's leaving noticed
		<-r.Context().Done()
	}
	h.routes.HandleFunc("/lib.git/", hang)
	h.routes.HandleFunc("/app.git/info/lfs/", hang)
	commit(t, h.repo("app"), files{"a": ""})
	module := addModule(t, h.repo("app"), "lib", "../lib.git", strings.Repeat("1", 40))
	both := commit(t, h.repo("app"), files{".gitattributes": attributes, "a.bin": pointer("one")})
	limited := extras(h.remote("app"))
	limited.TimeLimit = 500 * time.Millisecond
	mirror := fetched(t, h.remote("app"), both).WithExtras(limited)
	lacks(t, mirror, module, map[string]string{"lib": "more than 500ms"})
	lacks(t, mirror, both, map[string]string{"lib": "more than 500ms", "a.bin": "more than 500ms"})
	same(t, "the pointer", read(checkout(t, mirror, both).Dir(), "a.bin"), pointer("one"))
}

func TestACloneGivesWhatItHas(t *testing.T) {
	t.Parallel()
	dir, other, stored := t.TempDir(), newHost(t), digest("one")
	commit(t, dir, files{".gitattributes": attributes, "stored.bin": pointer("one"), "smudged.bin": pointer("two"), "gone.bin": pointer("gone")})
	addModule(t, dir, "absent", other.URL+"/absent.git", strings.Repeat("1", 40))
	head := addModule(t, dir, "lib", other.URL+"/lib.git", commit(t, filepath.Join(dir, "lib"), files{"a": "lib"}))
	write(t, dir, files{filepath.Join(".git/lfs/objects", stored[:2], stored[2:4], stored): "one", "smudged.bin": "two", "lib/a": "uncommitted"})

	mirror := fetched(t, gitops.Remote{URL: dir}, head).WithExtras(extras(gitops.Remote{URL: dir}))
	lacks(t, mirror, head, map[string]string{"gone.bin": "git lfs fetch", "absent": "git submodule update"})
	same(t, "the files", sh(t, checkout(t, mirror, head).Dir(), "cat stored.bin smudged.bin lib/a"), "onetwolib")
	same(t, "requests", other.requests.Load(), 0)
}
