package gitops_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/gitops"
)

func TestTidyingKeepsWhatIsInUseAndAForkGetsNoDrafts(t *testing.T) {
	t.Parallel()
	ctx, origin, dir := t.Context(), t.TempDir(), t.TempDir()
	remote := gitops.Remote{URL: origin}
	main := commit(t, origin, files{"a": "1"})
	sh(t, origin, "git tag v1; git checkout -qb topic")
	topic := commit(t, origin, files{"a": "2"})
	mirror, err := gitops.OpenMirror(ctx, dir)
	must(t, err)
	draft := func(in *gitops.Mirror, content string) string {
		tree, err := in.Edit(ctx, main, map[string][]byte{"draft": []byte(content)})
		must(t, err)
		return tree
	}
	_, err = mirror.Fetch(ctx, remote, "refs/heads/main", "refs/heads/topic")
	must(t, err)
	old := draft(mirror, "old")
	sh(t, dir, "find . -type f -exec touch -t 202001010000 {} +")
	_, err = mirror.Fetch(ctx, remote, "refs/heads/main")
	must(t, err)
	recent := draft(mirror, "recent")
	holds := func(m *gitops.Mirror) string { return fmt.Sprint(m.Has(main), m.Has(topic), m.Has(old), m.Has(recent)) }

	for _, want := range []string{"true true false false", "true false false false"} {
		fork, err := mirror.Fork(ctx, filepath.Join(t.TempDir(), "fork"))
		must(t, err)
		same(t, "what the fork holds", holds(fork), want)
		same(t, "the fork's tag", sh(t, checkout(t, fork, main).Dir(), "git describe --tags"), "v1")
		same(t, "the mirror has the fork's draft", mirror.Has(draft(fork, "the fork's")), false)

		must(t, mirror.Tidy(ctx, time.Now().Add(-time.Hour)))
		same(t, "what the mirror holds", holds(mirror), "true false false true")
		same(t, "its packs", sh(t, dir, "git fsck --no-dangling 2>/dev/null; ls objects/pack/*.pack | wc -l"), "1")
	}
	mirror, err = gitops.OpenMirror(ctx, dir)
	must(t, err)
	_, err = mirror.Fetch(ctx, remote, "refs/heads/topic")
	must(t, err)
	same(t, "a forgotten branch, fetched again", read(checkout(t, mirror, topic).Dir(), "a"), "2")
}
