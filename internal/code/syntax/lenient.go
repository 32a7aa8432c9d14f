package syntax

import (
	"bytes"
	"regexp"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/huginn-bot/huginn/internal/lang"
)

// withLenientCursor is withCursor, but reads novelties too. Every node keeps its place in src.
func withLenientCursor(language *lang.Language, src []byte, use func(*sitter.TreeCursor) error) error {
	return withCursor(language, src, func(cursor *sitter.TreeCursor) error {
		if cursor.CurrentNode().HasError() {
			older := backdate(language, src)
			if !bytes.Equal(older, src) {
				return withCursor(language, older, use)
			}
		}
		return use(cursor)
	})
}

func backdate(language *lang.Language, src []byte) []byte {
	src = bytes.Clone(src)
	for _, n := range language.Grammar.Novelties {
		pattern := regexp.MustCompile(n.Pattern)
		for range 2 { // neighbours in a list share a comma, so one pass finds every other
			for _, match := range pattern.FindAllSubmatchIndex(src, -1) {
				group := src[match[2]:match[3]]
				copy(group, append([]byte(n.Older), bytes.Repeat([]byte(" "), len(group))...))
			}
		}
	}
	return src
}
