package gitops

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// FirstParents lists tip and the commits before it on its own branch, newest first. It ends with the first that is in
// the history of stop, which may be empty, or else at the limit.
func (m *Mirror) FirstParents(ctx context.Context, tip, stop string, limit int) ([]string, error) {
	args := []string{"rev-list", "--first-parent", "--parents", "--max-count=" + strconv.Itoa(limit-1)}
	args = append(args, "--end-of-options", tip)
	if stop != "" {
		args = append(args, "^"+stop)
	}
	out, err := m.git().run(ctx, append(args, "--")...)
	commits := []string{tip}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		if len(ids) > 1 {
			commits = append(commits, ids[1])
		}
	}
	return commits, err
}

// RemoteTags lists the names of a remote's tags. Fetch takes each with "refs/tags/" before it.
func (m *Mirror) RemoteTags(ctx context.Context, remote Remote) ([]string, error) {
	listing, err := m.git().talk(ctx, remote, "ls-remote", "--tags", "--end-of-options", remote.URL)
	var names []string
	for _, tag := range parseTags(listing) {
		names = append(names, strings.TrimPrefix(tag.ref, "refs/tags/"))
	}
	return names, err
}

// TagsWith lists the mirror's tags that have a commit in their history, those of the oldest commits first.
func (m *Mirror) TagsWith(ctx context.Context, commit string) ([]string, error) {
	// Only an annotated tag has the starred date. For a tag of a tag, older versions of git give none but its own.
	const dateField = "%(if)%(*committerdate)%(then)%(*committerdate:unix)%(else)%(creatordate:unix)%(end)"
	out, err := m.git().run(ctx, "for-each-ref", "--contains="+commit, "--sort=version:refname",
		"--format=%(refname:lstrip=2) "+dateField, "refs/tags")
	var tags []string
	dates := map[string]int{}
	for line := range strings.Lines(out) {
		tag, date, _ := strings.Cut(strings.TrimSpace(line), " ")
		tags = append(tags, tag)
		dates[tag], _ = strconv.Atoi(date) // a tag without a tagger has none
	}
	slices.SortStableFunc(tags, func(a, b string) int { return dates[a] - dates[b] })
	return tags, err
}

// Resolve gives the full id of the commit in the mirror whose id starts with some digits. It is empty if there is not
// exactly one.
func (m *Mirror) Resolve(ctx context.Context, prefix string) string {
	commit, err := m.git().line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", prefix+"^{commit}")
	if err != nil || !strings.HasPrefix(commit, prefix) {
		return ""
	}
	return commit
}
