package gateway

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
)

// reference is an issue or a pull request that a message names. The zero value is none.
type reference struct {
	// repo is owner/name, or empty if the message leaves it out.
	repo   string
	number int
}

const (
	repoName = `[\w-]+/[\w.-]+`
	// numbered is #12, owner/name#12, or an address. Discord puts one in angle brackets to have no preview.
	numbered = `(?:(` + repoName + `)?#|<?https?://[^/\s]+/(` + repoName + `)/(?:issues|pull)/)(\d{1,9})\b`
	noun     = `(?:(?:the\s+)?(?:issue|bug|pr|pull request)\s+)?`
)

var (
	leadingReference = regexp.MustCompile(`(?i)^(?:(` + repoName + `)\s+)?` + noun + numbered)
	anyReference     = regexp.MustCompile(`(?i)(?:^|\s)` + numbered)
)

// referenceAtStart is the one that a command's words begin with. One that they only mention is not its object.
func referenceAtStart(words string) reference { return find(leadingReference, words) }

func referenceWithin(sentence string) reference { return find(anyReference, sentence) }

// find takes a pattern whose last group is the number, and whose others may hold the repository.
func find(pattern *regexp.Regexp, said string) (found reference) {
	match := pattern.FindStringSubmatch(said)
	if match == nil {
		return found
	}
	last := len(match) - 1
	found.number, _ = strconv.Atoi(match[last]) // it has at most nine digits
	for _, name := range match[1:last] {
		if name != "" {
			found.repo = name
		}
	}
	return found
}

// checkIn refuses a reference to another repository, so that the work is not done in this one.
func (ref reference) checkIn(repo run.Repo) error {
	if ref.repo == "" || strings.EqualFold(ref.repo, repo.Name) {
		return nil
	}
	return permit.Refuse("This thread is about `" + repo.Name + "`. For `" + ref.repo +
		"`, start a new one in a channel that is tied to it.")
}
