package memory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/skill"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// Library is where memory is kept. Its searches give the best match first.
type Library interface {
	SearchFacts(ctx context.Context, repo, words string, limit int) ([]store.Fact, error)
	SearchSkills(ctx context.Context, repo, words string) ([]store.Skill, error)
	// Wishes are the newest facts that writers are behind, and FactsOn the newest that rest on any of some files.
	Wishes(ctx context.Context, repo string, limit int) ([]store.Fact, error)
	FactsOn(ctx context.Context, repo string, files []string, limit int) ([]store.Fact, error)
	SetStale(ctx context.Context, repo, id string, stale bool) error
}

// Tree is the files of one commit.
type Tree interface {
	Files() ([]string, error)
	ReadFile(path string) ([]byte, error)
}

const (
	// recallLimit is the longest that a run waits for the library.
	recallLimit   = 5 * time.Second
	bytesPerToken = 4
	maxQuery      = 8000
	// A brief has at most so many facts, learnt skills, and skills of the repository's own.
	maxFacts, maxLearnt, maxOwn = 100, 3, 20
)

// Recall gives what bears on a task, as far as it holds on the default branch. Beside an error is whatever could be
// had. The words that the task is about only choose among what is known, so they may be anyone's.
func Recall(
	ctx context.Context,
	library Library,
	repo, about string,
	settings config.Memory,
	trusted Tree,
) (run.Memory, error) {
	words := text.Cut(about, maxQuery)
	skills, ownErr := ownSkills(trusted, words)
	if !settings.Enabled {
		return run.Memory{Skills: skills}, ownErr
	}
	ctx, cancel := context.WithTimeout(ctx, recallLimit)
	defer cancel()
	facts, factsErr := recallFacts(ctx, library, repo, words, settings.Tokens*bytesPerToken, trusted)
	learnt, err := library.SearchSkills(ctx, repo, words)
	learnt = slices.DeleteFunc(learnt, func(l store.Skill) bool {
		return l.Retired || slices.ContainsFunc(skills, func(own run.Skill) bool { return own.Name == l.Name })
	})
	for _, l := range first(learnt, maxLearnt) {
		skills = append(skills, run.Skill{Name: l.Name, Description: l.Description, Body: l.Body})
	}
	return run.Memory{Facts: facts, Skills: skills}, errors.Join(ownErr, factsErr, err)
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// recallFacts fills so many bytes. Writers' wishes seldom share a word with a task, so half is theirs whether or not
// they match.
func recallFacts(
	ctx context.Context,
	library Library,
	repo, words string,
	room int,
	trusted Tree,
) (chosen []run.Fact, err error) {
	matches, err := library.SearchFacts(ctx, repo, words, maxFacts)
	if err != nil {
		return nil, err
	}
	wishes, err := library.Wishes(ctx, repo, maxFacts)
	seen, files := map[string]bool{}, digests{tree: trusted}
	take := func(facts []store.Fact, spare int) {
		for _, fact := range facts {
			size := len("- \n") + len(fact.Text)
			if seen[fact.ID] || size > room-spare || len(chosen) == maxFacts || ctx.Err() != nil {
				continue
			}
			seen[fact.ID] = true
			stale := files.of(fact.Files) != fact.Digest
			if stale != fact.Stale {
				err = cmp.Or(err, library.SetStale(ctx, repo, fact.ID, stale))
			}
			if !stale {
				chosen = append(chosen, run.Fact{ID: fact.ID, Text: fact.Text, Verbatim: fact.Kind == store.ToldFact})
				room -= size
			}
		}
	}
	take(wishes, room/2)
	take(matches, 0)
	take(wishes, 0)
	return chosen, err
}

// digests sums up a tree's files, and reads each only once.
type digests struct {
	tree Tree
	sums map[string][sha256.Size]byte
}

// of is a stored format. It is empty for no files.
func (d *digests) of(paths []string) string {
	if len(paths) == 0 {
		return ""
	} else if d.sums == nil {
		d.sums = map[string][sha256.Size]byte{}
	}
	var all []byte
	for _, path := range paths {
		sum, known := d.sums[path]
		if !known {
			content, err := d.tree.ReadFile(path)
			if err == nil {
				sum = sha256.Sum256(content)
			}
			d.sums[path] = sum
		}
		all = append(all, sum[:]...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(all))
}

// ownSkills lists the repository's, those that share most words with the task first. Their bodies stay where they are.
func ownSkills(trusted Tree, words string) (listed []run.Skill, err error) {
	paths, err := trusted.Files()
	if err != nil {
		return nil, err
	}
	found, err := skill.Find(paths, trusted.ReadFile)
	words = strings.ToLower(words)
	shared := map[string]int{}
	for _, own := range found {
		for word := range strings.FieldsFuncSeq(strings.ToLower(own.Name+" "+own.Description), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if len(word) > len("the") && strings.Contains(words, word) {
				shared[own.Name]++
			}
		}
	}
	slices.SortStableFunc(found, func(a, b skill.Own) int { return shared[b.Name] - shared[a.Name] })
	for _, own := range first(found, maxOwn) {
		listed = append(listed, run.Skill{Name: own.Name, Description: own.Description, Dir: own.Dir})
	}
	return listed, err
}
