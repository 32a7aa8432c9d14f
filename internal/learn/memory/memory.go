// Package memory is what Huginn knows of a repository: how it is learnt, and which of it a run is told.
//
// Only merged work and writers' own words come in. A run's conversation never does, since a stranger may have steered
// it.
package memory

import (
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// MaxLength is the most characters in a fact.
const MaxLength = 500

// New makes a fact of some words, which must have been masked.
func New(kind store.FactKind, words, author, source string) (store.Fact, error) {
	words = text.Line(ownWords(words), MaxLength+1)
	if words == "" {
		return store.Fact{}, errors.New("there is nothing to remember; say it in your own words, outside any quote")
	} else if utf8.RuneCountInString(words) > MaxLength {
		return store.Fact{}, fmt.Errorf("a fact has at most %d characters; split it, or put it in AGENTS.md", MaxLength)
	}
	sum := sha256.Sum256([]byte(strings.ToLower(strings.TrimRight(words, "."))))
	id := strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))[:10]
	return store.Fact{ID: id, Kind: kind, Text: words, Author: author, Source: source}, nil
}

// quote matches a block quote, also in a list, up to the blank line that ends it.
var quote = regexp.MustCompile(
	`(?m)^[ \t]*(?:(?:[-+*]|\d+[.)])[ \t]+)*>.*(?:\n.*\S.*)*|(?is:<blockquote\b(?:.*</blockquote>|.*))`,
)

// ownWords leaves out of a post what its writer quoted, and what they could not see.
func ownWords(post string) string {
	return strings.TrimSpace(quote.ReplaceAllString(text.Terminal(text.Visible(post)), ""))
}
