package site

import (
	"bytes"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/text"
)

// Unfetched says which parts of a commit a checkout lacks, and why.
func Unfetched(tree *gitops.Tree) (notes []string) {
	if paths := tree.Submodules(); len(paths) > 0 {
		notes = append(notes, "These submodules are empty, since Huginn's token is for this repository alone: "+text.Line(strings.Join(paths, ", "), 300)+".")
	}
	if attributes, _ := tree.ReadFile(".gitattributes"); bytes.Contains(attributes, []byte("filter=lfs")) {
		notes = append(notes, "Files in Git LFS are only pointers, since Huginn runs no git filter that a repository names.")
	}
	return notes
}
