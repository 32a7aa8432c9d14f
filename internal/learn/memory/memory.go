// Package memory is what Huginn knows of a repository: how it is learnt, and which of it a run is told.
//
// Only merged work and writers' own words come in. A run's conversation never does, since a stranger may have steered it.
package memory

import (
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Repo is whose memory something is.
type Repo struct {
	// Key is GitHub's id, which outlasts a renaming and is never given to another, or a clone's path.
	Key  string `json:"key"`
	Name string `json:"name"`
}

// Of gives the memory that a repository's runs share.
func Of(repo run.Repo) Repo {
	name := text.Clean(repo.Name)
	if repo.ID == 0 {
		return Repo{name, name}
	}
	return Repo{strconv.FormatInt(repo.ID, 10), name}
}

// Origin is the repository, as far as its key tells.
func (r Repo) Origin() run.Repo {
	id, _ := strconv.ParseInt(r.Key, 10, 64) // a clone has none
	return run.Repo{ID: id, Name: r.Name}
}

// Kind says what a fact came from. The values are a stored format.
type Kind string

// The kinds.
const (
	// Code is a model's reading of merged files.
	Code Kind = "code"
	// Preference is a model's reading of what a writer said about a change.
	Preference Kind = "preference"
	// Told is a writer's own words. No model may change it.
	Told Kind = "told"
)

// Fact is one thing known about a repository.
type Fact struct {
	// ID follows from the text, so that learning it twice makes one fact.
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// Author is the writer behind it, if there is one. Source is where it came from, such as "#12".
	Author string `json:"author,omitempty"`
	Source string `json:"source"`
	// Files are those that it rests on, and Digest is of their content when it was learnt.
	Files  []string `json:"files,omitempty"`
	Digest string   `json:"-"`
	// Stale is set if they had changed when a run last looked.
	Stale   bool      `json:"stale"`
	Updated time.Time `json:"updated_at"`
}

// MaxLength is the most characters in a fact.
const MaxLength = 500

// New makes a fact of some words, which must have been masked.
func New(kind Kind, words, author, source string) (Fact, error) {
	words = text.Line(ownWords(words), MaxLength+1)
	if words == "" {
		return Fact{}, errors.New("there is nothing to remember; say it in your own words, outside any quote")
	} else if utf8.RuneCountInString(words) > MaxLength {
		return Fact{}, fmt.Errorf("a fact has at most %d characters; split it, or put it in AGENTS.md", MaxLength)
	}
	sum := sha256.Sum256([]byte(strings.ToLower(strings.TrimRight(words, "."))))
	id := strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))[:10]
	return Fact{ID: id, Kind: kind, Text: words, Author: author, Source: source}, nil
}

// quote matches a block quote, also in a list, up to the blank line that ends it.
var quote = regexp.MustCompile(`(?m)^[ \t]*(?:(?:[-+*]|\d+[.)])[ \t]+)*>.*(?:\n.*\S.*)*|(?is:<blockquote\b(?:.*</blockquote>|.*))`)

// ownWords leaves out of a post what its writer quoted, and what they could not see.
func ownWords(post string) string {
	return strings.TrimSpace(quote.ReplaceAllString(text.Terminal(text.Visible(post)), ""))
}
