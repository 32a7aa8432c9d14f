package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxFileBytes = 256 << 10
	maxDepth     = 32
	maxValues    = 20_000 // with every alias written out
)

// problem is one thing wrong with a file.
type problem struct {
	line    int // zero for the whole file
	message string
}

func (p problem) in(file string) error {
	if p.line == 0 {
		return fmt.Errorf("%s: %s", file, p.message)
	}
	return fmt.Errorf("%s:%d: %s", file, p.line, p.message)
}

// plainText undoes what editors do on saving: a byte order mark with its encoding, and other line endings.
func plainText(data []byte) ([]byte, *problem) {
	if len(data) > maxFileBytes {
		return nil, &problem{0, fmt.Sprintf("the file is larger than the limit of %d KiB", maxFileBytes>>10)}
	}
	decoded, err := text.Decode(data)
	bad, failed := errors.AsType[text.EncodingError](err)
	if failed {
		return nil, &problem{bad.Line, text.EncodingAdvice}
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decoded)), nil
}

// parse gives the one document in a file, or nil if it is empty.
func parse(data []byte) (*yaml.Node, *problem) {
	data, bad := plainText(data)
	if bad != nil {
		return nil, bad
	}
	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, nil
		case errors.Is(err, io.EOF):
			budget := maxValues
			return root, measure(root, 0, &budget)
		case err != nil:
			return nil, syntaxProblem(err, data)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, &problem{
				document.Line,
				"a second document starts here; remove the --- and keep everything in one",
			}
		default:
			root = document.Content[0]
		}
	}
}

var (
	syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	badIndent   = regexp.MustCompile(`(?m)^ *[\t\x{a0}][\t\x{a0} ]*[^\s#]`)
)

func syntaxProblem(err error, data []byte) *problem {
	found := problem{0, err.Error()}
	parts := syntaxError.FindStringSubmatch(found.message)
	if parts != nil {
		found.line, _ = strconv.Atoi(parts[1])
		found.message = parts[2]
	}
	indent := badIndent.FindIndex(data)
	switch {
	case strings.HasPrefix(found.message, "unknown anchor"): // the parser would repeat the value
		found.message = "a value starts with * but names no anchor; put it in quotes"
	case strings.HasPrefix(found.message, "exceeded max depth"):
		found.message = tooDeep
	case indent != nil:
		found.message = fmt.Sprintf("this is not valid YAML (%s); line %d must be indented with plain spaces",
			found.message, 1+bytes.Count(data[:indent[0]], []byte("\n")))
	default:
		found.message = fmt.Sprintf(
			"this is not valid YAML (%s); check the indentation near here, and quote values that hold : or #",
			found.message,
		)
	}
	return &found
}

var tooDeep = fmt.Sprintf("values are nested deeper than the limit of %d levels", maxDepth)

// measure follows every alias, so that later walks are known to end soon.
func measure(node *yaml.Node, depth int, budget *int) *problem {
	*budget--
	switch {
	case depth > maxDepth:
		return &problem{node.Line, tooDeep}
	case *budget < 0:
		return &problem{
			node.Line,
			fmt.Sprintf("with its aliases written out, the file has more than the limit of %d values", maxValues),
		}
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return &problem{node.Line, "YAML drops a first word that starts with !; put the value in quotes"}
	}
	node = follow(node)
	*budget -= len(node.Value) / 64 // a long text counts as many, or a few aliases of it would fill the memory
	for _, child := range node.Content {
		bad := measure(child, depth+1, budget)
		if bad != nil {
			return bad
		}
	}
	return nil
}

func follow(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// FrontMatter splits a Markdown file into the YAML between its first two lines of dashes, and the rest.
// The YAML keeps its line numbers.
func FrontMatter(name string, data []byte) (settings []byte, body string, err error) {
	data, bad := plainText(data)
	if bad != nil {
		return nil, "", bad.in(name)
	}
	parts := frontMatter.FindSubmatch(data)
	if parts == nil {
		return nil, "", problem{1, "the file must start with its settings, between two lines of ---"}.in(name)
	}
	return parts[1], string(data[len(parts[0]):]), nil
}

var frontMatter = regexp.MustCompile(`^(\s*---[ \t]*\n(?:.*\n)*?)---[ \t]*(?:\n|$)`)
