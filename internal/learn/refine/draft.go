package refine

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// draft is a loop's file under edit. Its bytes are spliced, since writing YAML out anew loses its layout.
type draft struct {
	catalog catalog.Catalog
	file    string
	content []byte
	loop    loop.Loop
}

// make keeps an edit only if the parser takes the result, and reads it as just what was meant.
// So whatever YAML the splicing does not know, such as an alias, costs the edit and never the file.
func (d *draft) make(edit Edit) bool {
	content := d.content
	for _, write := range edit.write {
		var document yaml.Node
		if !utf8.Valid(content) || yaml.Unmarshal(content, &document) != nil || len(document.Content) == 0 {
			return false
		}
		content = write(newSource(content), document.Content[0])
	}
	meant := d.loop
	meant.Stages = slices.Clone(meant.Stages)
	edit.mean(&meant)
	read, err := d.catalog.Parse(d.file, content)
	if err != nil || !reflect.DeepEqual(evenGoals(read), evenGoals(meant)) {
		return false
	}
	d.content = content
	d.loop = read
	return true
}

func evenGoals(l loop.Loop) loop.Loop {
	l.Stages = slices.Clone(l.Stages)
	for i := range l.Stages {
		l.Stages[i].Goal = spaced(l.Stages[i].Goal)
	}
	return l
}

func spaced(words string) string { return strings.Join(strings.Fields(words), " ") }

// writing gives a file with something changed at or within a node. If it cannot, it gives the file as it is.
type writing func(source, *yaml.Node) []byte

func pair(mapping *yaml.Node, key string) (name, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func inKey(key string, write writing) writing {
	return func(s source, mapping *yaml.Node) []byte {
		name, value := pair(mapping, key)
		if name == nil {
			return s.content
		}
		s.inFlow = mapping.Style == yaml.FlowStyle
		return write(s, value)
	}
}

func inStage(i int, write writing) writing {
	return inKey("stages", func(s source, stages *yaml.Node) []byte {
		if i >= len(stages.Content) {
			return s.content
		}
		return write(s, stages.Content[i])
	})
}

// set gives a key a number or a word. A key that is missing is added after another.
func set[V int | string](value V, after, key string) writing {
	return func(s source, mapping *yaml.Node) []byte {
		_, old := pair(mapping, key)
		if old != nil && old.Value == "" && old.Style == 0 {
			return s.splice(s.start(old), s.start(old), fmt.Sprint(" ", value))
		} else if old != nil {
			return s.splice(s.start(old), s.end(old), fmt.Sprint(value))
		}
		name, neighbour := pair(mapping, after)
		if name == nil {
			return s.content
		}
		at, added := s.end(neighbour), fmt.Sprint(key, ": ", value)
		if mapping.Style == yaml.FlowStyle {
			return s.splice(at, at, ", "+added)
		}
		return s.addLine(at, name.Column-1, added)
	}
}

// extend adds a sentence to a text, in the style in which that is written if the sentence allows it.
func extend(sentence string) writing {
	return func(s source, node *yaml.Node) []byte {
		end := s.end(node)
		quoted := strconv.Quote(" " + sentence)
		switch {
		case node.Kind != yaml.ScalarNode:
			return s.content
		case node.Style == yaml.LiteralStyle, node.Style == yaml.FoldedStyle:
			first := s.content[s.lineEnd(s.start(node)):]
			first = first[:len(first)-len(bytes.TrimLeft(first, " \r\n"))]
			return s.addLine(end, len(first)-bytes.LastIndexAny(first, "\r\n")-1, sentence)
		case node.Style == yaml.DoubleQuotedStyle:
			return s.splice(end-1, end, quoted[1:])
		case node.Style == yaml.SingleQuotedStyle:
			return s.splice(end-1, end-1, " "+strings.ReplaceAll(sentence, "'", "''"))
		case endsPlainText.MatchString(sentence), s.inFlow && strings.ContainsAny(sentence, ",?[]{}"):
			return s.splice(s.start(node), end, strconv.Quote(node.Value+" "+sentence))
		}
		return s.splice(end, end, " "+sentence)
	}
}

var (
	endsPlainText = regexp.MustCompile(`:(\s|$)|(^|\s)#`)
	lineBreak     = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	quotedText    = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	flowEnd       = regexp.MustCompile(`^(?:[\s,]|#.*)*[}\]]`)
)

// source is a file, in which it finds nodes.
type source struct {
	content []byte
	// lines holds where each starts, as YAML counts them.
	lines []int
	// inFlow is set for a node between braces.
	inFlow bool
}

func newSource(content []byte) source {
	s := source{content: content, lines: []int{len(content) - len(bytes.TrimPrefix(content, []byte("\uFEFF")))}}
	for _, place := range lineBreak.FindAllIndex(content, -1) {
		s.lines = append(s.lines, place[1])
	}
	return s
}

func (s source) start(node *yaml.Node) int {
	at := s.lines[min(node.Line, len(s.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRune(s.content[at:])
		at += size
	}
	return at
}

// end is just past a node's last character.
func (s source) end(node *yaml.Node) int {
	at := s.start(node)
	switch {
	case len(node.Content) > 0:
		at = s.end(node.Content[len(node.Content)-1])
		if node.Style == yaml.FlowStyle {
			at += len(flowEnd.Find(s.content[at:]))
		}
		return at
	case node.Style == yaml.DoubleQuotedStyle, node.Style == yaml.SingleQuotedStyle:
		return at + len(quotedText.Find(s.content[at:]))
	case node.Style == yaml.LiteralStyle, node.Style == yaml.FoldedStyle:
		at = s.lineEnd(at)
	}
	for word := range strings.FieldsSeq(node.Value) { // these styles have no escapes
		found := bytes.Index(s.content[at:], []byte(word))
		if found >= 0 {
			at += found + len(word)
		}
	}
	return at
}

func (s source) lineEnd(at int) int {
	place := lineBreak.FindIndex(s.content[at:])
	if place != nil {
		return at + place[0]
	}
	return len(s.content)
}

// addLine adds one after the line that holds a place, with the file's own line ending.
func (s source) addLine(at, indent int, line string) []byte {
	ending := "\n"
	first := lineBreak.Find(s.content)
	if bytes.HasPrefix(first, []byte("\r")) {
		ending = string(first)
	}
	return s.splice(s.lineEnd(at), s.lineEnd(at), ending+strings.Repeat(" ", indent)+line)
}

func (s source) splice(from, to int, with string) []byte {
	return slices.Concat(s.content[:from], []byte(with), s.content[to:])
}
