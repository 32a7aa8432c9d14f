package bisect

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/text"
)

// namesPull matches the subjects that GitHub gives to a merge and to a squash.
var namesPull = regexp.MustCompile(`^Merge pull request #(\d{1,9}) |\(#(\d{1,9})\)$`)

func describe(mirror *gitops.Mirror, id string) *proof.Commit {
	stored, _ := mirror.ReadCommit(id) // its id is enough to name it
	subject, _, _ := strings.Cut(strings.TrimSpace(stored.Message), "\n")
	commit := &proof.Commit{ID: id, Subject: text.Line(subject, 120), Time: stored.Time.UTC()}
	match := namesPull.FindStringSubmatch(strings.TrimSpace(subject))
	if match != nil {
		commit.Pull, _ = strconv.Atoi(match[1] + match[2]) // these are digits
	}
	return commit
}

// OldDate gives a commit's time, and whether that is so long ago that packages and tools may have moved on.
func OldDate(mirror *gitops.Mirror, commit string) (date time.Time, isOld bool) {
	const threeMonths = 90 * 24 * time.Hour
	date, err := mirror.CommitTime(commit)
	return date, err == nil && time.Since(date) > threeMonths
}
