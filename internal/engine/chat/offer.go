package chat

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/checkout"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// The most that one step may offer, and the most of one file's diff and of all that is recorded.
const (
	maxOffered   = 1000
	maxFileDiff  = 200_000
	maxStepDiffs = 4 << 20
)

// A change is large above so many lines in one file, or so many files in one step.
const (
	largeLines = 100
	largeFiles = 10
)

// offer takes the checkout's changes to the person's work tree. If any needs their word it pauses, and is called again
// once they have given it. It returns what the model has to be told.
func (c *Chat) offer(ctx context.Context) (note string, err error) {
	copied := c.checkout
	if c.offered == "" {
		if !copied.Kit.Touched() {
			return "", nil
		}
		changes, err := c.wanted(ctx)
		if err != nil || len(changes) == 0 {
			return "", err
		}
		changes, c.dropped = offerable(changes)
		if len(c.dropped) > 0 {
			err := c.run.Add(ctx, run.Applied{Files: c.dropped})
			if err != nil {
				return "", err
			}
		}
		if len(changes) == 0 {
			_, err := c.follow(ctx, copied.Commit)
			return role.NotWritten(c.dropped), err
		}
		c.offered, err = copied.Workspace.Snapshot(ctx, changes)
		if err != nil {
			return "", err
		}
	}
	writes, err := c.writes(ctx, c.offered)
	if err != nil {
		return "", err
	}
	offer := c.run.Entry.Offer
	if offer == nil {
		offer, err = c.keepVersions(ctx, writes)
	}
	if err != nil {
		return "", err
	}
	held := slices.DeleteFunc(slices.Clone(writes), c.needsNoAnswer)
	if len(held) > 0 && c.run.Entry.Verdicts == nil && c.run.Entry.Rest == nil {
		reason := "The model wants to change " + text.Plural(len(held), "file") + " in your work tree."
		return "", c.run.Pause(
			ctx,
			run.ApprovalRequest{Writes: held, From: offer.From, To: offer.To, Reason: reason, Approvals: 1},
		)
	}
	offered := c.offered
	c.offered = ""
	outcomes, err := c.writer.apply(ctx, run.Applied{From: offer.From, To: offer.To}, offer.Open(writes), c.approved)
	if err != nil {
		return "", err
	}
	changed, err := c.follow(ctx, offered)
	changed = slices.DeleteFunc(changed, func(path string) bool {
		return slices.ContainsFunc(writes, func(write run.Write) bool { return write.Path == path })
	})
	return strings.TrimSpace(
		role.NotWritten(slices.Concat(c.dropped, offer.Outcomes, outcomes)) + "\n" + role.Changed(changed),
	), err
}

// keepVersions stores the offered files, so that they can be written and undone whatever becomes of the checkout.
func (c *Chat) keepVersions(ctx context.Context, writes []run.Write) (offer *run.Offer, err error) {
	var paths []string
	for _, write := range writes {
		paths = append(paths, write.Path)
	}
	offer = new(run.Offer)
	offer.From, offer.To, err = c.writer.versions.Keep(ctx, c.repo.Mirror, c.checkout.Commit, c.offered, paths)
	return offer, err
}

// wanted leaves out what commands have left behind that the person's git ignores.
func (c *Chat) wanted(ctx context.Context) ([]gitops.Change, error) {
	changes, err := c.checkout.Workspace.Changes(ctx)
	if err != nil {
		return nil, err
	}
	left := slices.DeleteFunc(
		slices.Clone(changes),
		func(change gitops.Change) bool { return !c.checkout.LeftBehind(change) },
	)
	// Git fails on a path that leads through a link. Then the person is asked about the rest too.
	ignored, _ := c.user.Clone.Ignores(ctx, datadir.PathsOf(left))
	slices.Sort(ignored)
	return slices.DeleteFunc(changes, func(change gitops.Change) bool {
		_, found := slices.BinarySearch(ignored, change.Path)
		return found
	}), nil
}

