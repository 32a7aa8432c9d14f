package role

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/text"
)

// GuidanceFile is where a repository, or one of its folders, tells models how to work.
const GuidanceFile = "AGENTS.md"

// ErrBrokenLink means that a link leads to no file of the repository.
var ErrBrokenLink = errors.New("it is a link that leads to no file in the repository")

// Guidance reads a folder's GuidanceFile, and is empty if there is none. Its error names the file and the cause.
func Guidance(tree *gitops.Tree, folder string) (string, error) {
	name := path.Join(folder, GuidanceFile)
	if tree.Mode(name) == "" {
		return "", nil
	}
	target, err := followLinks(tree, name)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	content, err := tree.ReadFile(target)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", name, ErrBrokenLink)
	} else if err != nil {
		return "", err
	}
	guidance, err := text.Decode(content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", target, err)
	}
	return guidance, nil
}

// followLinks gives the path that a name stands for in a checkout, where any of its parts may be a link.
func followLinks(tree *gitops.Tree, name string) (string, error) {
	const linkMode, maxLinks = "120000", 40
	at, links := ".", 0
	rest := strings.Split(name, "/")
	for len(rest) > 0 {
		at = path.Join(at, rest[0])
		rest = rest[1:]
		if tree.Mode(at) != linkMode {
			continue
		}
		target, err := tree.ReadFile(at)
		if err != nil {
			return "", err
		}
		links++
		if links > maxLinks || path.IsAbs(string(target)) {
			return "", ErrBrokenLink
		}
		at = path.Dir(at)
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return at, nil
}
