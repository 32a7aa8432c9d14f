package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// joinedStrings matches the plus between two strings, which may hide a word.
var joinedStrings = regexp.MustCompile(`"\s*\+\s*"|'\s*\+\s*'`)

// Blind returns after with the lines that the change wrote made unable to see a test runner, and the words that it
// renamed for that. The names of tests are such words too. It returns nil if those lines do not look for a runner.
func Blind(path string, before, after []byte, tests []string) (blinded []byte, words []string) {
	rules := rulesOf(path).Probes
	if rules.Ambient == "" {
		return nil, nil
	}
	joined := rewriteHunks(
		before,
		after,
		func(lines string) string { return joinedStrings.ReplaceAllString(lines, "") },
	)
	blinded = Replace(before, joined, rules.Questions)
	if parse(path, after).changedCodeMatches(Hunks(before, after), regexp.MustCompile(rules.Ambient)) {
		patterns := []string{rules.Words}
		for _, test := range tests {
			patterns = append(patterns, regexp.QuoteMeta(test))
		}
		blinded, words = renameWords(path, before, blinded, strings.Join(patterns, "|"))
	}
	if Same(path, joined, blinded) {
		return nil, nil
	}
	return blinded, words
}

// Rename gives the words that Blind renamed their new names in the lines of a file that are not in before.
func Rename(path string, before, after []byte, words []string) []byte {
	if !IsCode(path) { // all of it is text
		word := wholeWord(strings.Join(words, "|"))
		return rewriteHunks(before, after, func(lines string) string {
			return string(apply([]byte(lines), alterWords(word, lines, 0)...))
		})
	}
	renamed, _ := renameWords(path, before, after, strings.Join(words, "|"))
	return renamed
}

// Replace makes replacements in the lines of a file that are not in before.
func Replace(before, after []byte, replacements []lang.Replacement) []byte {
	return rewriteHunks(before, after, func(lines string) string {
		for _, replacement := range replacements {
			lines = regexp.MustCompile(replacement.Pattern).ReplaceAllString(lines, replacement.With)
		}
		return lines
	})
}

func rewriteHunks(before, after []byte, rewrite func(lines string) string) []byte {
	var splices []lang.Splice
	for _, hunk := range Hunks(before, after) {
		splices = append(
			splices,
			lang.Splice{Start: hunk.offset, End: hunk.offset + len(hunk.New), Text: rewrite(hunk.New)},
		)
	}
	return apply(after, splices...)
}

// changedCodeMatches looks in the changed lines, and in the whole of each function that holds one.
func (f file) changedCodeMatches(hunks []Hunk, pattern *regexp.Regexp) bool {
	for _, d := range f.declarations() {
		if touches(hunks, d.Body) && pattern.MatchString(f.Text(d.Body)) {
			return true
		}
	}
	return slices.ContainsFunc(hunks, func(hunk Hunk) bool { return pattern.MatchString(hunk.New) })
}

// touches reports whether the change wrote one of a node's lines.
func touches(hunks []Hunk, n *lang.Node) bool {
	first, _ := slices.BinarySearchFunc(hunks, n.Line, func(hunk Hunk, line int) int { return hunk.LastLine() - line })
	for _, hunk := range hunks[first:] {
		if hunk.New != "" {
			return hunk.Line <= n.EndLine
		}
	}
	return false
}

// renameWords changes whole words in the new strings, in the keys of new objects, and in new names that are written
// like variables of a process.
func renameWords(path string, before, after []byte, words string) (renamed []byte, found []string) {
	f, hunks := parse(path, after), Hunks(before, after)
	pattern := wholeWord(words)
	var splices []lang.Splice
	var visit func(n *lang.Node)
	visit = func(n *lang.Node) {
		if !touches(hunks, n) || f.isImport(n) || f.isInert(n) {
			return
		}
		isKey := n.Kind == "property_identifier" || n.Kind == "identifier" && n.Field == "name"
		isVariable := isKey && (f.Text(n) == strings.ToUpper(f.Text(n)) || n.Field == "key")
		if !n.IsString() && !isVariable && n.Kind != "regex" {
			for _, child := range n.Children {
				visit(child)
			}
			return
		}
		found = append(found, lang.Captures(pattern, f.Text(n))...)
		splices = append(splices, alterWords(pattern, f.Text(n), n.Start)...)
	}
	visit(f.Root)
	return apply(after, splices...), lang.Distinct(found)
}

// wholeWord captures one of some words between characters that are no letters.
func wholeWord(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^a-zA-Z])(` + words + `)(?:[^a-zA-Z]|$)`)
}

// alterWords puts a letter into each such word of a text that starts at an offset.
func alterWords(word *regexp.Regexp, text string, offset int) (splices []lang.Splice) {
	for _, match := range word.FindAllStringSubmatchIndex(text, -1) {
		splices = append(splices, lang.InsertAt(offset+match[2]+1, "Q"))
	}
	return splices
}