// offerable sets aside the changes that cannot be put to a person, each with the reason.
func offerable(changes []gitops.Change) (fit []gitops.Change, dropped []run.Outcome) {
	if len(changes) > maxOffered {
		all := run.Write{Path: text.Plural(len(changes), "file")}
		why := fmt.Sprintf("one step may only change %s; put builds where git ignores them", text.Number(maxOffered))
		return nil, []run.Outcome{{Write: all, Refusal: why}}
	}
	for _, change := range changes {
		if strings.ContainsFunc(change.Path, unicode.IsControl) || !utf8.ValidString(change.Path) {
			named := run.Write{Path: text.Reveal(change.Path)}
			dropped = append(
				dropped,
				run.Outcome{Write: named, Refusal: "its name is not UTF-8, or has a control character"},
			)
		} else {
			fit = append(fit, change)
		}
	}
	return fit, dropped
}

// writes describes how a tree differs from the checkout's commit.
func (c *Chat) writes(ctx context.Context, id string) (writes []run.Write, err error) {
	mirror := c.repo.Mirror
	changes, err := mirror.Changes(ctx, c.checkout.Commit, id)
	if err != nil {
		return nil, err
	}
	tree, err := mirror.Tree(id)
	if err != nil {
		return nil, err
	}
	for _, name := range datadir.PathsOf(changes) {
		diff, err := mirror.Diff(ctx, c.checkout.Commit, id, name)
		if err != nil {
			return nil, err
		}
		diff = ownPart(diff)
		file, _ := worktree.In(tree, name) // one that is too large is refused when it is written
		write := run.Write{Path: name, Kind: file.Kind, Diff: diff}
		write.Risk = c.risk(write)
		if len(changes) > largeFiles {
			write.Risk = cmp.Or(write.Risk, "one of "+text.Plural(len(changes), "file"))
		}
		write.Diff = text.Cut(diff, min(maxFileDiff, maxStepDiffs/len(changes)))
		if len(file.Content) <= min(checkout.MaxSavedFile, checkout.MaxSavedStep/len(changes)) &&
			!c.run.Masker.Holds(string(file.Content)) {
			write.Content = file.Content
		}
		writes = append(writes, write)
	}
	return writes, nil
}

// ownPart leaves out the files in a folder that has taken a file's place, or given way to it. They have their own
// writes.
func ownPart(diff string) string {
	const next = "\ndiff --git "
	header, _, _ := strings.Cut(diff, "\n")
	for at := 0; ; at++ {
		skip := strings.Index(diff[at:], next)
		at += skip
		if skip < 0 {
			return diff
		} else if !strings.HasPrefix(diff[at+1:], header+"\n") { // a file that becomes a link has two parts
			return diff[:at+1]
		}
	}
}

var (
	// automation matches what runs without being asked to: CI, hooks, editors' tasks, and the settings of git and of
	// Huginn.
	automation = regexp.MustCompile(
		`(?i)^\.(github|gitea|forgejo|gitlab|circleci|buildkite|woodpecker|ci|husky|githooks|huginn|vscode|devcontainer)(/|$)|` +
			`(^|/)(\.(gitlab-ci|travis|drone|woodpecker|cirrus|pre-commit-config)\.ya?ml|(azure|bitbucket)-pipelines\.ya?ml|\.?appveyor\.yml|Jenkinsfile|\.envrc|\.git(modules|attributes|ignore))$`,
	)
	changedLine = regexp.MustCompile(`(?m)^[-+]`)
)

// risk says why a write waits for the person under diff_review_mode: auto, or is empty.
func (c *Chat) risk(write run.Write) string {
	header, hunks, _ := strings.Cut(write.Diff, "\n@@")
	switch {
	case write.Kind == run.Deleted:
		return "a deletion"
	case write.Kind == run.Symlink:
		return "a symbolic link"
	case automation.MatchString(write.Path):
		return "CI or a tool's settings"
	case project.Classify(write.Path) == project.Manifest:
		return "a manifest"
	case config.Matches(c.run.Settings.Protected, write.Path):
		return "a protected file"
	case strings.Contains(header, "\nBinary files "):
		return "a binary file"
	case len(changedLine.FindAllStringIndex(hunks, largeLines+1)) > largeLines:
		return "a large change"
	}
	return ""
}

func (c *Chat) needsNoAnswer(write run.Write) bool {
	mode := c.run.Chat.Turn.Review
	return mode == "never" || mode == "auto" && write.Risk == ""
}

// approved reports whether a write may be made. A file's own answer goes before that for the rest.
func (c *Chat) approved(write run.Write) bool {
	verdict, given := c.run.Entry.Verdicts[write.Path]
	if given {
		return verdict
	}
	return c.needsNoAnswer(write) || c.run.Entry.Rest != nil && c.run.Entry.Rest.Approved
}
