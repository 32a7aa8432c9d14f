package proof

import (
	"fmt"
	"time"

	"github.com/huginn-bot/huginn/internal/text"
)

// History is what running a test at earlier commits showed. It is a stored format.
type History struct {
	// Version is set if the test passes today, and fails at this tag or commit. The search was then for what mended it.
	Version string `json:"version,omitempty"`
	// Later is another version that the report names, and that has the commit which mended the test.
	Later string `json:"later,omitempty"`
	// Failure is why the test fails: today, or else at that version.
	Failure string `json:"failure,omitempty"`

	// Commit is the one at which the test's result changed, if that was found.
	Commit *Commit `json:"commit,omitempty"`
	// Oldest is the oldest commit that was seen to give today's result, and Depth how far back it lies.
	// Before is the next older one that was seen to give the opposite, if any was.
	Oldest *Commit `json:"oldest,omitempty"`
	Depth  int     `json:"depth,omitempty"`
	Before *Commit `json:"before,omitempty"`
	// Suspect is where today's very failure begins, for a test that was not seen to pass. With the limits Install and
	// OtherAssertion, it is where the test's result changed.
	Suspect *Commit `json:"suspect,omitempty"`
	// Limit is why the search did not get further.
	Limit Limit `json:"limit,omitempty"`
	// Obstacle is what the test did at the newest skipped commit before Oldest, if such commits ended the search.
	// With the limit Install, it is the install that failed.
	Obstacle string `json:"obstacle,omitempty"`
	// Tried counts the commits at which the test was run, and Skipped those of them that gave no answer.
	Tried   int `json:"tried"`
	Skipped int `json:"skipped"`
}

// Commit is one in a repository's history.
type Commit struct {
	ID      string    `json:"id"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
	// Pull is the pull request that brought it, or zero.
	Pull int `json:"pull,omitempty"`
	// Tag is the first that has it. It is only looked for where a commit has mended the test.
	Tag string `json:"tag,omitempty"`
}

// Limit is what ended a search that names no commit.
type Limit string

// The limits.
const (
	OutOfTime      Limit = "time"
	FirstCommit    Limit = "first_commit"
	CannotRun      Limit = "cannot_run"
	Unsteady       Limit = "unsteady"
	Install        Limit = "install"
	OtherAssertion Limit = "other_assertion"
)

var limitWords = map[Limit]string{
	OutOfTime:      "The search had no time to go on.",
	FirstCommit:    "The history goes no further.",
	CannotRun:      "The commits just before that do not build, or cannot run the test.",
	Unsteady:       "The test did not give the same result each time.",
	Install:        "An install fails at the same commits as the test, and may be the reason.",
	OtherAssertion: "Where it changes, another of its assertions fails, so that may be about another bug.",
}

// Words tells what was found, in a sentence or two. It is empty if nothing was.
// quote is given whatever text came from the repository.
func (h History) Words(quote func(string) string) string {
	switch {
	case h.Version != "":
		return "The test fails at " + quote(h.Version) + ", and passes now." + h.mendedBy(quote)
	case h.Commit != nil:
		return "The bug was introduced by " + h.Commit.words(quote) + ": the test passes before it, and fails with it."
	case h.Limit == Unsteady:
		return "The commit that introduced the bug was not found. " + limitWords[h.Limit]
	case h.Limit == Install, h.Limit == OtherAssertion:
		return "The test has failed since " + h.Suspect.words(quote) + ". " + limitWords[h.Limit]
	case h.Before != nil:
		const between = "The bug was introduced between %s, where the test passes, and %s, where it fails. %s"
		return fmt.Sprintf(between, Short(h.Before.ID), Short(h.Oldest.ID), limitWords[h.Limit])
	case h.Suspect != nil:
		return "The test has failed in this way since " + h.Suspect.words(quote) + ". Just before that it fails " +
			"in another way, or cannot run. It was not seen to pass, so the bug may be older."
	case h.Depth == 0 && h.Limit == CannotRun:
		return "The commit that introduced the bug was not found. No earlier commit that was tried could run the test."
	case h.Oldest == nil || h.Depth == 0:
		return ""
	}
	const older = "The bug is older than the search: the test already fails at %s, of %s, which is %s back. %s"
	day := h.Oldest.Time.UTC().Format(time.DateOnly)
	return fmt.Sprintf(older, Short(h.Oldest.ID), day, text.Plural(h.Depth, "commit"), limitWords[h.Limit])
}

func (h History) mendedBy(quote func(string) string) string {
	if h.Limit == OtherAssertion {
		return " It has passed since " + h.Suspect.words(quote) + ". " + limitWords[h.Limit]
	}
	if h.Commit == nil {
		return " The commit that mended it was not found. " + limitWords[h.Limit]
	}
	mended := " It was mended by " + h.Commit.words(quote)
	if h.Commit.Tag == "" {
		return mended + ", which no tag has yet."
	}
	mended += ". The first tag that has it is " + quote(h.Commit.Tag) + "."
	if h.Later != "" {
		mended += " The report also names " + quote(h.Later) + ", which has it, so the problem there may be another."
	}
	return mended
}

func (c Commit) words(quote func(string) string) string {
	words := Short(c.ID) + " (" + quote(c.Subject) + ")"
	if c.Pull != 0 {
		words += fmt.Sprintf(" in #%d", c.Pull)
	}
	return words
}
