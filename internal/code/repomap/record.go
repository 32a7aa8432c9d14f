package repomap

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

const (
	// Lines longer than minifiedWidth on average were not written by a person.
	minifiedWidth = 500
	// nameRepeats is how many times a word of its name counts among a definition's words.
	nameRepeats = 4
)

var generatedMark = regexp.MustCompile(
	`\bgenerated\b.*\bdo not edit\b|@generated\b|\bauto-?generated (?:file|by|code)\b`,
)

// record is what is known of one file's content. It is laid out flat, since a large repository has a million
// definitions.
type record struct {
	generated bool
	// The first definition has no kind, and stands for the code outside all others. A file that is not mapped has none.
	definitions []definition
	// Each definition has a run in each of these: of its name, owner and signature with tabs between,
	// of counted words, and of references as pairs of a key and a line.
	labels            string
	words, references []uint32
}

type definition struct {
	kind               lang.SymbolKind
	key, line, endLine uint32
	// Where its runs end. They start where those of the definition before it end.
	labelEnd, wordsEnd, referencesEnd uint32
}

func (r *record) before(i int) definition {
	if i == 0 {
		return definition{}
	}
	return r.definitions[i-1]
}

func (r *record) label(i int) (name, owner, signature string) {
	name, rest, _ := strings.Cut(r.labels[r.before(i).labelEnd:r.definitions[i].labelEnd], "\t")
	owner, signature, _ = strings.Cut(rest, "\t")
	return name, owner, signature
}

func (r *record) owner(i int) string {
	_, owner, _ := r.label(i)
	return owner
}

func (r *record) wordsOf(i int) []uint32 {
	return r.words[r.before(i).wordsEnd:r.definitions[i].wordsEnd]
}

func (r *record) referencesOf(i int) []uint32 {
	return r.references[r.before(i).referencesEnd:r.definitions[i].referencesEnd]
}

// summarise gives each line's words and references to the innermost definition that holds it.
func summarise(path string, src []byte) record {
	lines := bytes.Split(src, []byte("\n"))
	if len(src) > minifiedWidth*(len(lines)+10) || bytes.IndexByte(src, 0) >= 0 {
		return record{}
	}
	symbols, err := syntax.Scan(path, src)
	if err != nil {
		return record{}
	}
	definitions := append([]lang.Definition{{}}, symbols.Definitions...)
	holder := holders(definitions, len(lines))
	r := record{generated: isGenerated(src), definitions: make([]definition, len(definitions))}
	// The lines of definition i are first[i], next[first[i]], and so on until zero.
	first, next := make([]int32, len(definitions)), make([]int32, len(holder))
	for line := int32(len(lines)); line > 0 && !r.generated; line-- { // nobody mends generated code, so its names are enough
		first[holder[line]], next[line] = line, first[holder[line]]
	}
	family, references := familyOf(path), make([][]uint64, len(definitions))
	for _, reference := range symbols.References {
		at := holder[min(reference.Line, len(lines))]
		references[at] = append(references[at], uint64(hash(family, reference.Key))<<32|uint64(reference.Line))
	}

	var labels strings.Builder
	var words []uint32
	for i, d := range definitions {
		labels.WriteString(d.Name + "\t" + d.Owner + "\t" + d.Signature)
		words = appendWords(words[:0], []byte(d.Owner))
		for range nameRepeats - 1 {
			words = appendWords(words, []byte(d.Name))
		}
		for line := first[i]; line > 0; line = next[line] {
			words = appendWords(words, lines[line-1])
		}
		r.words = appendCounted(r.words, words)
		slices.Sort(references[i])
		for _, use := range slices.CompactFunc(references[i], func(a, b uint64) bool { return a>>32 == b>>32 }) {
			r.references = append(r.references, uint32(use>>32), uint32(use))
		}
		r.definitions[i] = definition{d.Kind, hash(family, d.Key), uint32(d.Line), uint32(d.EndLine),
			uint32(labels.Len()), uint32(len(r.words)), uint32(len(r.references))}
	}
	r.labels, r.words, r.references = strings.Clone(labels.String()), slices.Clone(r.words), slices.Clone(r.references)
	return r
}

// holders gives, by line number, the last of the definitions that holds each line. They must be in source order.
func holders(definitions []lang.Definition, lines int) []int32 {
	holder, open, begun := make([]int32, lines+1), []int32{0}, 1
	for line := 1; line <= lines; line++ {
		for ; begun < len(definitions) && definitions[begun].Top <= line; begun++ {
			open = append(open, int32(begun))
		}
		for len(open) > 1 && definitions[open[len(open)-1]].EndLine < line {
			open = open[:len(open)-1]
		}
		holder[line] = open[len(open)-1]
	}
	return holder
}

// size is roughly the bytes that a record takes.
func (r *record) size() int {
	return len(r.labels) + 4*(definitionNumbers*len(r.definitions)+len(r.words)+len(r.references))
}

func isGenerated(src []byte) bool {
	opening := bytes.ToLower(src[:min(len(src), 600)])
	return bytes.Contains(opening, []byte("generated")) && generatedMark.Match(opening)
}

// familyOf starts the hashes of keys, which keeps those of unrelated languages apart.
func familyOf(path string) uint32 {
	language := known.LanguageOf(path)
	return hash(hashStart, cmp.Or(language.Family, language.Name)+" ")
}
