package gitops_test

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
)

func tagsOf(t *testing.T, workspace *gitops.Workspace) string {
	t.Helper()
	return strings.Join(strings.Fields(sh(t, workspace.Dir(), "git tag")), " ")
}

// releases makes three commits, tagged v1 (annotated), v2 and v3 (annotated).
func releases(t *testing.T, dir string) (first, second, third string) {
	t.Helper()
	first = commit(t, dir, files{"a": "1"})
	second = commit(t, dir, files{"a": "2"})
	third = commit(t, dir, files{"a": "3"})
	sh(t, dir, `git tag -am one v1 $1; git tag v2 $2; git tag -am three v3 $3`, first, second, third)
	return first, second, third
}

func TestACheckoutHasTheTagsInItsHistory(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	first, second, third := releases(t, host.repo("a"))
	sh(t, host.repo("a"), "git tag of-a-tree HEAD^{tree}")
	mirror := fetched(t, host.remote("a"), third)

	draft := child(t, mirror, second, "draft")
	workspace := checkout(t, mirror, draft)
	same(t, "a draft's tags", tagsOf(t, workspace), "v1 v2")
	same(t, "by any tag", sh(t, workspace.Dir(), "git describe --tags"), "v2-1-g"+draft[:7])
	same(t, "by an annotated tag", sh(t, workspace.Dir(), "git describe"), "v1-2-g"+draft[:7])
	must(t, workspace.Reset(t.Context(), third))
	same(t, "after a reset", tagsOf(t, workspace), "v1 v2 v3")
	must(t, workspace.Scrub(t.Context(), first))
	same(t, "after a scrub", tagsOf(t, workspace), "v1")
}

func TestMovedAndDeletedTagsFollow(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, _, third := releases(t, dir)
	mirror := fetched(t, gitops.Remote{URL: dir}, third)
	workspace := checkout(t, mirror, third)
	for _, step := range []struct{ script, want string }{
		{"git tag -d v2 v3; git tag -fam moved v1; git tag v2/again", "v1 v2/again"},
		{"git tag -d v1 v2/again", ""},
	} {
		sh(t, dir, step.script)
		_, err := mirror.Fetch(t.Context(), gitops.Remote{URL: dir}, third)
		must(t, err)
		must(t, workspace.Reset(t.Context(), third))
		same(t, step.script, tagsOf(t, workspace), step.want)
		same(t, "the refs", sh(t, workspace.Dir(), "git for-each-ref"), sh(t, dir, "git for-each-ref refs/tags"))
	}
}

func TestTagsBringNoLaterHistory(t *testing.T) {
	t.Parallel()
	dir, whole := t.TempDir(), t.TempDir()
	_, second, third := releases(t, dir)
	mirror, err := gitops.OpenMirror(t.Context(), whole)
	must(t, err)
	_, err = mirror.Fetch(t.Context(), gitops.Remote{URL: dir}, third)
	must(t, err)

	workspace := checkout(t, fetched(t, gitops.Remote{URL: whole}, second), second)
	same(t, "the tags", tagsOf(t, workspace), "v1 v2")
	objects := sh(t, workspace.Dir(), "git cat-file --batch-all-objects --batch-check")
	same(t, "the later commit is there", strings.Contains(objects, third), false)
	same(t, "annotated tags", strings.Count(objects, " tag "), 1)
}

func TestAShallowCloneGivesTheTagsThatItHas(t *testing.T) {
	t.Parallel()
	dir, shallow := t.TempDir(), t.TempDir()
	_, _, third := releases(t, dir)
	sh(t, shallow, `git clone -q --depth 2 "file://$1" .`, dir)
	workspace := checkout(t, fetched(t, gitops.Remote{URL: shallow}, third), third)
	same(t, "the tags", tagsOf(t, workspace), "v2 v3")
	same(t, "the description", sh(t, workspace.Dir(), "git describe"), "v3")
}

func TestATagThatCannotBeHadFailsNoFetch(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, _, third := releases(t, dir)
	sh(t, dir, `rm -f .git/objects/$(git rev-parse v1 | sed 's|..|&/|')`)
	workspace := checkout(t, fetched(t, gitops.Remote{URL: dir}, third), third)
	same(t, "the description", sh(t, workspace.Dir(), "git describe --tags"), "v3")

	// Packed refs are listed without a look at their objects.
	packed := t.TempDir()
	_, _, third = releases(t, packed)
	sh(t, packed, `git pack-refs; rm -f .git/objects/$(git rev-parse v1 | sed 's|..|&/|')`)
	workspace = checkout(t, fetched(t, gitops.Remote{URL: packed}, third), third)
	same(t, "the description with packed refs", sh(t, workspace.Dir(), "git describe --tags"), "v3")
}

func TestThousandsOfTagsTakeFewRequests(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	head := commit(t, host.repo("a"), files{"a": "1"})
	sh(t, host.repo("a"), `for n in $(seq 2000); do
		printf 'tag v%s\nfrom %s\ntagger a <a@example.com> 0 +0000\ndata 0\n' $n $1; done |
		git fast-import --quiet`, head)
	workspace := checkout(t, fetched(t, host.remote("a"), head), head)
	same(t, "annotated tags", sh(t, workspace.Dir(), "git for-each-ref | grep -c ' tag'"), "2000")
	requests := host.requests.Load()
	if requests > 12 {
		t.Errorf("the fetch took %d requests", requests)
	}
}

func TestAMirrorGetsTheHistoryThatAShallowCloneHasGained(t *testing.T) {
	t.Parallel()
	dir, shallow := t.TempDir(), t.TempDir()
	_, _, third := releases(t, dir)
	sh(t, shallow, `git clone -q --depth 1 "file://$1" .`, dir)
	remote := gitops.Remote{URL: shallow}
	mirror := fetched(t, remote, third)
	for i, deepen := range []string{"true", "git fetch -q --deepen 1", "git fetch -q --unshallow"} {
		sh(t, shallow, deepen)
		_, err := mirror.Fetch(t.Context(), remote, third)
		must(t, err)
		commits, err := mirror.FirstParents(t.Context(), third, "", 10)
		must(t, err)
		same(t, "commits after "+deepen, len(commits), i+1)
		same(t, "shallow after "+deepen, mirror.IsShallow(), i < 2)
	}
}

func TestATagThatWasMadeLateKeepsItsCommitsPlace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := commit(t, dir, files{"a": "1"})
	sh(t, dir, `GIT_COMMITTER_DATE=2040-01-01T00:00Z git commit -q --allow-empty -m later && git tag after &&
		GIT_COMMITTER_DATE=2041-01-01T00:00Z git tag -am late before $1 &&
		git tag -am inner inner && GIT_COMMITTER_DATE=2042-01-01T00:00Z git tag -am outer of-a-tag inner &&
		git tag -d inner`, first)
	mirror := fetched(t, gitops.Remote{URL: dir}, sh(t, dir, "git rev-parse HEAD"))
	tags, err := mirror.TagsWith(t.Context(), first)
	must(t, err)
	same(t, "the tags", strings.Join(tags, " "), "before after of-a-tag")
}
